//! The events that a collector publishes. Pauses and marking cycles are numbered in one sequence, from zero.

use std::time::{Duration, Instant};

use bromo_layout::Bytes;

use crate::{
    CycleFacts, CycleOrder, Decision, Generations, HeapFacts, HeapSize, Verdict, WorkloadFacts, YoungFacts, YoungPlan,
};

#[derive(Clone, Copy, Debug)]
pub struct HeapStarted {
    /// The name of HotSpot's collector whose logs this one's are like.
    pub collector: &'static str,
    pub maximum: Bytes,
    /// `None` if the heap has no regions.
    pub regions: Option<RegionSettings>,
}

#[derive(Clone, Copy, Debug)]
pub struct RegionSettings {
    pub region_size: Bytes,
    pub parallel_workers: usize,
    pub concurrent_workers: usize,
}

/// An answer of the [`Director`](crate::Director), with the facts that it was given. A verdict on the workload and a
/// size of the heap are published only when they change.
#[derive(Clone, Copy, Debug)]
pub enum DirectorDecided {
    Workload(WorkloadFacts, Decision<Verdict>),
    HeapSize(HeapFacts, Decision<HeapSize>),
    Young(YoungFacts, Decision<YoungPlan>),
    Cycle(CycleFacts, Decision<CycleOrder>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PauseKind {
    Young,
    /// A young pause that starts a marking cycle.
    ConcurrentStart,
    /// A young pause that may also evacuate part of the old generation.
    Mixed,
    Full,
    /// The end of a concurrent marking.
    Remark,
}

/// What is known of a pause from its start.
#[derive(Clone, Copy, Debug)]
pub struct Pause {
    /// A remark has the number of its cycle.
    pub number: u64,
    pub kind: PauseKind,
    /// In the words of G1's logs.
    pub cause: &'static str,
    pub start: Instant,
}

#[derive(Clone, Copy, Debug)]
pub struct PauseStarted {
    pub pause: Pause,
}

/// A young pause has copied what is alive in its collection set.
#[derive(Clone, Copy, Debug)]
pub struct EvacuationEnded {
    /// That of the pause.
    pub number: u64,
    pub time: Duration,
    pub workers: usize,
    pub young_copied: Bytes,
    pub old_copied: Bytes,
    pub promoted_in_place: Bytes,
    pub cards_scanned: usize,
    /// Whether some object found no room, and stayed where it was.
    pub has_failed: bool,
}

/// Published while the world is still stopped.
#[derive(Clone, Copy, Debug)]
pub struct PauseEnded {
    pub pause: Pause,
    pub end: Instant,
    pub before: Generations,
    pub after: Generations,
    /// The size of the heap afterwards.
    pub capacity: Bytes,
    /// Whether it has collected any of the old generation.
    pub has_collected_old: bool,
    /// The most threads that it could use.
    pub workers: usize,
    /// `None` if the heap has no regions, or the pause has moved nothing.
    pub regions: Option<RegionChange>,
}

#[derive(Clone, Copy, Debug)]
pub struct RegionChange {
    pub before: RegionCounts,
    pub after: RegionCounts,
    /// How many regions eden and the survivors may take by the end of the next pause.
    pub eden_target: usize,
    pub survivor_target: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RegionCounts {
    pub eden: usize,
    pub survivors: usize,
    pub old: usize,
    pub humongous: usize,
}

/// Published just outside the pause of a full collection, by the thread that has stopped the world. The heap must be
/// in order and the collector's own locks free, since a subscriber may walk the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FullCollection {
    Before,
    After,
}

#[derive(Clone, Copy, Debug)]
pub struct CycleStarted {
    pub number: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct CycleEnded {
    pub number: u64,
    pub time: Duration,
    /// Whether a full collection has cut it short.
    pub is_aborted: bool,
}
