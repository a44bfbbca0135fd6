//! Sharing work among threads.

mod gang;
mod stealing;

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

pub use gang::Gang;
pub use stealing::{Pool, WorkStack};

/// Tells long work to stop and leave the rest for later. Once it has said so, it keeps saying so.
pub type Interrupt<'a> = &'a (dyn Fn() -> bool + Sync);

pub const NEVER: Interrupt<'static> = &|| false;

/// Hands out each item of a list to one worker.
pub struct Claims<'a, T> {
    items: &'a [T],
    next: AtomicUsize,
}

impl<'a, T> Claims<'a, T> {
    pub fn new(items: &'a [T]) -> Self {
        Self { items, next: AtomicUsize::new(0) }
    }

    pub fn claim(&self) -> Option<&'a T> {
        self.items.get(self.next.fetch_add(1, Relaxed))
    }

    pub fn claimed(&self) -> usize {
        self.next.load(Relaxed).min(self.items.len())
    }
}

/// Whether other workers may write the same words. One that is alone saves the cost of locked instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Alone,
    Shared,
}

impl Sharing {
    pub fn among(workers: usize) -> Self {
        if workers > 1 { Self::Shared } else { Self::Alone }
    }

    /// Tells whether this call was the one that set the bit.
    #[inline(always)]
    pub fn set_bit(self, word: &AtomicU64, index: usize) -> bool {
        let (old, bit) = (word.load(Relaxed), 1 << index);
        if old & bit != 0 {
            return false;
        }
        if self == Self::Shared {
            return word.fetch_or(bit, Relaxed) & bit == 0;
        }
        word.store(old | bit, Relaxed);
        true
    }

    #[inline(always)]
    pub fn add(self, word: &AtomicU64, amount: u64) {
        match self {
            Self::Alone => word.store(word.load(Relaxed) + amount, Relaxed),
            Self::Shared => drop(word.fetch_add(amount, Relaxed)),
        }
    }

    /// Replaces `old`, which was just read. The error is what another worker has put there since.
    #[inline(always)]
    pub fn replace(self, word: &AtomicU64, old: u64, new: u64) -> Result<(), u64> {
        if self == Self::Shared {
            return word.compare_exchange(old, new, Relaxed, Relaxed).map(drop);
        }
        word.store(new, Relaxed);
        Ok(())
    }
}
