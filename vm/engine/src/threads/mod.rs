//! Threads that are attached to the VM.

mod parking;
mod registration;
mod requests;
mod stack;
mod stops;
mod thread;

use bromo_layout::Cell;
use bromo_threads::monitor::WaitTable;
use bromo_threads::{ThreadCounts, ThreadList};
use parking_lot::Mutex;
pub use registration::ThreadRegistration;
pub use stops::{Handshakes, SafepointStatistics, StoppedThread};
pub use thread::{Thread, ThreadData};

use crate::monitors::virtual_waits;

/// The threads that are attached to the VM.
#[derive(Default)]
pub struct Threads {
    list: ThreadList<ThreadData>,
    /// Records of ended threads. They are reused and never unmapped, so a late wake-up is harmless.
    spare: Mutex<Vec<&'static ThreadData>>,
    /// A virtual thread waits there in a root of its own.
    pub(crate) monitors: WaitTable<ThreadData, Cell>,
    pub(crate) unblocked: virtual_waits::Unblocked,
    pub counts: ThreadCounts,
    pub safepoints: Mutex<SafepointStatistics>,
}
