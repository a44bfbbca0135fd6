//! The pauses: which kind to run, and what surrounds each.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use bromo_layout::Bytes;
use bromo_runtime::events::{self, CycleStarted, FullCollection, PauseKind, PauseStarted};
use bromo_runtime::{Cause, CycleOrder, Share, StoppedWorld, YoungPlan};
use parking_lot::MutexGuard;

use super::concurrent::{self, CycleRecord};
use super::concurrent_thread::{ConcurrentThread, Next};
use super::heuristics::Occupancy;
use super::report::PauseReport;
use super::statistics::{Epoch, Stopwatch};
use super::{Shared, State};
use crate::cycle::{Candidates, ConcurrentMarking, Phase, Scrubbing};
use crate::heap::{AllocatedRegions, HUMONGOUS, REGION_SIZE, RegionId, RememberedSets, Role};
use crate::parallel::{Interrupt, NEVER};
use crate::references::SoftPolicy;
use crate::{full, verify, young};

/// Under [`Cause::Stress`], one request in so many gets a full collection, and one in so many promotes in place.
const STRESS_FULL_PERIOD: u64 = 48;
const STRESS_IN_PLACE_PERIOD: u64 = 5;
/// When a pause advances the cycle, it lets so many polls for an interrupt go by.
const SLICE_POLLS: usize = 32;
/// A heap with more memory than this is watched while it is quiet.
const WORTH_WATCHING: Bytes = Bytes::mib(64);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    Asked(Cause),
    /// The concurrent thread's, when the program allocates too little to bring pauses about.
    Periodic,
    /// The concurrent thread's, for the [requests](super::requests) up to this one.
    Requested(u64),
}

impl Trigger {
    fn describe(self) -> &'static str {
        match self {
            Self::Asked(Cause::Allocation(size)) if size >= HUMONGOUS => "G1 Humongous Allocation",
            Self::Asked(Cause::Allocation(_)) => "G1 Evacuation Pause",
            Self::Asked(Cause::Explicit) | Self::Requested(_) => "System.gc()",
            Self::Asked(Cause::MetadataLimit { clears_soft_references: true }) => "Metadata GC Clear Soft References",
            Self::Asked(Cause::Metadata | Cause::MetadataLimit { .. }) => "Metadata GC Threshold",
            Self::Asked(Cause::Stress) => "Stress",
            Self::Periodic => "G1 Periodic Collection",
        }
    }
}

/// The collector while the world is stopped, and concurrent work too.
pub struct Pause<'a> {
    shared: &'a Arc<Shared>,
    world: &'a dyn StoppedWorld,
    state: MutexGuard<'a, State>,
    /// The time that the threads took to stop counts for the first collection.
    requested: Option<Instant>,
}

impl<'a> Pause<'a> {
    pub fn new(shared: &'a Arc<Shared>, world: &'a dyn StoppedWorld) -> Self {
        shared.concurrent_thread.is_pause_waiting.store(true, Relaxed);
        let mut state = shared.state.lock();
        shared.concurrent_thread.is_pause_waiting.store(false, Relaxed);
        shared.heap.index_image();
        state.layout = world.reference_layout();
        Self { shared, world, state, requested: Some(world.requested()) }
    }

    pub fn collect(mut self, trigger: Trigger) {
        match trigger {
            Trigger::Asked(Cause::Allocation(size)) => self.make_room(size),
            Trigger::Asked(Cause::MetadataLimit { clears_soft_references: true }) => {
                self.full(trigger, SoftPolicy::ClearAll);
            }
            Trigger::Asked(Cause::Explicit | Cause::MetadataLimit { .. }) => {
                self.full(trigger, self.state.heuristics.soft_policy());
            }
            Trigger::Asked(Cause::Stress) => self.stress(),
            Trigger::Asked(Cause::Metadata) => {
                self.state.is_cycle_wanted = true;
                self.young(trigger);
            }
            Trigger::Periodic => _ = self.young(trigger),
            Trigger::Requested(request) => {
                self.state.is_cycle_wanted = true;
                self.young(trigger);
                // Mixed pauses come first.
                if self.state.cycle.is_some() {
                    self.shared.concurrent_thread.requests.note_begun(request);
                }
            }
        }
        let is_large = self.shared.heap.space.lock().regions.committed() > WORTH_WATCHING;
        let has_work = is_large || self.state.cycle.is_some();
        if has_work && !ConcurrentThread::wake(self.shared) {
            concurrent::release(self.shared, self.state.retained);
            self.advance_cycle_briefly();
        }
    }

