//! The class library's side of the VM, with a boot that also starts serviceability.

pub use bromo_jdk::*;
pub use bromo_serviceability::boot;
