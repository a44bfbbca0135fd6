//! Lets native code open the JDK's libraries by name alone, as in `dlopen("libjawt.so", …)`.
//!
//! The JDK's launcher has their folder on its run path. This program lies outside the JDK, and a run path would also
//! cost each start some twenty system calls. So it has a `dlopen` of its own, which comes before the C library's.

mod x64;

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

type Dlopen = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;

static FOLDER: OnceLock<PathBuf> = OnceLock::new();

pub fn set_jdk(home: &Path) {
    let _ = FOLDER.set(home.join("lib"));
}

fn in_jdk(name: &CStr) -> Option<CString> {
    let name = Some(name.to_bytes()).filter(|name| !name.contains(&b'/'))?;
    let file = Some(FOLDER.get()?.join(OsStr::from_bytes(name))).filter(|file| file.is_file())?;
    CString::new(file.into_os_string().into_vec()).ok()
}

/// Opens the JDK's library of that name, if there is one, so that the C library finds it. Returns the next `dlopen`.
///
/// # Safety
/// The arguments are those of `dlopen`.
unsafe extern "C" fn prepare(name: *const c_char, flags: c_int) -> Dlopen {
    // SAFETY: the C library has a function of this name and signature.
    let next = unsafe { std::mem::transmute::<*mut c_void, Dlopen>(libc::dlsym(libc::RTLD_NEXT, c"dlopen".as_ptr())) };
    if !name.is_null() && flags & libc::RTLD_NOLOAD == 0 {
        // SAFETY: the caller's contract.
        if let Some(file) = in_jdk(unsafe { CStr::from_ptr(name) }) {
            // SAFETY: it is the library that the caller has asked for.
            unsafe { next(file.as_ptr(), flags) };
        }
    }
    next
}
