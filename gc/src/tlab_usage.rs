//! How threads have used their allocation buffers in an epoch, which is the time between two collections.

use bromo_layout::Bytes;

use crate::average::Average;

/// What one thread, or all, did in an epoch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub threads: usize,
    pub refills: usize,
    pub outside: usize,
    /// In buffers and outside them, waste included.
    pub taken: Bytes,
    /// The ends of buffers that were thrown away by refills, and by the collection.
    pub refill_waste: Bytes,
    pub collection_waste: Bytes,
}

impl Statistics {
    pub fn add(&mut self, other: &Self) {
        self.threads += other.threads;
        self.refills += other.refills;
        self.outside += other.outside;
        self.taken += other.taken;
        self.refill_waste += other.refill_waste;
        self.collection_waste += other.collection_waste;
    }

    pub fn used(&self) -> Bytes {
        self.taken - self.refill_waste - self.collection_waste
    }

    pub fn waste_percent(&self) -> f64 {
        100.0 * (self.refill_waste + self.collection_waste).0 as f64 / self.taken.0.max(1) as f64
    }
}

/// What sizes one thread's buffers.
pub struct Sizing {
    pub desired: Bytes,
    /// A buffer with more room than this is kept, and the object that does not fit goes outside it.
    pub waste_limit: Bytes,
    pub share: Average,
    pub statistics: Statistics,
}
