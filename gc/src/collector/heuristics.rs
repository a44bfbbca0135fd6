//! Puts the facts before the director, publishes its decisions, and keeps them within what the collector can do.

use std::time::{Duration, Instant};

use bromo_layout::{Bytes, Header};
use bromo_runtime::events::{DirectorDecided, Events};
use bromo_runtime::{
    CycleFacts, CycleOrder, Director, FreeRatios, HeapFacts, HeapSize, Rate, Runtime, Seconds, Share, Workload,
    WorkloadFacts, YoungFacts, YoungPlan,
};

use super::statistics::Statistics;
use crate::heap::{REGION_SIZE, Regions, Role};
use crate::references::SoftPolicy;
use crate::{HeapOptions, MAX_HEAP};

const MEMORY_CHECK_PERIOD: Duration = Duration::from_secs(1);
/// A size for the heap, and a plan for the first pause.
const FIRST_DECISIONS: usize = 2;

/// The heap, as far as the director cares.
#[derive(Clone, Copy, Default)]
pub struct Occupancy {
    /// In whole regions.
    pub old: Bytes,
    pub survivors: Bytes,
    pub committed: Bytes,
}

impl Occupancy {
    pub fn of(regions: &Regions) -> Self {
        let old = regions.in_use().filter(|(_, region)| !region.role.is_young()).count();
        let survivors = regions.used(|role| role == Role::Survivor);
        Self { old: Bytes(old * REGION_SIZE.0), survivors, committed: regions.committed() }
    }
}

pub struct Heuristics {
    director: Box<dyn Director>,
    /// Asked about memory once a second, so that the heap follows a limit that changes.
    pub runtime: Option<&'static dyn Runtime>,
    options: HeapOptions,
    pub statistics: Statistics,
    workload: Workload,
    pub size: HeapSize,
    pub plan: YoungPlan,
    process_limit: Bytes,
    outside_heap: Bytes,
    memory_checked: Option<Instant>,
    sink: Sink,
}

/// Where decisions go. The first are made while the collector is built, before there is a VM to publish them in.
enum Sink {
    Buffer(Vec<DirectorDecided>),
    Events(&'static Events),
}

fn bytes(amount: f64) -> Bytes {
    Bytes(amount as usize)
}

impl Heuristics {
    pub fn new(director: Box<dyn Director>, options: HeapOptions) -> Self {
        let (workload, size, plan, outside_heap, memory_checked) = Default::default();
        let (statistics, process_limit) = (Statistics::new(), MAX_HEAP + MAX_HEAP);
        let sink = Sink::Buffer(Vec::new());
        let mut heuristics = Self {
            runtime: None,
            director,
            options,
            statistics,
            workload,
            size,
            plan,
            process_limit,
            outside_heap,
            memory_checked,
            sink,
        };
        heuristics.size_heap();
        heuristics.plan_young(Occupancy::default(), Bytes::ZERO, false);
        heuristics
    }

    /// Publishes the first decisions, and from now on all others.
    pub fn publish_to(&mut self, events: &'static Events) {
        if let Sink::Buffer(first) = std::mem::replace(&mut self.sink, Sink::Events(events)) {
            for decided in first {
                self.publish(|| decided);
            }
        }
    }

    fn publish(&mut self, decided: impl FnOnce() -> DirectorDecided) {
        match &mut self.sink {
            Sink::Buffer(first) if first.len() < FIRST_DECISIONS => first.push(decided()),
            Sink::Buffer(_) => {}
            Sink::Events(events) => events.director_decided.publish(decided),
        }
    }

    /// After each collection. `backlog` is the work that waits for mixed pauses.
    pub fn review(&mut self, occupancy: Occupancy, backlog: Bytes, in_cycle: bool) {
        self.judge_workload();
        self.check_memory(occupancy);
        self.size_heap();
        self.plan_young(occupancy, backlog, in_cycle);
    }

    pub fn check_memory(&mut self, occupancy: Occupancy) {
        let is_due = self.memory_checked.is_none_or(|time| time.elapsed() >= MEMORY_CHECK_PERIOD);
        if let Some(memory) = self.runtime.filter(|_| is_due).and_then(Runtime::process_memory) {
            self.process_limit = memory.limit;
            self.outside_heap = Bytes(memory.resident.0.saturating_sub(occupancy.committed.0));
            self.memory_checked = Some(Instant::now());
        }
    }

    fn judge_workload(&mut self) {
        let flows = &self.statistics.flows;
        let facts = WorkloadFacts {
            allocated: bytes(flows.allocated),
            humongous: bytes(flows.humongous),
            promoted: bytes(flows.promoted),
            promoted_explicitly: bytes(flows.promoted_explicitly),
            old_mortality: Share::new(self.statistics.old_mortality.mean()),
            previous: self.workload,
        };
        let decision = self.director.judge_workload(&facts);
        if decision.outcome.verdict != self.workload {
            self.publish(|| DirectorDecided::Workload(facts, decision));
            self.workload = decision.outcome.verdict;
        }
    }