    /// Tries ever more costly means.
    fn make_room(&mut self, size: Bytes) {
        let (trigger, heap) = (Trigger::Asked(Cause::Allocation(size)), &self.shared.heap);
        let has_failed = self.young(trigger);
        // After a failure, the next pause must have somewhere to copy to.
        let reserve = if has_failed { Bytes(self.shared.options.maximum.0 / 16) } else { Bytes::ZERO };
        let has_room = |reserve| {
            let space = heap.space.lock();
            space.has_room_for(size) && space.regions.available() >= size + reserve
        };
        if !has_room(reserve) && matches!(self.state.phase, Phase::Marking(_)) {
            self.remark(NEVER);
        }
        if !has_room(reserve) && self.full(trigger, self.state.heuristics.soft_policy()) && !has_room(Bytes::ZERO) {
            self.full(trigger, SoftPolicy::ClearAll);
        }
    }

    /// Keeps cycles running back to back, whether or not the concurrent thread gets any time.
    fn stress(&mut self) {
        let trigger = Trigger::Asked(Cause::Stress);
        self.state.stress_requests += 1;
        if self.state.stress_requests.is_multiple_of(STRESS_FULL_PERIOD) {
            self.full(trigger, self.state.heuristics.soft_policy());
            return;
        }
        self.state.heuristics.plan.in_place = self.state.stress_requests.is_multiple_of(STRESS_IN_PLACE_PERIOD);
        self.state.heuristics.plan.workers = self.shared.options.parallel_workers;
        self.state.is_cycle_wanted |= matches!(self.state.phase, Phase::Idle);
        if self.state.stress_requests.is_multiple_of(2) {
            concurrent::refine(self.shared, &mut self.state, NEVER);
        }
        self.advance_cycle_briefly();
        self.young(trigger);
    }

    fn advance_cycle_briefly(&mut self) {
        let (polls, workers) = (AtomicUsize::new(0), self.shared.options.parallel_workers);
        let interrupt = || polls.fetch_add(1, Relaxed) >= SLICE_POLLS;
        if concurrent::advance_cycle(self.shared, &mut self.state, workers, &interrupt) == Next::Remark {
            self.remark(NEVER);
        }
    }

    fn verify(&self) {
        if self.shared.options.verify {
            let sets = matches!(self.state.phase, Phase::Mixed(_)).then_some(&self.state.sets);
            verify::verify(&self.shared.heap, sets, &self.state.marks, self.world);
        }
    }

    fn next_number(&mut self) -> u64 {
        self.state.numbered += 1;
        self.state.numbered - 1
    }

    fn begin(&mut self, number: u64, kind: PauseKind, cause: &'static str) -> PauseReport {
        self.verify();
        let pause = events::Pause { number, kind, cause, start: self.requested.take().unwrap_or_else(Instant::now) };
        self.shared.events().pause_started.publish(|| PauseStarted { pause });
        let space = self.shared.heap.space.lock();
        PauseReport::begin(pause, &space, self.shared.capacity(&space))
    }

    fn end(&mut self, report: PauseReport, has_collected_old: bool) {
        let (shared, survivor_space) = (self.shared, self.state.heuristics.plan.survivor_space);
        let space = shared.heap.space.lock();
        let capacity = shared.capacity(&space);
        let ended = report.end(&space, capacity, survivor_space, has_collected_old, shared.options.parallel_workers);
        drop(space);
        shared.totals.lock().time_paused += ended.end - ended.pause.start;
        shared.events().pause_ended.publish(|| ended);
        self.verify();
    }

    /// Starts a new eden, and returns the old one.
    fn end_epoch(&mut self, report: &PauseReport) -> (AllocatedRegions, Epoch) {
        let space = &mut *self.shared.heap.space.lock();
        let allocated_regions = std::mem::take(&mut space.allocated_regions);
        let epoch = Epoch {
            length: report.pause.start.saturating_duration_since(self.state.last_pause_end),
            fill: Share::ratio(allocated_regions.size(), space.eden_limit),
            eden: space.regions.used(|role| role == Role::Eden),
            humongous: allocated_regions.humongous,
            survivors: space.regions.used(|role| role == Role::Survivor),
        };
        (allocated_regions, epoch)
    }

