//! The contract with the policy that steers a collector.

use std::time::Duration;

use bromo_layout::Bytes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CollectionKind {
    Young,
    Full,
}

/// The state of the heap just after a collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeapSample {
    pub kind: CollectionKind,
    pub pause: Duration,
    /// How long the program ran before this collection, since the last one.
    pub interval: Duration,
    pub eden: Bytes,
    /// What the collection copied out of the young generation, promoted objects included.
    pub survived: Bytes,
    pub old: Bytes,
    /// What the last full collection left.
    pub live_after_full: Bytes,
    pub minimum: Bytes,
    pub maximum: Bytes,
}

/// How the heap is to run until the next collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    pub eden: Bytes,
    /// Once the old generation is larger than this, the next collection is a full one.
    pub old_limit: Bytes,
    /// The rule that set the size of eden, for the log.
    pub rule: &'static str,
}

/// Decides when to collect, and how large the generations are. Decisions are pure functions of their input.
pub trait Director: Send + Sync {
    /// The decision before any collection, for a heap with these bounds.
    fn start(&self, minimum: Bytes, maximum: Bytes) -> Decision;

    /// `samples` are the most recent collections, the newest last. There is at least one.
    fn decide(&self, samples: &[HeapSample]) -> Decision;
}