    /// Publishes the decision if it is news.
    pub fn size_heap(&mut self) {
        let facts = HeapFacts {
            live: self.statistics.live,
            young: self.plan.eden,
            growth: Rate::new(self.statistics.growth.mean()),
            cycle_time: Seconds::new(self.statistics.cycle_time.mean()),
            minimum: self.options.minimum,
            maximum: self.options.maximum,
            process_limit: self.process_limit,
            outside_heap: self.outside_heap,
        };
        let decision = self.director.size_heap(&facts);
        if decision.outcome != self.size {
            self.publish(|| DirectorDecided::HeapSize(facts, decision));
            self.size = decision.outcome;
        }
    }

    fn plan_young(&mut self, occupancy: Occupancy, backlog: Bytes, in_cycle: bool) {
        let (statistics, options) = (&self.statistics, self.options);
        let facts = YoungFacts {
            goal: options.pause_goal.into(),
            pauses: statistics.young_pauses,
            workload: self.workload,
            last_eden: self.plan.eden,
            overhead: Share::new(statistics.overhead),
            mean_overhead: Share::new(statistics.mean_overhead.mean()),
            survival: Share::new(statistics.survival.mean()),
            resurvival: Share::new(statistics.resurvival.mean()),
            dirtying: Share::new(statistics.dirtying.mean()),
            stale_cards: bytes(statistics.stale_cards.mean()),
            survivors: occupancy.survivors,
            backlog,
            in_cycle,
            speed: Rate::new(1.0 / statistics.cost.high()),
            fixed: Seconds::new(statistics.fixed.mean()),
            old: occupancy.old,
            old_target: self.size.old_target,
            minimum: options.minimum,
            budget: self.size.budget,
            worker_limit: options.parallel_workers,
        };
        let decision = self.director.plan_young(&facts);
        self.publish(|| DirectorDecided::Young(facts, decision));
        let plan = decision.outcome;
        let eden = plan.eden.min(options.maximum_young.unwrap_or(options.maximum));
        self.plan = YoungPlan {
            eden: eden.clamp(REGION_SIZE, options.maximum).align_up(REGION_SIZE),
            workers: plan.workers.clamp(1, options.parallel_workers),
            tenuring: plan.tenuring.min(Header::MAX_AGE),
            ..plan
        };
    }

    pub fn consider_cycle(&mut self, occupancy: Occupancy, interval: Option<Duration>) -> CycleOrder {
        let statistics = &self.statistics;
        let facts = CycleFacts {
            old: occupancy.old,
            live: statistics.live,
            unexamined: statistics.unexamined,
            old_target: self.size.old_target,
            budget: self.size.budget,
            growth: Rate::new(statistics.growth.mean()),
            growth_deviation: Rate::new(statistics.growth.deviation()),
            cycles: statistics.cycles,
            cycle_time: Seconds::new(statistics.cycle_time.high()),
            cycle_freed: bytes(statistics.cycle_freed.mean()),
            young_time: Seconds::new(statistics.young_time.mean()),
            young_freed: bytes(statistics.young_freed.mean()),
            since_cycle: statistics.last_cycle.elapsed().into(),
            interval: interval.unwrap_or_default().into(),
            worker_limit: self.options.concurrent_workers,
        };
        let decision = self.director.consider_cycle(&facts);
        self.publish(|| DirectorDecided::Cycle(facts, decision));
        let order = decision.outcome;
        CycleOrder { workers: order.workers.clamp(1, self.options.concurrent_workers), ..order }
    }

    pub fn soft_policy(&self) -> SoftPolicy {
        let free = self.options.maximum - self.statistics.live.min(self.options.maximum);
        SoftPolicy::KeepRecent { millis: (free.0 >> 20) as i64 * i64::from(self.options.soft_reference_millis_per_mib) }
    }

    /// Keeps eden within the ratios of a heap that holds `used` bytes in `occupied` ones. Returns its least size.
    pub fn follow_free_ratios(&mut self, ratios: FreeRatios, used: Bytes, occupied: Bytes) -> Bytes {
        let size_with = |free: u32| {
            let size = (used.0 * 100).checked_div(100usize.saturating_sub(free as usize));
            size.map_or(self.options.maximum, Bytes).min(self.options.maximum)
        };
        let least = ratios.least.map_or(Bytes::ZERO, size_with).align_up(REGION_SIZE).max(self.options.minimum);
        if let Some(most) = ratios.most.map(size_with) {
            let regions = most.max(least).0.saturating_sub(occupied.0) / REGION_SIZE.0;
            self.plan.eden = self.plan.eden.min(Bytes(regions.max(1) * REGION_SIZE.0));
        }
        least
    }
}
