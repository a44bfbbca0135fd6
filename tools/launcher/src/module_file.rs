//! Which file the VM's own code was loaded from.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bromo_os::{Address, library};

static LIBRARY: OnceLock<PathBuf> = OnceLock::new();

/// To be called first by a shared library that holds the VM.
pub fn note_library() {
    // SAFETY: the library is running this code, so it is not being unloaded.
    let location = unsafe { library::locate(Address::of(note_library as *const ())) };
    if let Some(path) = location.and_then(|location| location.file.canonicalize().ok()) {
        LIBRARY.get_or_init(|| path);
    }
}

/// `None` if the VM is part of the executable.
pub(crate) fn library() -> Option<&'static Path> {
    LIBRARY.get().map(PathBuf::as_path)
}
