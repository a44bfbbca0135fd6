//! Saying what the workload is.

use bromo_layout::Bytes;
use bromo_runtime::{Decision, Share, Verdict, Workload, WorkloadFacts};

use super::{Rule, plus};

/// Less than this is mostly the start of the VM.
const SMALLEST_SAMPLE: Bytes = Bytes::mib(24);
const MOST: f64 = 0.5;
/// With less of its memory promoted than this, a program's objects are short-lived.
const FEW: f64 = 0.05;
/// The last verdict stands until its test is missed by this factor.
const HYSTERESIS: f64 = 1.5;

/// Promotion alone does not show that objects live long: `System.gc()` promotes whatever is alive at that moment, and
/// only a marking of the old generation tells whether they go on living.
pub fn judge(facts: &WorkloadFacts) -> Decision<Verdict> {
    let favour = |workload| if facts.previous == workload { HYSTERESIS } else { 1.0 };
    let share = |part| Share::ratio(part, facts.allocated).get();
    let promoted = share(plus(facts.promoted, facts.promoted_explicitly));
    let (verdict, reason) = if facts.allocated < SMALLEST_SAMPLE {
        (facts.previous, "too little was allocated to tell")
    } else if share(facts.humongous) * favour(Workload::Humongous) > MOST {
        (Workload::Humongous, "dominated by humongous objects")
    } else if promoted < FEW * favour(Workload::ShortLived) {
        (Workload::ShortLived, "mostly short-lived")
    } else if facts.promoted_explicitly > facts.promoted {
        (Workload::PromotedExplicitly, "promoted by System.gc()")
    } else if facts.old_mortality.get() * favour(Workload::DyingAfterPromotion) > MOST {
        (Workload::DyingAfterPromotion, "dying soon after promotion")
    } else {
        (Workload::LongLived, "long-lived and growing")
    };
    Rule("workload", reason).decides(Verdict { verdict })
}
