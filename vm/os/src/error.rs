//! How the C library reports errors.

use std::ffi::c_int;
use std::io;

/// For calls that return -1 and set `errno`.
pub(crate) fn check(status: c_int) -> io::Result<()> {
    if status == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// For calls that return the number of their error, as those of `pthread.h` do.
pub(crate) fn check_returned(error: c_int) -> io::Result<()> {
    if error == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(error)) }
}
