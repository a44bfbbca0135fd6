//! The region collector: what running threads call, and the state that pauses and concurrent work share.
//!
//! Locks are taken in this order: the world, [`Shared::state`], the heap's space.

mod concurrent;
mod concurrent_thread;
mod heuristics;
mod pauses;
mod report;
mod requests;
mod statistics;

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes, ObjectRef, Slot, ThreadBlock};
use bromo_runtime::events::{Events, HeapStarted, RegionSettings};
use bromo_runtime::{
    Cause, Collector, Director, FastPaths, FreeRatios, Generations, HeapUsage, PostBarrier, PreBarrier,
    ReferenceLayout, Runtime, StoppedWorld,
};
use parking_lot::Mutex;

use crate::cycle::{Phase, SnapshotBarrier};
use crate::full::Marks;
use crate::heap::{CARD_SHIFT, DIRTY, Heap, REGION_SIZE, RememberedSets, Space};
use crate::memory::Claim;
use crate::parallel::Gang;
use crate::tlab::{Request, Tlabs};
use crate::{HeapOptions, mutator};
use concurrent::CycleRecord;
use concurrent_thread::ConcurrentThread;
use heuristics::Heuristics;
use pauses::{Pause, Trigger};

/// Room for eden, survivors and old objects, and for one more region to evacuate into.
const SMALLEST_HEAP: Bytes = Bytes(4 * REGION_SIZE.0);

/// A generational collector over equal regions, which evacuates in short pauses and marks concurrently.
pub struct RegionCollector(Arc<Shared>);

struct Shared {
    options: HeapOptions,
    heap: Heap,
    tlabs: Tlabs,
    barrier: SnapshotBarrier,
    /// Without one, pauses do the concurrent work, a little at a time.
    runtime: OnceLock<&'static dyn Runtime>,
    concurrent_thread: ConcurrentThread,
    totals: Mutex<Totals>,
    /// No other lock is taken while this one is held.
    sizing: Mutex<Sizing>,
    /// Held by a pause, or by a step of concurrent work. Running Java threads never take it.
    state: Mutex<State>,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    collections: u64,
    time_paused: Duration,
}

/// The options that can change while the program runs, and what follows from them.
struct Sizing {
    cycle_interval: Option<Duration>,
    free_ratios: FreeRatios,
    /// The size below which the heap does not shrink.
    least: Bytes,
}

struct State {
    heuristics: Heuristics,
    gang: Gang,
    phase: Phase,
    /// From the start of marking to the end of scrubbing.
    cycle: Option<CycleRecord>,
    is_cycle_wanted: bool,
    /// From a remark until the first mixed pause, which finds the roots that refer to candidates.
    has_new_candidates: bool,
    /// Set when it has become known what is live, until the free ratios have been applied to that.
    is_resize_due: bool,
    sets: RememberedSets,
    marks: Marks,
    /// As of the last pause.
    layout: ReferenceLayout,
    /// Free memory beyond this goes back to the system.
    retained: Bytes,
    /// How many pauses and cycles have been numbered.
    numbered: u64,
    stress_requests: u64,
    last_pause_end: Instant,
}

impl RegionCollector {
    pub const FAST_PATHS: FastPaths = FastPaths {
        before_store: PreBarrier::Snapshot,
        after_store: PostBarrier::Card { shift: CARD_SHIFT, dirty: DIRTY },
    };

    pub fn new(options: HeapOptions, director: Box<dyn Director>) -> io::Result<Self> {
        let options = options.checked(SMALLEST_HEAP, REGION_SIZE)?;
        let mut heap = Heap::new(options.maximum)?;
        let (heuristics, space) = (Heuristics::new(director, options), heap.space.get_mut());
        space.eden_limit = heuristics.plan.eden;
        let tlabs = Tlabs::new(options.tlab, space.eden_limit);
        let state = Mutex::new(State {
            heuristics,
            gang: Gang::default(),
            phase: Phase::Idle,
            cycle: None,
            is_cycle_wanted: false,
            has_new_candidates: false,
            is_resize_due: false,
            sets: RememberedSets::default(),
            marks: Marks::new(&mut space.regions.memory)?,
            layout: ReferenceLayout::default(),
            retained: options.maximum,
            numbered: 0,
            stress_requests: 0,
            last_pause_end: Instant::now(),
        });
        if options.pretouches {
            space.regions.memory.pretouch(options.minimum)?;
        }
        let (barrier, runtime, concurrent_thread, totals) = Default::default();
        let HeapOptions { cycle_interval, free_ratios, minimum: least, .. } = options;
        let sizing = Mutex::new(Sizing { cycle_interval, free_ratios, least });
        Ok(Self(Arc::new(Shared { options, heap, tlabs, barrier, runtime, concurrent_thread, totals, sizing, state })))
    }

    fn claim(&self, request: Request) -> Option<Claim> {
        let mut space = self.0.heap.space.lock();
        let (claim, is_refinement_due) = (self.0.heap.claim(&mut space, request), space.pass_refinement_point());
        drop(space);
        if is_refinement_due {
            self.0.concurrent_thread.is_refinement_due.store(true, Relaxed);
            ConcurrentThread::wake(&self.0);
        }
        claim
    }
}