    /// Has the director plan the next epoch. Its pause is expected to copy about as much as `copied`.
    fn start_epoch(&mut self, report: &PauseReport, copied: Bytes) {
        let (shared, state) = (self.shared, &mut *self.state);
        let backlog = match &state.phase {
            Phase::Mixed(candidates) => candidates.work(&state.sets),
            _ => Bytes::ZERO,
        };
        let space = &mut *shared.heap.space.lock();
        state.heuristics.review(Occupancy::of(&space.regions), backlog, state.cycle.is_some());
        let mut sizing = shared.sizing.lock();
        if std::mem::take(&mut state.is_resize_due) {
            let (used, occupied) = (space.regions.used(|_| true), space.regions.occupied());
            sizing.least = state.heuristics.follow_free_ratios(sizing.free_ratios, used, occupied);
        }
        let least = sizing.least;
        drop(sizing);
        let plan = state.heuristics.plan;
        space.eden_limit = plan.eden;
        space.regions.copy_reserve = copied + Bytes(plan.workers * REGION_SIZE.0);
        space.refinement_point = plan.refine.then_some(Bytes(plan.eden.0 / 2));

        // While the old generation grows, it will soon fill again what a cycle has freed.
        let growth = Bytes((2.0 * state.heuristics.statistics.growth.mean()) as usize);
        let old = (space.regions.occupied() + growth).min(state.heuristics.size.old_target);
        let needed = old.max(space.regions.occupied()) + plan.eden + space.regions.copy_reserve;
        state.retained = needed.min(state.heuristics.size.budget).max(least);

        shared.tlabs.end_epoch(report.pause.number, plan.eden, |visit| self.world.for_each_thread(visit));
        shared.totals.lock().collections += 1;
        state.last_pause_end = Instant::now();
    }

    /// A cycle that the director has not asked for waits for the one in progress.
    fn order_cycle(&mut self) -> Option<CycleOrder> {
        if !matches!(self.state.phase, Phase::Idle) {
            return None;
        }
        let interval = self.shared.sizing.lock().cycle_interval;
        let order =
            self.state.heuristics.consider_cycle(Occupancy::of(&self.shared.heap.space.lock().regions), interval);
        (std::mem::take(&mut self.state.is_cycle_wanted) || order.start).then_some(order)
    }

    fn choose_old_regions(&mut self, plan: &YoungPlan) -> Vec<RegionId> {
        let (heap, state) = (&self.shared.heap, &mut *self.state);
        let Phase::Mixed(candidates) = &mut state.phase else { return Vec::new() };
        let room = Bytes(heap.space.lock().regions.available().0 / 2);
        let regions = candidates.take(heap, &mut state.sets, plan.old_work, room);
        if candidates.is_empty() {
            state.phase = Phase::Idle;
        }
        regions
    }

    /// Tells whether evacuation failed.
    fn young(&mut self, trigger: Trigger) -> bool {
        let (shared, heap, world) = (self.shared, &self.shared.heap, self.world);
        let stopwatch = Stopwatch::start();
        let (cycle, mut plan) = (self.order_cycle(), self.state.heuristics.plan);
        if matches!(trigger, Trigger::Asked(Cause::Metadata) | Trigger::Requested(_)) {
            // Marking takes young mirrors and loaders for live.
            plan.tenuring = 0;
        }
        let kind = match self.state.phase {
            Phase::Mixed(_) => PauseKind::Mixed,
            _ if cycle.is_some() => PauseKind::ConcurrentStart,
            _ => PauseKind::Young,
        };
        let number = self.next_number();
        let report = self.begin(number, kind, trigger.describe());
        let ((allocated_regions, epoch), old) = (self.end_epoch(&report), self.choose_old_regions(&plan));

        let state = &mut *self.state;
        if let Phase::Marking(marking) = &mut state.phase {
            marking.scan_root_regions(heap, NEVER);
        }
        let order = young::Order {
            plan,
            eden: &allocated_regions.eden,
            old: &old,
            wants_all_roots: !old.is_empty() && std::mem::take(&mut state.has_new_candidates),
            failure_period: shared.options.failure_period,
        };
        let outcome = young::collect(heap, &mut state.sets, world, &mut state.gang, &order);
        world.enqueue_references(&outcome.pending);
        shared.events().evacuation_ended.publish(|| outcome.event(number, plan.workers));
        state.heuristics.statistics.note_young(epoch, &outcome, stopwatch.read());
        match cycle {
            Some(order) => self.start_cycle(order),
            None => self.assist_cycle(Duration::from_secs_f64(plan.assist.get())),
        }

        self.start_epoch(&report, outcome.volumes.copied());
        self.end(report, !old.is_empty());
        if let (Some(_), Some(cycle)) = (cycle, &self.state.cycle) {
            shared.events().cycle_started.publish(|| CycleStarted { number: cycle.number });
        }
        outcome.has_failed
    }

