//! The formatting functions that the JDK's libraries import from the VM.

use std::ffi::{c_char, c_int};

use super::x64::calling_convention::VaList;

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: *mut VaList) -> c_int;
    fn vfprintf(stream: *mut libc::FILE, format: *const c_char, arguments: *mut VaList) -> c_int;
}

/// Unlike `vsnprintf`, it returns -1 if the text is cut short.
///
/// # Safety
/// As for `vsnprintf`.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(
    buffer: *mut c_char,
    size: usize,
    format: *const c_char,
    arguments: *mut VaList,
) -> c_int {
    if size as isize <= 0 {
        return -1;
    }
    // SAFETY: the caller's contract.
    let length = unsafe { vsnprintf(buffer, size, format, arguments) };
    if usize::try_from(length).is_ok_and(|length| length < size) { length } else { -1 }
}

/// # Safety
/// As for `vfprintf`.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(stream: *mut libc::FILE, format: *const c_char, arguments: *mut VaList) -> c_int {
    // SAFETY: the caller's contract.
    unsafe { vfprintf(stream, format, arguments) }
}

/// # Safety
/// As for `snprintf`, whose parameters it has.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_snprintf() {
    forward_variadic!(3, jio_vsnprintf)
}

/// # Safety
/// As for `fprintf`, whose parameters it has.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_fprintf() {
    forward_variadic!(2, jio_vfprintf)
}
