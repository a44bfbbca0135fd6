//! What a generational collector tells the tools that watch a VM.

use std::time::Instant;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PauseKind {
    Young,
    /// A young pause that also evacuates part of the old generation.
    Mixed,
    Full,
    /// The end of a concurrent marking.
    Remark,
}

/// A pause that has ended.
#[derive(Clone, Copy, Debug)]
pub struct PauseRecord {
    pub kind: PauseKind,
    /// As the log gives it.
    pub cause: &'static str,
    pub start: Instant,
    pub end: Instant,
    pub before: Generations,
    pub after: Generations,
    /// The most threads that it could use.
    pub workers: usize,
}
