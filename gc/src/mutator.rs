//! What a collector keeps for each thread that runs Java code.

use std::cell::RefCell;

use bromo_layout::{Address, Slot, ThreadBlock};

use crate::tlab_usage::Sizing;

#[derive(Default)]
pub struct Mutator {
    /// `None` until the thread allocates.
    pub sizing: Option<Sizing>,
    /// The memory of the thread's snapshot buffer. Empty until the barrier first catches something.
    pub logged: Vec<Slot>,
}

/// Lends the thread's record, which is made at its first use. The caller is that thread, or has stopped it.
#[inline]
pub fn with<R>(thread: &ThreadBlock, work: impl FnOnce(&mut Mutator) -> R) -> R {
    let word = &thread.collector_data[0];
    if word.get() == 0 {
        word.set(Address::of(Box::into_raw(Box::<RefCell<Mutator>>::default())).0);
    }
    // SAFETY: the word holds the box that was made above, until `forget`.
    let record = unsafe { &*Address(word.get()).as_ptr::<RefCell<Mutator>>() };
    work(&mut record.borrow_mut())
}

/// Drops the record of a thread that is ending.
pub fn forget(thread: &ThreadBlock) {
    let record = Address(thread.collector_data[0].take());
    if record != Address::NULL {
        // SAFETY: `with` made the box, and the word no longer holds it.
        drop(unsafe { Box::from_raw(record.as_ptr::<RefCell<Mutator>>()) });
    }
}
