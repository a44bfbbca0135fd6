//! Memory, threads, signals and limits, as Linux provides them.
//!
//! No other crate of the VM calls the C library for these. A call that can fail returns a `Result`, so its caller
//! decides what a refusal means. A function that is not `unsafe` is safe for every argument.

mod address;
mod error;

pub mod clock;
mod control_groups;
pub mod fence;
pub mod library;
pub mod limits;
mod memory;
pub mod process;
pub mod signal;
pub mod tracking;
pub mod usage;

mod reservation;
pub mod signal_chain;
pub mod thread;

pub mod affinity;

pub mod machine;

pub use address::{Address, Bytes, Range};
pub use memory::page_size;
pub use reservation::Reservation;
