//! The contract with the policy that steers a collector.
//!
//! The collector measures, and asks four questions. Each answer is a pure function of the facts that come with the
//! question, so a log of both can be replayed. The facts about the whole process come from
//! [`Runtime::process_memory`](crate::Runtime::process_memory).
//!
//! The cost of a pause is counted as *work*: bytes to copy, and for other tasks the bytes that would take as long.

use bromo_layout::Bytes;

use crate::figures::{Figure, Rate, Record, Seconds, Share, records};

/// Decides when to collect, with how many workers, and how large eden and the heap are.
pub trait Director: Send + Sync {
    fn judge_workload(&self, facts: &WorkloadFacts) -> Decision<Verdict>;

    fn size_heap(&self, facts: &HeapFacts) -> Decision<HeapSize>;

    /// Plans the time up to the next young pause, and that pause.
    fn plan_young(&self, facts: &YoungFacts) -> Decision<YoungPlan>;

    /// Asked before each young pause outside a marking cycle, and every second while there are no pauses.
    fn consider_cycle(&self, facts: &CycleFacts) -> Decision<CycleOrder>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision<T> {
    /// One word, which may have hyphens.
    pub rule: &'static str,
    /// In plain words.
    pub reason: &'static str,
    pub outcome: T,
}

impl<T: Record> Decision<T> {
    /// The line for the log: `rule: reason | name=value name=value`, with the facts and then the outcome.
    pub fn explain(&self, facts: &impl Record) -> String {
        format!("{}: {} | {facts} {}", self.rule, self.reason, self.outcome)
    }
}

/// What becomes of most of the memory that a program allocates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Workload {
    #[default]
    Unknown,
    ShortLived,
    LongLived,
    DyingAfterPromotion,
    PromotedExplicitly,
    Humongous,
}

impl Workload {
    const WORDS: [(Self, &str); 6] = [
        (Self::Unknown, "unknown"),
        (Self::ShortLived, "short-lived"),
        (Self::LongLived, "long-lived"),
        (Self::DyingAfterPromotion, "dying-after-promotion"),
        (Self::PromotedExplicitly, "promoted-by-system-gc"),
        (Self::Humongous, "humongous"),
    ];
}

impl Figure for Workload {
    fn write(&self) -> String {
        Self::WORDS[*self as usize].1.to_owned()
    }

    fn read(text: &str) -> Option<Self> {
        Self::WORDS.into_iter().find(|&(_, word)| word == text).map(|(workload, _)| workload)
    }
}

records! {
    /// The sizes are sums in which older collections count for less.
    pub struct WorkloadFacts {
        pub allocated: Bytes,
        /// The part of `allocated` that was humongous.
        pub humongous: Bytes,
        /// By young pauses.
        pub promoted: Bytes,
        /// Young objects that `System.gc()` made old.
        pub promoted_explicitly: Bytes,
        /// How much of what enters the old generation is matched by deaths there.
        pub old_mortality: Share,
        pub previous: Workload,
    }

    pub struct Verdict {
        pub verdict: Workload,
    }

    pub struct HeapFacts {
        /// What the last marking found alive in the old generation.
        pub live: Bytes,
        pub young: Bytes,
        /// Of the old generation.
        pub growth: Rate,
        /// What a marking cycle takes one worker.
        pub cycle_time: Seconds,
        pub minimum: Bytes,
        pub maximum: Bytes,
        /// What the machine or the control group allows the whole process.
        pub process_limit: Bytes,
        pub outside_heap: Bytes,
    }

    pub struct HeapSize {
        /// What the old generation should stay within.
        pub old_target: Bytes,
        /// What the whole heap should stay within. It passes this only to avoid an `OutOfMemoryError`.
        pub budget: Bytes,
        /// An old region with more than this alive is not worth evacuating.
        pub dense: Share,
    }

    pub struct YoungFacts {
        pub goal: Seconds,
        pub pauses: usize,
        pub workload: Workload,
        pub last_eden: Bytes,
        /// The share of the time that the last young pause took, and that recent ones did.
        pub overhead: Share,
        pub mean_overhead: Share,
        /// Of eden, and of the survivor regions.
        pub survival: Share,
        pub resurvival: Share,
        /// The work of scanning cards, for each byte of eden.
        pub dirtying: Share,
        /// The work of scanning those cards that lead to nothing young.
        pub stale_cards: Bytes,
        pub survivors: Bytes,
        /// The work of evacuating all old regions that wait for mixed pauses.
        pub backlog: Bytes,
        pub in_cycle: bool,
        /// Work in a second, and the part of a pause that does not depend on work.
        pub speed: Rate,
        pub fixed: Seconds,
        pub old: Bytes,
        pub old_target: Bytes,
        pub minimum: Bytes,
        pub budget: Bytes,
        pub worker_limit: usize,
    }

    pub struct YoungPlan {
        pub eden: Bytes,
        pub workers: usize,
        /// How many pauses an object may survive before it is promoted, if `survivor_space` lasts.
        pub tenuring: u8,
        pub survivor_space: Bytes,
        /// Whether eden becomes old where it lies, but for a sample that measures survival.
        pub in_place: bool,
        /// The work that the pause may spend on old regions.
        pub old_work: Bytes,
        /// The time that it spends on a marking cycle that has fallen behind.
        pub assist: Seconds,
        /// Whether dirty cards are refined while the program runs.
        pub refine: bool,
    }

    pub struct CycleFacts {
        pub old: Bytes,
        pub live: Bytes,
        /// What has entered the old generation since the last marking began.
        pub unexamined: Bytes,
        pub old_target: Bytes,
        pub budget: Bytes,
        pub growth: Rate,
        pub growth_deviation: Rate,
        pub cycles: usize,
        /// What a cycle takes one worker, and what it frees.
        pub cycle_time: Seconds,
        pub cycle_freed: Bytes,
        /// What a young pause takes, and what it frees.
        pub young_time: Seconds,
        pub young_freed: Bytes,
        pub since_cycle: Seconds,
        /// The longest time between two cycles. Zero is no limit.
        pub interval: Seconds,
        pub worker_limit: usize,
    }

    pub struct CycleOrder {
        pub start: bool,
        pub workers: usize,
    }
}
