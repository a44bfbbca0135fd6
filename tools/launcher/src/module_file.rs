//! Which file the VM's own code was loaded from.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

static LIBRARY: OnceLock<PathBuf> = OnceLock::new();

/// To be called first by a shared library that holds the VM.
pub fn note_library() {
    // SAFETY: zero is a valid record, and the name that `dladdr` gives lasts as long as the library.
    let name = unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(note_library as *const _, &mut found) != 0;
        is_found.then(|| CStr::from_ptr(found.dli_fname))
    };
    if let Some(path) = name.and_then(|name| Path::new(OsStr::from_bytes(name.to_bytes())).canonicalize().ok()) {
        LIBRARY.get_or_init(|| path);
    }
}

/// `None` if the VM is part of the executable.
pub(crate) fn library() -> Option<&'static Path> {
    LIBRARY.get().map(PathBuf::as_path)
}
