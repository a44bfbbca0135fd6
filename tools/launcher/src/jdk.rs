//! The class library's side of the VM, with a boot that also starts serviceability.

use bromo_engine::{StartError, Thread};
pub use bromo_jdk::*;

/// Runs the class library's start-up. The calling thread becomes the one called "main".
pub fn boot(thread: &mut Thread) -> Result<(), StartError> {
    bromo_serviceability::subscribe(thread.vm)?;
    bromo_jdk::boot(thread)
}
