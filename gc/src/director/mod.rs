//! The default policy: pauses within the goal, in the smallest heap in which collection takes a small share of the time.

mod cycle;
mod size;
mod workload;
mod young;

use bromo_layout::Bytes;
use bromo_runtime::{
    CycleFacts, CycleOrder, Decision, Director, HeapFacts, HeapSize, Verdict, WorkloadFacts, YoungFacts, YoungPlan,
};

/// Follows what the collector measures. `docs/heap.md` lists its rules.
#[derive(Clone, Copy, Debug, Default)]
pub struct AdaptiveDirector;

impl Director for AdaptiveDirector {
    fn judge_workload(&self, facts: &WorkloadFacts) -> Decision<Verdict> {
        workload::judge(facts)
    }

    fn size_heap(&self, facts: &HeapFacts) -> Decision<HeapSize> {
        size::choose(facts)
    }

    fn plan_young(&self, facts: &YoungFacts) -> Decision<YoungPlan> {
        young::plan(facts)
    }

    fn consider_cycle(&self, facts: &CycleFacts) -> Decision<CycleOrder> {
        cycle::consider(facts)
    }
}

/// A rule's name, and its reason in plain words.
#[derive(Clone, Copy)]
struct Rule(&'static str, &'static str);

impl Rule {
    fn decides<T>(self, outcome: T) -> Decision<T> {
        Decision { rule: self.0, reason: self.1, outcome }
    }
}

/// A size, and the rule that chose it.
#[derive(Clone, Copy)]
struct Choice(Bytes, Rule);

impl Choice {
    fn at_most(self, size: Bytes, rule: Rule) -> Self {
        if size < self.0 { Self(size, rule) } else { self }
    }

    fn at_least(self, size: Bytes, rule: Rule) -> Self {
        if size > self.0 { Self(size, rule) } else { self }
    }
}

// Arithmetic on sizes that cannot overflow, whatever the facts are.

fn plus(left: Bytes, right: Bytes) -> Bytes {
    Bytes(left.0.saturating_add(right.0))
}

fn minus(left: Bytes, right: Bytes) -> Bytes {
    Bytes(left.0.saturating_sub(right.0))
}

fn times(size: Bytes, factor: f64) -> Bytes {
    Bytes((size.0 as f64 * factor) as usize)
}