impl Drop for RegionCollector {
    fn drop(&mut self) {
        self.0.concurrent_thread.stop();
    }
}

impl Shared {
    fn events(&self) -> &'static Events {
        self.runtime.get().map_or(Events::detached(), |runtime| runtime.events())
    }

    /// What the heap will have grown to when eden is full.
    fn capacity(&self, space: &Space) -> Bytes {
        let rest_of_eden = space.eden_limit - space.allocated_regions.size().min(space.eden_limit);
        (space.regions.occupied() + rest_of_eden).clamp(self.sizing.lock().least, self.options.maximum)
    }
}

// SAFETY: it traces from all roots, and updates every reference to an object that it moves. `verify` checks that.
unsafe impl Collector for RegionCollector {
    fn name(&self) -> &'static str {
        "Regions"
    }

    fn fast_paths(&self) -> FastPaths {
        Self::FAST_PATHS
    }

    fn start(&self, runtime: &'static dyn Runtime) {
        if self.0.runtime.set(runtime).is_err() {
            return;
        }
        let HeapOptions { maximum, parallel_workers, concurrent_workers, cycle_interval, .. } = self.0.options;
        let regions = Some(RegionSettings { region_size: REGION_SIZE, parallel_workers, concurrent_workers });
        runtime.events().heap_started.publish(|| HeapStarted { collector: "G1", maximum, regions });
        self.0.state.lock().heuristics.runtime = Some(runtime);
        self.0.state.lock().heuristics.publish_to(runtime.events());
        if cycle_interval.is_some() {
            ConcurrentThread::wake(&self.0);
        }
    }

    fn adopt_image(&self, chunks: &[Range]) -> bool {
        self.0.heap.adopt_image(chunks)
    }

    fn attach(&self, thread: &ThreadBlock) {
        thread.card_table.set(self.0.heap.cards.base());
        self.0.barrier.attach(thread);
    }

    fn detach(&self, thread: &ThreadBlock) {
        self.0.tlabs.detach(thread);
        self.0.barrier.flush(thread, &self.0.heap.snapshot);
        mutator::forget(thread);
    }

    fn allocate(&self, thread: &ThreadBlock, size: Bytes) -> Option<Address> {
        self.0.tlabs.allocate(thread, size, |request| self.claim(request))
    }

    fn allocate_from_reserve(&self, size: Bytes) -> Option<Address> {
        let claim = self.0.heap.claim_reserve(&mut self.0.heap.space.lock(), size)?;
        Some(claim.zeroed().start)
    }

    fn collect(&self, world: &dyn StoppedWorld, cause: Cause) {
        Pause::new(&self.0, world).collect(Trigger::Asked(cause));
    }

    fn run_cycle(&self) -> bool {
        let (requests, request) = (&self.0.concurrent_thread.requests, self.0.concurrent_thread.requests.add());
        let has_thread = ConcurrentThread::wake(&self.0);
        if has_thread {
            requests.await_end(request);
        }
        has_thread
    }

    fn after_store(&self, slots: &[Slot]) {
        if let Some(first) = slots.first() {
            self.0.heap.cards.mark_range(Range::new(first.address(), Bytes(size_of_val(slots))));
        }
    }

    fn keep_alive(&self, thread: &ThreadBlock, object: ObjectRef) {
        self.0.barrier.log(thread, &self.0.heap.snapshot, object);
    }

    fn pin(&self, object: ObjectRef) {
        self.0.heap.space.lock().pin(object);
    }

    fn unpin(&self, object: ObjectRef) {
        self.0.heap.space.lock().unpin(object);
    }

    fn usage(&self) -> HeapUsage {
        let Totals { collections, time_paused } = *self.0.totals.lock();
        let space = self.0.heap.space.lock();
        let (used, capacity) = (space.regions.used(|_| true), self.0.capacity(&space));
        HeapUsage {
            // The reserve lies beyond the largest capacity.
            used: used.min(capacity),
            capacity,
            initial: self.0.options.minimum,
            maximum: self.0.options.maximum,
            collections,
            time_paused,
        }
    }

    fn capacity(&self) -> Bytes {
        self.0.capacity(&self.0.heap.space.lock())
    }

    fn unused(&self) -> Bytes {
        let space = self.0.heap.space.lock();
        let capacity = self.0.capacity(&space);
        capacity - space.regions.used(|_| true).min(capacity)
    }

    fn change_free_ratios(&self, change: &mut dyn FnMut(&mut FreeRatios)) {
        change(&mut self.0.sizing.lock().free_ratios);
    }

    fn set_cycle_interval(&self, interval: Option<Duration>) {
        self.0.sizing.lock().cycle_interval = interval;
        ConcurrentThread::wake(&self.0);
    }

    fn generations(&self) -> Option<Generations> {
        let space = self.0.heap.space.lock();
        Some(report::generations(&space, self.0.capacity(&space)))
    }
}
