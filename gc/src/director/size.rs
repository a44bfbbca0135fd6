//! Sizing the heap.

use bromo_layout::Bytes;
use bromo_runtime::{Decision, HeapFacts, HeapSize, Share};

use super::{Choice, Rule, minus, plus, times};

/// The room for garbage, beside what is live. It keeps the cost of marking in proportion to what is promoted.
const HEADROOM: f64 = 0.7;
const LEAST_HEADROOM: Bytes = Bytes::mib(48);
/// The room is enough for the growth during so many cycles, but no more than so many times what is live.
const CYCLES_OF_GROWTH: f64 = 2.5;
const MOST_HEADROOM: f64 = 1.5;
/// The share of the process's limit that may be used, and the share of the budget that is not kept for evacuation.
const USABLE: f64 = 0.9;

const LIVE_DATA: Rule = Rule("live-data", "the old generation gets room in proportion to what is live");
const GROWTH: Rule = Rule("growth", "the old generation gets room for what is promoted while it is marked");
const MINIMUM: Rule = Rule("minimum-heap", "the heap may use its initial size");
const MAXIMUM: Rule = Rule("maximum-heap", "the heap is near its largest size");
const PROCESS: Rule = Rule("process-limit", "the process is near its memory limit");

pub fn choose(facts: &HeapFacts) -> Decision<HeapSize> {
    let allowed = minus(times(facts.process_limit, USABLE), facts.outside_heap);
    let Choice(budget, limit) = Choice(facts.maximum, MAXIMUM).at_most(allowed, PROCESS);

    let growth = times(facts.growth.during(facts.cycle_time), CYCLES_OF_GROWTH).min(times(facts.live, MOST_HEADROOM));
    let Choice(old_target, rule) = Choice(plus(facts.live, times(facts.live, HEADROOM).max(LEAST_HEADROOM)), LIVE_DATA)
        .at_least(plus(facts.live, growth), GROWTH)
        .at_least(times(facts.minimum, 2.0 / 3.0), MINIMUM)
        .at_most(minus(times(budget, USABLE), facts.young.min(times(budget, 0.25))), limit);

    // The fuller the old generation has to be, the fuller the regions that must be evacuated.
    let dense = Share::new((Share::ratio(facts.live, old_target).get() + 0.15).clamp(0.5, 0.9));
    rule.decides(HeapSize { old_target, budget, dense })
}
