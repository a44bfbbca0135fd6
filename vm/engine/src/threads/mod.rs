//! Threads, safepoints and monitors.

mod enlistment;
mod errands;
mod lock_stack;
pub mod monitor;
mod parker;
mod parking;
mod requests;
mod safepoint;
mod spawn;
mod stack;
mod statistics;
mod thread;
pub mod virtual_waits;
mod wait_table;

pub use enlistment::Enlistment;
pub use errands::{Errands, offer_errand, spawn_as_last_errand};
use parking_lot::Mutex;
pub use safepoint::SafepointTally;
pub(crate) use safepoint::await_world;
pub use spawn::{spawn, spawn_with, whole_stack_size};
pub use statistics::{Census, Contention, ThreadStatistics, Waits};
pub use thread::{Thread, ThreadData};

/// The threads that are attached to the VM.
#[derive(Default)]
pub struct Threads {
    /// Its lock is also the right to stop the world, so it is taken only by threads that are blocked.
    list: Mutex<Vec<&'static ThreadData>>,
    /// Records of ended threads. They are reused and never unmapped, so a late wake-up is harmless.
    spare: Mutex<Vec<&'static ThreadData>>,
    gate: safepoint::Gate,
    monitors: wait_table::WaitTable,
    unblocked: virtual_waits::Unblocked,
    pub census: Census,
    pub safepoints: Mutex<SafepointTally>,
}
