//! Whatever the figures are, decisions stay in range.

use bromo_gc::AdaptiveDirector;
use bromo_runtime::{CycleFacts, Decision, Director, HeapFacts, Record, WorkloadFacts, YoungFacts};
use fastrand::Rng;

const ROUNDS: usize = 5000;
const INTEGERS: [&str; 7] = ["0", "1", "3", "1048576", "400000000", "32000000000", "18446744073709551615"];
const FLOATS: [&str; 11] = ["0", "-0", "-1", "5e-324", "1e-9", "0.01", "0.9", "2.7e10", "1e308", "inf", "NaN"];
const WORKLOADS: [&str; 4] = ["unknown", "short-lived", "long-lived", "dying-after-promotion"];
/// The figures that are not whole numbers.
const MEASURES: &str = "old_mortality growth growth_deviation cycle_time goal overhead mean_overhead survival \
    resurvival dirtying speed fixed young_time since_cycle interval";

fn any<F: Record>(rng: &mut Rng) -> F {
    let facts = F::read(|name| match name {
        "workload" | "previous" => rng.choice(WORKLOADS),
        "in_cycle" => rng.choice(["true", "false"]),
        _ if MEASURES.split(' ').any(|measure| measure == name) => rng.choice(FLOATS),
        _ => rng.choice(INTEGERS),
    });
    facts.expect("each text is a figure of its kind")
}

fn for_any<F: Record + PartialEq, T: Record>(
    seed: u64,
    decide: impl Fn(&F) -> Decision<T>,
    holds: impl Fn(&F, &T) -> bool,
) {
    let mut rng = Rng::with_seed(seed);
    for _ in 0..ROUNDS {
        let facts = any(&mut rng);
        let decision = decide(&facts);
        let line = decision.explain(&facts);
        assert!(holds(&facts, &decision.outcome), "{line}");
        assert!(!["=NaN", "=inf", "=-"].iter().any(|bad| line.contains(bad)), "{line}");
        assert!(F::parse(&line) == Some(facts), "{line}");
    }
}

#[test]
fn young_plans_fit_the_heap_and_the_workers() {
    for_any(
        1,
        |facts: &YoungFacts| AdaptiveDirector.plan_young(facts),
        |facts, plan| {
            (1..=facts.worker_limit.max(1)).contains(&plan.workers)
                && plan.eden <= facts.budget
                && plan.old_work <= facts.backlog
                && plan.assist <= facts.goal
                && plan.tenuring <= 15
        },
    );
}

#[test]
fn cycles_have_between_one_worker_and_the_limit() {
    for_any(
        2,
        |facts: &CycleFacts| AdaptiveDirector.consider_cycle(facts),
        |facts, order| (1..=facts.worker_limit.max(1)).contains(&order.workers),
    );
}

#[test]
fn the_heap_stays_within_its_limits() {
    for_any(
        3,
        |facts: &HeapFacts| AdaptiveDirector.size_heap(facts),
        |facts, size| size.old_target <= size.budget && size.budget <= facts.maximum.min(facts.process_limit),
    );
}

#[test]
fn there_is_no_verdict_without_allocation() {
    for_any(
        4,
        |facts: &WorkloadFacts| AdaptiveDirector.judge_workload(facts),
        |facts, outcome| facts.allocated.0 > 1 << 20 || outcome.verdict == facts.previous,
    );
}
