//! When to start marking, and with how many workers. The first rule that fires wins.

use bromo_runtime::{CycleFacts, CycleOrder, Decision, Rate, Seconds};

use super::{Rule, minus, plus, times};
use crate::heap::REGION_SIZE;

/// The first cycles come early, at these shares of the target, so that their cost is known before it matters.
const WARM_UP: [f64; 2] = [0.6, 0.8];
/// Growth is taken to be so many deviations above its mean.
const DEVIATIONS: f64 = 1.0;
/// Mixed pauses take a while to catch up, so marking should be over in this share of the time that is left.
const SAFETY: f64 = 0.7;
/// A proactive cycle waits so many times as long as it takes, and at least so long.
const PROACTIVE_PATIENCE: f64 = 99.0;
const PROACTIVE_DELAY: Seconds = Seconds::new(30.0);

const TIMER: Rule = Rule("timer", "the interval between cycles has passed");
const FRESH: Rule = Rule("wait", "too little was promoted since the last marking");
const HIGH_USAGE: Rule = Rule("high-usage", "the old generation has reached its target");
const WARMING: Rule = Rule("warm-up", "the cost of a cycle is not known yet");
const RATE: Rule = Rule("allocation-rate", "the old generation would pass its target before a later cycle ends");
const EFFICIENCY: Rule = Rule("efficiency", "marking frees more in its time than young pauses do");
const PROACTIVE: Rule = Rule("proactive", "a cycle costs little after so long a time");
const ROOM: Rule = Rule("wait", "the old generation has room");

pub fn consider(facts: &CycleFacts) -> Decision<CycleOrder> {
    let growth = Rate::new(facts.growth.get() + DEVIATIONS * facts.growth_deviation.get());
    let time_left = growth.time_for(minus(facts.old_target, facts.old)).get() * SAFETY;
    let has_grown_by = |share| facts.unexamined >= times(facts.old_target, share).max(REGION_SIZE);
    let patience = PROACTIVE_DELAY.get().max(PROACTIVE_PATIENCE * facts.cycle_time.get());

    let (rule, start) = if facts.interval > Seconds::default() && facts.since_cycle >= facts.interval {
        (TIMER, true)
    } else if !has_grown_by(1.0 / 32.0) {
        (FRESH, false)
    } else if facts.old >= facts.old_target {
        (HIGH_USAGE, true)
    } else if WARM_UP.get(facts.cycles).is_some_and(|&share| facts.old >= times(facts.old_target, share))
        && has_grown_by(0.25)
    {
        (WARMING, true)
    } else if facts.cycles > 0 && time_left <= facts.cycle_time.get() && has_grown_by(0.125) {
        (RATE, true)
    } else if facts.cycles > 0 && has_grown_by(1.0 / 3.0) && is_marking_more_efficient(facts) {
        (EFFICIENCY, true)
    } else if facts.since_cycle.get() >= patience && has_grown_by(0.1) {
        (PROACTIVE, true)
    } else {
        (ROOM, false)
    };
    rule.decides(CycleOrder { start, workers: workers(facts, growth) })
}

/// Compares the two by cross-multiplying. Young pauses that free nothing count as freeing a region.
fn is_marking_more_efficient(facts: &CycleFacts) -> bool {
    let garbage = facts.cycle_freed.min(minus(facts.old, facts.live));
    let young_freed = facts.young_freed.max(REGION_SIZE);
    garbage.0 as f64 * facts.young_time.get() > young_freed.0 as f64 * facts.cycle_time.get()
}

/// The fewest that finish before the old generation is far past its target.
fn workers(facts: &CycleFacts, growth: Rate) -> usize {
    let bound = plus(facts.old_target, times(facts.old_target, 0.125)).min(facts.budget);
    let time_left = growth.time_for(minus(bound, facts.old)).get().max(0.001);
    let limit = facts.worker_limit.max(1);
    let needed = (facts.cycle_time.get() / time_left).ceil();
    if facts.cycles == 0 || needed >= limit as f64 { limit } else { (needed as usize).max(1) }
}
