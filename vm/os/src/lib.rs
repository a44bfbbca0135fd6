//! Memory, threads, signals and limits, as Linux provides them.
//!
//! No other crate of the VM calls the C library for these. A call that can fail returns an [`io::Result`], so its caller
//! decides what a refusal means. A function that is not `unsafe` is safe for every argument.

mod address;
pub mod affinity;
pub mod clock;
mod control_groups;
pub mod fence;
pub mod library;
pub mod limits;
pub mod machine;
mod memory;
pub mod process;
mod reservation;
pub mod signal;
pub mod signal_chain;
pub mod thread;

use std::ffi::c_int;
use std::io;

pub use address::{Address, Bytes, Range};
pub use memory::page_size;
pub use reservation::Reservation;

/// For calls that return -1 and set `errno`.
fn check(status: c_int) -> io::Result<()> {
    if status == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// For calls that return the number of their error, as those of `pthread.h` do.
fn check_returned(error: c_int) -> io::Result<()> {
    if error == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(error)) }
}
