//! What a generational collector tells the tools that watch a VM.

use bromo_layout::Bytes;

#[derive(Clone, Copy, Debug, Default)]
pub struct SpaceUsage {
    pub used: Bytes,
    /// Its part of the heap's capacity.
    pub committed: Bytes,
}

/// The parts of the heap, which add up to its [`HeapUsage`](crate::HeapUsage).
#[derive(Clone, Copy, Debug, Default)]
pub struct Generations {
    pub eden: SpaceUsage,
    pub survivors: SpaceUsage,
    pub old: SpaceUsage,
}

impl Generations {
    pub fn used(&self) -> Bytes {
        self.eden.used + self.survivors.used + self.old.used
    }
}
