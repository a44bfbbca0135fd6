//! The default policy: the smallest heap in which collection takes a small share of the time.

use std::time::Duration;

use bromo_layout::Bytes;
use bromo_runtime::{CollectionKind, Decision, Director, HeapSample};

/// Small enough to stay in the caches, and large enough that a short program never collects.
const SMALLEST_EDEN: Bytes = Bytes::mib(16);
/// Eden may grow to this, or to the size of the old generation, whichever is more.
const GENEROUS_EDEN: Bytes = Bytes::mib(256);
/// The least that the old generation may grow by between full collections.
const OLD_HEADROOM: Bytes = Bytes::mib(64);

/// Above this share of the time in young pauses, eden grows; far above it, eden grows faster; far below, it shrinks.
const GOAL: Share = Share::percent(4);
const FAR_ABOVE: Share = Share::percent(25);
const FAR_BELOW: Share = Share::per_mille(5);
/// So many collections in a row must be cheap before eden shrinks.
const CALM_COLLECTIONS: usize = 4;

/// A part of a whole, in thousandths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Share(u32);

impl Share {
    const fn percent(count: u32) -> Self {
        Self(10 * count)
    }

    const fn per_mille(count: u32) -> Self {
        Self(count)
    }

    /// Nothing is no share of nothing.
    fn of(part: Duration, whole: Duration) -> Self {
        Self((1000 * part.min(whole).as_nanos()).checked_div(whole.as_nanos()).unwrap_or(0) as u32)
    }
}

/// Grows eden while young pauses take more than a twenty-fifth of the time, and lets the old generation double between
/// full collections, which keeps their cost in proportion to what is promoted.
#[derive(Clone, Copy, Debug, Default)]
pub struct ThroughputDirector;

impl Director for ThroughputDirector {
    fn start(&self, minimum: Bytes, maximum: Bytes) -> Decision {
        within_bounds((SMALLEST_EDEN, "start"), Occupancy { old: Bytes::ZERO, live: Bytes::ZERO }, minimum, maximum)
    }

    fn decide(&self, samples: &[HeapSample]) -> Decision {
        let last = samples.last().expect("there is a sample");
        let young: Vec<_> = samples.iter().filter(|sample| sample.kind == CollectionKind::Young).collect();
        let occupancy = Occupancy { old: last.old, live: last.live_after_full };
        within_bounds(wanted_eden(&young), occupancy, last.minimum, last.maximum)
    }
}

/// A size for eden, and the rule that chose it.
type Eden = (Bytes, &'static str);

#[derive(Clone, Copy)]
struct Occupancy {
    old: Bytes,
    live: Bytes,
}

fn overhead(sample: &HeapSample) -> Share {
    Share::of(sample.pause, sample.pause.saturating_add(sample.interval))
}

/// A young pause costs what survives, not what was allocated, so a larger eden makes pauses rarer but hardly longer.
fn wanted_eden(young: &[&HeapSample]) -> Eden {
    let Some(last) = young.last() else { return (SMALLEST_EDEN, "start") };
    let calm = young.iter().rev().take_while(|sample| overhead(sample) < FAR_BELOW).count();
    match overhead(last) {
        share if share > FAR_ABOVE => (Bytes(last.eden.0 * 3), "pauses far above the goal"),
        share if share > GOAL => (Bytes(last.eden.0 / 2 * 3), "pauses above the goal"),
        _ if calm >= CALM_COLLECTIONS => (Bytes(last.eden.0 / 4 * 3), "pauses far below the goal"),
        _ => (last.eden, "pauses meet the goal"),
    }
}

fn within_bounds(wanted: Eden, Occupancy { old, live }: Occupancy, minimum: Bytes, maximum: Bytes) -> Decision {
    let free = Bytes(maximum.0.saturating_sub(old.0));
    let floor = SMALLEST_EDEN.max(Bytes(minimum.0 / 4));
    let ceilings = [
        (GENEROUS_EDEN.max(old).max(floor), "footprint"),
        // The other half is for survivors, however many there are.
        (Bytes(free.0 / 2), "room to evacuate"),
    ];
    let at_least_floor = (wanted.0.max(floor), wanted.1);
    let (eden, rule) =
        ceilings.into_iter().fold(at_least_floor, |eden, limit| if limit.0 < eden.0 { limit } else { eden });

    // Near the maximum, a full collection comes when a quarter of the room that the last one left remains.
    let doubled = (live + live.max(OLD_HEADROOM)).max(Bytes(minimum.0 / 3 * 2));
    let nearly_full = live + Bytes(maximum.0.saturating_sub(live.0) / 4 * 3);
    Decision { eden, old_limit: doubled.min(nearly_full), rule }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAXIMUM: Bytes = Bytes::mib(4096);

    /// A young collection that took `pause` thousandths of the time.
    fn young(pause: u64, eden: usize, old: usize) -> HeapSample {
        HeapSample {
            kind: CollectionKind::Young,
            pause: Duration::from_millis(pause),
            interval: Duration::from_millis(1000 - pause),
            eden: Bytes::mib(eden),
            survived: Bytes::ZERO,
            old: Bytes::mib(old),
            live_after_full: Bytes::mib(old),
            minimum: Bytes::ZERO,
            maximum: MAXIMUM,
        }
    }

    #[test]
    fn each_rule_has_its_case() {
        let instant = HeapSample { pause: Duration::ZERO, interval: Duration::ZERO, ..young(0, 64, 0) };
        let cases = [
            (vec![young(500, 64, 0)], 192, "pauses far above the goal"),
            (vec![young(100, 64, 0)], 96, "pauses above the goal"),
            (vec![young(1, 64, 0); 3], 64, "pauses meet the goal"),
            (vec![young(1, 64, 0); 4], 48, "pauses far below the goal"),
            (vec![young(1, 16, 0); 4], 16, "pauses far below the goal"),
            (vec![young(500, 200, 0)], 256, "footprint"),
            (vec![young(500, 200, 4000)], 48, "room to evacuate"),
            (vec![instant], 64, "pauses meet the goal"),
        ];
        for (samples, eden, rule) in cases {
            let decision = ThroughputDirector.decide(&samples);
            assert_eq!((decision.eden, decision.rule), (Bytes::mib(eden), rule));
        }
    }

    #[test]
    fn the_old_generation_may_double_but_not_fill_the_heap() {
        for (live, limit) in [(0, 64), (500, 1000), (4000, 4072), (4096, 4096)] {
            assert_eq!(ThroughputDirector.decide(&[young(10, 16, live)]).old_limit, Bytes::mib(limit));
        }
    }
}
