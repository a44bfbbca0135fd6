//! Steers the region collector with a director of its own, which has fixed thresholds and measures nothing.

use std::error::Error;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bromo::engine::{JavaResult, Options, Parts, Thread, Vm};
use bromo::gc::{HeapOptions, RegionCollector};
use bromo::installation::Installation;
use bromo::jdk::{self, Jdk, Settings};
use bromo::layout::{BasicType, Bytes};
use bromo::runtime::{
    CycleFacts, CycleOrder, Decision, Director, HeapFacts, HeapSize, Share, Verdict, WorkloadFacts, YoungFacts,
    YoungPlan,
};

const EDEN: Bytes = Bytes::mib(4);
/// Marking starts when the old generation fills this share of the heap.
const THRESHOLD: Share = Share::new(0.45);

static HAS_STARTED_CYCLE: AtomicBool = AtomicBool::new(false);

struct FixedThresholds;

impl Director for FixedThresholds {
    fn judge_workload(&self, _facts: &WorkloadFacts) -> Decision<Verdict> {
        Decision { rule: "workload", reason: "all workloads are treated alike", outcome: Verdict::default() }
    }

    fn size_heap(&self, facts: &HeapFacts) -> Decision<HeapSize> {
        let size = HeapSize { old_target: THRESHOLD.of(facts.maximum), budget: facts.maximum, dense: Share::new(0.85) };
        Decision { rule: "fixed", reason: "the heap may use its largest size", outcome: size }
    }

    fn plan_young(&self, facts: &YoungFacts) -> Decision<YoungPlan> {
        let plan = YoungPlan { eden: EDEN, workers: facts.worker_limit, old_work: EDEN, ..YoungPlan::default() };
        Decision { rule: "fixed", reason: "eden has one size, and all survivors are promoted", outcome: plan }
    }

    fn consider_cycle(&self, facts: &CycleFacts) -> Decision<CycleOrder> {
        let start = facts.old >= facts.old_target;
        HAS_STARTED_CYCLE.fetch_or(start, Relaxed);
        let reason = if start { "the threshold is reached" } else { "the threshold is not reached" };
        Decision { rule: "threshold", reason, outcome: CycleOrder { start, workers: 1 } }
    }
}

/// Allocates four times the heap, in arrays that live just long enough to be promoted.
fn churn(thread: &mut Thread) -> JavaResult<()> {
    const KEPT: usize = 8192;
    let object = thread.boot_class("java/lang/Object")?;
    let window = thread.new_array_of(object, KEPT)?;
    for index in 0..32 * KEPT {
        thread.scope(|thread| {
            let array = thread.new_primitive_array(BasicType::Byte, &[0u8; 1024]);
            array.map(|array| window.set_element(thread, index % KEPT, array))
        })?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let installed = Installation::find(&bromo::Environment::of_process(), jdk::SUPPORTED_RELEASES)?;
    let heap = HeapOptions::new(Bytes::mib(64), 2);
    let mut thread = Vm::start(Parts {
        options: Options::default(),
        library: Jdk::open(Settings::new(installed.home, installed.feature_release))?,
        collector: Box::new(RegionCollector::new(heap, Box::new(FixedThresholds))?),
        archive: None,
        compiler: None,
    })?;
    jdk::boot(&mut thread)?;

    churn(&mut thread).map_err(|_| jdk::launch::describe_exception(&mut thread))?;
    if HAS_STARTED_CYCLE.load(Relaxed) {
        println!("the fixed threshold started a marking cycle");
    }
    jdk::launch::finish(thread, Ok(true))
}
