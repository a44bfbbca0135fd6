//! Marks work that a panic would leave half done, so that no host program catches the panic and goes on.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

thread_local! {
    static MAY_UNWIND: Cell<bool> = const { Cell::new(true) };
}

/// Runs `work`. A panic in there ends the process, after a crash report if the VM's panic hook is in place.
#[inline]
pub fn without_unwinding<R>(work: impl FnOnce() -> R) -> R {
    let outer = MAY_UNWIND.replace(false);
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| std::process::abort());
    MAY_UNWIND.set(outer);
    result
}

/// Whether the calling thread is outside [`without_unwinding`].
pub fn may_unwind() -> bool {
    MAY_UNWIND.get()
}