    /// The remark is left to the concurrent thread.
    fn assist_cycle(&mut self, time: Duration) {
        if !time.is_zero() {
            let (deadline, workers) = (Instant::now() + time, self.shared.options.parallel_workers);
            concurrent::advance_cycle(self.shared, &mut self.state, workers, &|| Instant::now() > deadline);
        }
    }

    fn start_cycle(&mut self, CycleOrder { workers, .. }: CycleOrder) {
        let (number, policy) = (self.next_number(), self.state.heuristics.soft_policy());
        let marking = ConcurrentMarking::start(&self.shared.heap, &self.shared.barrier, self.world, policy);
        let (start, work, examined) = (Instant::now(), Duration::ZERO, marking.examined);
        self.state.cycle = Some(CycleRecord { number, start, workers, work, examined });
        self.state.phase = Phase::Marking(Box::new(marking));
        self.state.heuristics.statistics.note_marking_start();
    }

    /// Another pause may have ended the marking since the concurrent thread asked for this one.
    pub fn remark_if_due(mut self) {
        let deadline = Instant::now() + self.shared.options.pause_goal / 2;
        self.remark(&|| Instant::now() > deadline);
    }

    fn remark(&mut self, interrupt: Interrupt<'_>) {
        let (shared, heap, world) = (self.shared, &self.shared.heap, self.world);
        let (Phase::Marking(_), Some(cycle)) = (&self.state.phase, &self.state.cycle) else { return };
        let report = self.begin(cycle.number, PauseKind::Remark, "No GC");
        let (state, workers) = (&mut *self.state, shared.options.parallel_workers);
        if let Phase::Marking(marking) = &mut state.phase
            && let Some(remarked) = marking.remark(heap, &shared.barrier, world, &mut state.gang, workers, interrupt)
        {
            let dense = if state.stress_requests > 0 { Share::new(1.0) } else { state.heuristics.size.dense };
            let candidates = Candidates::select(heap, &mut heap.space.lock(), dense);
            state.phase = Phase::Scrubbing(Scrubbing::new(heap, state.layout, candidates));
            state.has_new_candidates = true;
            state.heuristics.statistics.note_marking_end(remarked.live);
            state.is_resize_due = true;
            world.enqueue_references(&remarked.pending);
            world.unload_classes();
        }
        self.end(report, false);
    }

    /// Tells whether a last attempt, by one worker and without soft references, might free more.
    fn full(&mut self, trigger: Trigger, policy: SoftPolicy) -> bool {
        let (shared, heap, world) = (self.shared, &self.shared.heap, self.world);
        let is_for_room = matches!(trigger, Trigger::Asked(Cause::Allocation(_)));
        let cause = if is_for_room { "G1 Compaction Pause" } else { trigger.describe() };
        shared.events().full_collection.publish(|| FullCollection::Before);
        let number = self.next_number();
        let report = self.begin(number, PauseKind::Full, cause);
        let (_, epoch) = self.end_epoch(&report);
        self.abandon_cycle();

        // Several workers leave several regions partly empty, which a small heap or a last attempt cannot afford.
        let used = heap.space.lock().regions.occupied();
        let workers = if policy == SoftPolicy::ClearAll { 1 } else { used.0 / (16 * REGION_SIZE.0) };
        let (state, workers) = (&mut *self.state, workers.clamp(1, shared.options.parallel_workers));
        let outcome = full::collect(heap, &state.marks, world, policy, &mut state.gang, workers);
        world.enqueue_references(&outcome.pending);
        world.unload_classes();

        let live = heap.space.lock().regions.used(|_| true);
        let is_explicit = trigger == Trigger::Asked(Cause::Explicit);
        state.heuristics.statistics.note_full(epoch, outcome.promoted, live, is_explicit);
        state.is_resize_due = true;
        self.start_epoch(&report, Bytes::ZERO);
        {
            let space = &mut *heap.space.lock();
            let capacity = shared.capacity(space);
            space.regions.release_beyond(capacity);
        }
        self.end(report, true);
        shared.events().full_collection.publish(|| FullCollection::After);
        outcome.has_kept_soft || workers > 1
    }

    fn abandon_cycle(&mut self) {
        if let Some(cycle) = self.state.cycle.take() {
            cycle.publish_end(self.shared, true);
            self.shared.barrier.switch(self.world, false);
            self.shared.heap.snapshot.reset();
        }
        (self.state.phase, self.state.sets) = (Phase::Idle, RememberedSets::default());
        self.state.is_cycle_wanted = false;
    }
}
