//! A case for each rule.

use bromo_gc::AdaptiveDirector;
use bromo_layout::Bytes;
use bromo_runtime::{CycleFacts, Director, HeapFacts, Rate, Seconds, Share, Workload, YoungFacts};

fn mib(count: usize) -> Bytes {
    Bytes::mib(count)
}

fn mib_a_second(count: usize) -> Rate {
    Rate::new(mib(count).0 as f64)
}

/// Ten mebibytes can be copied within the goal, and a tenth of eden survives.
fn young() -> YoungFacts {
    YoungFacts {
        goal: Seconds::new(0.01),
        pauses: 5,
        last_eden: mib(64),
        overhead: Share::new(0.02),
        mean_overhead: Share::new(0.02),
        survival: Share::new(0.1),
        speed: mib_a_second(1000),
        budget: mib(4096),
        worker_limit: 4,
        ..YoungFacts::default()
    }
}

/// An old generation halfway between what is live and its target, which grows slowly.
fn cycle() -> CycleFacts {
    CycleFacts {
        old: mib(600),
        live: mib(400),
        unexamined: mib(200),
        old_target: mib(800),
        budget: mib(4096),
        growth: mib_a_second(10),
        cycles: 5,
        cycle_time: Seconds::new(1.0),
        cycle_freed: mib(300),
        young_time: Seconds::new(0.01),
        young_freed: mib(50),
        since_cycle: Seconds::new(20.0),
        worker_limit: 4,
        ..CycleFacts::default()
    }
}

#[test]
fn each_rule_sizes_eden() {
    let busy = YoungFacts { overhead: Share::new(0.5), mean_overhead: Share::new(0.5), ..young() };
    let cases = [
        (YoungFacts { pauses: 0, ..young() }, "start", 16),
        (young(), "steady", 64),
        (YoungFacts { overhead: Share::new(0.5), ..young() }, "steady", 64),
        (YoungFacts { overhead: Share::new(0.1), ..busy }, "overhead", 96),
        (YoungFacts { mean_overhead: Share::new(0.001), ..young() }, "calm", 48),
        (busy, "pause-goal", 100),
        (YoungFacts { backlog: mib(100), ..busy }, "pause-goal", 35),
        (YoungFacts { last_eden: mib(200), survival: Share::new(0.001), ..busy }, "footprint", 256),
        (YoungFacts { old: mib(4000), ..busy }, "room", 48),
    ];
    for (facts, rule, eden) in cases {
        let decision = AdaptiveDirector.plan_young(&facts);
        assert_eq!((decision.rule, decision.outcome.eden), (rule, mib(eden)));
    }
}

#[test]
fn tenuring_suits_the_workload() {
    let plan = |workload, survival, resurvival| {
        let (survival, resurvival) = (Share::new(survival), Share::new(resurvival));
        let plan = AdaptiveDirector.plan_young(&YoungFacts { workload, survival, resurvival, ..young() }).outcome;
        (plan.tenuring, plan.in_place)
    };
    assert_eq!(plan(Workload::ShortLived, 0.01, 0.5), (6, false));
    assert_eq!(plan(Workload::DyingAfterPromotion, 0.2, 0.5), (15, false));
    assert_eq!(plan(Workload::LongLived, 0.2, 0.5), (2, false));
    assert_eq!(plan(Workload::LongLived, 0.2, 1.0), (0, false));
    assert_eq!(plan(Workload::LongLived, 1.0, 1.0), (0, true));
}

#[test]
fn pauses_help_a_cycle_only_when_the_heap_runs_out() {
    let assist = |old| AdaptiveDirector.plan_young(&YoungFacts { in_cycle: true, old, ..young() }).outcome.assist;
    assert_eq!([assist(mib(2000)), assist(mib(3800))], [0.0, 0.007].map(Seconds::new));
}

#[test]
fn each_rule_starts_a_cycle() {
    let cases = [
        (cycle(), "wait", false),
        (CycleFacts { interval: Seconds::new(10.0), ..cycle() }, "timer", true),
        (CycleFacts { cycles: 0, ..cycle() }, "warm-up", true),
        (CycleFacts { growth: mib_a_second(200), ..cycle() }, "allocation-rate", true),
        (CycleFacts { growth_deviation: mib_a_second(200), ..cycle() }, "allocation-rate", true),
        (CycleFacts { old: mib(800), ..cycle() }, "high-usage", true),
        (CycleFacts { old: mib(800), unexamined: mib(1), ..cycle() }, "wait", false),
        (CycleFacts { since_cycle: Seconds::new(100.0), ..cycle() }, "proactive", true),
        (CycleFacts { unexamined: mib(300), young_freed: mib(1), ..cycle() }, "efficiency", true),
    ];
    for (facts, rule, start) in cases {
        let decision = AdaptiveDirector.consider_cycle(&facts);
        assert_eq!((decision.rule, decision.outcome.start), (rule, start));
    }
}

#[test]
fn faster_growth_gets_more_workers() {
    let workers = |rate| AdaptiveDirector.consider_cycle(&CycleFacts { growth: mib_a_second(rate), ..cycle() });
    assert_eq!([0, 100, 500, 800, 50_000].map(|rate| workers(rate).outcome.workers), [1, 1, 2, 3, 4]);
}

/// JDK-8360817: the average of what young cycles free decays towards zero, and dividing by it gave a ratio of 2.7e10.
#[test]
fn twenty_young_pauses_that_free_nothing_leave_the_workers_alone() {
    let mut facts = CycleFacts { unexamined: mib(300), ..cycle() };
    for _ in 0..20 {
        facts.young_freed = Share::new(0.3).of(facts.young_freed);
        assert_eq!(AdaptiveDirector.consider_cycle(&facts).outcome.workers, 1);
    }
    assert_eq!((facts.young_freed, AdaptiveDirector.consider_cycle(&facts).rule), (Bytes::ZERO, "efficiency"));
}

#[test]
fn each_rule_sizes_the_heap() {
    let usual = HeapFacts { live: mib(1000), maximum: mib(4000), process_limit: mib(16_000), ..HeapFacts::default() };
    let cases = [
        (usual, "live-data", 1700, 4000),
        (HeapFacts { growth: mib_a_second(400), cycle_time: Seconds::new(1.0), ..usual }, "growth", 2000, 4000),
        (HeapFacts { minimum: mib(3000), ..usual }, "minimum-heap", 2000, 4000),
        (HeapFacts { maximum: mib(1500), ..usual }, "maximum-heap", 1350, 1500),
        (HeapFacts { process_limit: mib(2000), outside_heap: mib(300), ..usual }, "process-limit", 1350, 1500),
    ];
    for (facts, rule, old_target, budget) in cases {
        let decision = AdaptiveDirector.size_heap(&facts);
        let size = decision.outcome;
        assert_eq!((decision.rule, size.old_target, size.budget), (rule, mib(old_target), mib(budget)));
    }
}
