//! Planning the next young pause.

use bromo_layout::Bytes;
use bromo_runtime::{Decision, Seconds, Share, Workload, YoungFacts, YoungPlan};

use super::{Choice, Rule, minus, plus, times};
use crate::young::{IN_PLACE_GAIN, SAMPLE_PERIOD};

/// Small enough to stay in the caches, and large enough that a short program never collects.
const USUAL_EDEN: Bytes = Bytes::mib(16);
/// Below this, or this share of the old generation, a goal that cannot be met would only multiply the pauses.
const SMALLEST_EDEN: Bytes = Bytes::mib(4);
const SMALLEST_EDEN_SHARE: f64 = 1.0 / 512.0;
/// Eden may grow to this, or to the size of the old generation, whichever is more.
const GENEROUS_EDEN: Bytes = Bytes::mib(256);

/// Above this share of the time in young pauses, eden grows; far above it, eden grows faster; far below, it shrinks.
const OVERHEAD: Share = Share::new(0.04);
const FAR_ABOVE: Share = Share::new(0.25);
const FAR_BELOW: Share = Share::new(0.01);

/// The shares of a pause's work for eden while old regions wait, and at most for copying survivors again.
const MIXED_EDEN: f64 = 0.35;
const SURVIVORS: f64 = 0.4;
/// The share of a pause that goes to a cycle that has fallen behind. It also slows allocation down.
const ASSIST: f64 = 0.7;
/// Objects that survive at this rate are not worth copying.
const NEARLY_ALL: Share = Share::new(0.85);
/// One pause in so many evacuates and ages as usual, so that a change in survival is seen.
const PROBE_PERIOD: usize = 16;
/// Waking a worker pays for this much work.
const WORK_FOR_A_WORKER: Bytes = Bytes::kib(256);

const START: Rule = Rule("start", "nothing is measured yet");
const GROW: Rule = Rule("overhead", "pauses take too much of the time, so eden grows");
const SHRINK: Rule = Rule("calm", "pauses take very little of the time, so eden shrinks");
const STEADY: Rule = Rule("steady", "pauses meet the goals");
const PAUSE_GOAL: Rule = Rule("pause-goal", "a larger eden would take too long to collect");
const FOOTPRINT: Rule = Rule("footprint", "eden is as large as it should be beside the old generation");
const ROOM: Rule = Rule("room", "half of the free heap is kept for evacuation");

pub fn plan(facts: &YoungFacts) -> Decision<YoungPlan> {
    let assist = Seconds::new(if is_cycle_behind(facts) { facts.goal.get() * ASSIST } else { 0.0 });
    // Where the fixed part alone misses the goal, pauses are still made worth their while.
    let time = (facts.goal.get() - assist.get() - facts.fixed.get()).max(facts.fixed.get() / 2.0);
    let capacity = facts.speed.during(Seconds::new(time));
    let is_probe = facts.pauses.is_multiple_of(PROBE_PERIOD);
    let in_place = facts.survival > NEARLY_ALL && facts.resurvival > NEARLY_ALL && !is_probe && has_room(facts);

    let copying = if in_place { 1.0 / IN_PLACE_GAIN as f64 + 1.0 / SAMPLE_PERIOD as f64 } else { facts.survival.get() };
    let load = (copying + facts.dirtying.get()).max(0.001);
    let survivor_work = facts.resurvival.of(facts.survivors);
    let spare = minus(capacity, survivor_work).max(times(capacity, 0.25));
    let eden_work = minus(spare, facts.backlog).max(times(spare, MIXED_EDEN));

    let floor = USUAL_EDEN.max(times(facts.minimum, 0.25));
    let smallest = SMALLEST_EDEN.max(times(facts.old, SMALLEST_EDEN_SHARE));
    let Choice(wanted, rule) = for_throughput(facts);
    let affordable = if facts.pauses == 0 { USUAL_EDEN } else { times(eden_work, 1.0 / load).max(smallest) };
    let Choice(eden, rule) = Choice(wanted.max(floor), rule)
        .at_most(GENEROUS_EDEN.max(facts.old).max(floor), FOOTPRINT)
        .at_most(affordable, PAUSE_GOAL)
        .at_most(times(free(facts), 0.5), ROOM);

    let young_work = plus(times(eden, load), survivor_work);
    // Past its target, the old generation must shrink even if that costs the goal.
    let least_old_work = if facts.old > facts.old_target { young_work } else { times(capacity, 0.25) };
    let old_work = minus(capacity, young_work).max(least_old_work).min(facts.backlog);
    let workers = plus(young_work, old_work).0 / WORK_FOR_A_WORKER.0;
    rule.decides(YoungPlan {
        eden,
        // Each worker needs regions of its own to copy into.
        workers: workers.min(free(facts).0 / USUAL_EDEN.0).min(facts.worker_limit).max(1),
        tenuring: tenuring(facts, in_place).max(is_probe.into()),
        survivor_space: times(capacity, SURVIVORS).min(times(eden, 0.25)),
        in_place,
        old_work,
        assist,
        refine: facts.stale_cards > times(capacity, 0.15),
    })
}

fn free(facts: &YoungFacts) -> Bytes {
    minus(facts.budget, plus(facts.old, facts.survivors))
}

/// An old generation that passes its target while objects live on is simply growing, and haste would free nothing.
fn is_cycle_behind(facts: &YoungFacts) -> bool {
    let is_garbage_piling_up = facts.old > facts.old_target && facts.workload == Workload::DyingAfterPromotion;
    facts.in_cycle && (is_garbage_piling_up || free(facts) < times(facts.budget, 0.2))
}

/// Promotion in place keeps dead objects too, which a heap that is nearly full cannot afford.
fn has_room(facts: &YoungFacts) -> bool {
    free(facts) > times(facts.budget, 0.125)
}

/// A young pause costs what survives, not what was allocated, so a larger eden makes pauses rarer.
fn for_throughput(facts: &YoungFacts) -> Choice {
    // One slow pause may be the machine's doing.
    match Share::new(facts.overhead.get().min(facts.mean_overhead.get())) {
        _ if facts.pauses == 0 => Choice(USUAL_EDEN, START),
        share if share > FAR_ABOVE => Choice(times(facts.last_eden, 3.0), GROW),
        share if share > OVERHEAD => Choice(times(facts.last_eden, 1.5), GROW),
        _ if facts.mean_overhead < FAR_BELOW => Choice(times(facts.last_eden, 0.75), SHRINK),
        _ => Choice(facts.last_eden, STEADY),
    }
}

/// Ageing pays only while survivors go on dying.
fn tenuring(facts: &YoungFacts, in_place: bool) -> u8 {
    match facts.workload {
        _ if in_place => 0,
        Workload::LongLived | Workload::DyingAfterPromotion if facts.resurvival > NEARLY_ALL => 0,
        Workload::LongLived => 2,
        Workload::DyingAfterPromotion => 15,
        Workload::Unknown | Workload::ShortLived | Workload::PromotedExplicitly | Workload::Humongous => 6,
    }
}
