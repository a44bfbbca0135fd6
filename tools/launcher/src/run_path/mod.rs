//! Lets native code open the JDK's libraries by name alone, as in `dlopen("libjawt.so", …)`.
//!
//! The JDK's launcher has their folder on its run path. This program lies outside the JDK, and a run path would also
//! cost each start some twenty system calls. So it has a `dlopen` of its own, which comes before the C library's.

mod x64;

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bromo::jdk::library_in_jdk;

type Dlopen = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;

static JDK_HOME: OnceLock<PathBuf> = OnceLock::new();

pub fn set_jdk(home: &Path) {
    let _ = JDK_HOME.set(home.into());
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
        let name = unsafe { CStr::from_ptr(name) };
        if let Some(file) = JDK_HOME.get().and_then(|home| library_in_jdk(home, name.to_bytes())) {
            // SAFETY: it is the library that the caller has asked for.
            unsafe { next(file.as_ptr(), flags) };
        }
    }
    next
}
