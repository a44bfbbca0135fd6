//! Copying the contents of objects, with the collector's barriers where they are references.

use bromo_layout::Slot;
use bromo_runtime::PreBarrier;

use crate::threads::ThreadData;
use crate::{HandleScope, Thread, Vm};

/// glibc moves aligned data in whole words or vectors, and strings of bytes by whole cache lines, so no element tears.
///
/// # Safety
/// As for `memmove`.
#[inline]
pub(crate) unsafe fn move_memory(to: *mut u8, from: *const u8, bytes: usize) {
    // SAFETY: the caller's contract.
    unsafe { to.copy_from(from, bytes) }
}

/// Runs `write`, which stores into `slots`, between the collector's barriers.
#[inline]
pub(crate) fn with_barriers<R>(slots: &[Slot], write: impl FnOnce() -> R) -> R {
    let vm = Vm::get();
    if vm.fast_paths.before_store == PreBarrier::Snapshot
        && let Some(data) = ThreadData::current()
    {
        // SAFETY: only a running thread stores references, and this borrow reaches no safepoint.
        let thread = unsafe { Thread::assume_running(data) };
        if thread.block.is_marking.get() != 0 {
            slots.iter().for_each(|slot| thread.keep_alive(slot.load()));
        }
    }
    let result = write();
    vm.collector.after_store(slots);
    result
}

/// # Safety
/// Both pointers lead to `count` slots in the heap.
#[inline]
pub(crate) unsafe extern "C" fn copy_references(to: *mut Slot, from: *const Slot, count: usize) {
    // SAFETY: the caller's contract.
    unsafe { with_barriers(std::slice::from_raw_parts(to, count), || to.copy_from(from, count)) }
}
