//! The return barrier, which stands on the stack for frames of a continuation that are still in the heap.

use bromo_layout::Address;
use bromo_runtime::SlowPath;

use super::frames::FramePointer;
use crate::stub_table::slow_path_address;
use crate::threads::ThreadData;

/// Where the thread is noted: the word after the frame pointer and the return address that lead to the barrier.
pub(crate) const OWNER: i32 = 2 * size_of::<Address>() as i32;

pub(crate) fn address() -> Address {
    slow_path_address(SlowPath::ThawOnReturn).address()
}

/// Thaws all the callers of a frame that would return to the barrier.
#[cold]
pub(crate) fn thaw_callers_of(frame: FramePointer) {
    // SAFETY: whoever set the barrier has noted the block of the thread whose stack this is.
    unsafe { ThreadData::from_block(frame.address(OWNER).get()) }.thaw_backlog();
}
