//! The region collector: chooses the kind of each collection, runs it, and acts on the director's decision.

use std::io;
use std::time::{Duration, Instant};

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes, ObjectRef, Slot, ThreadBlock};
use bromo_runtime::{
    Cause, CollectionKind, Collector, Decision, Director, FastPaths, HeapSample, HeapUsage, PostBarrier, StoppedWorld,
};
use parking_lot::Mutex;

use crate::full::{self, Marks};
use crate::heap::{CARD_SHIFT, CardTable, DIRTY, Heap, REGION_SIZE};
use crate::references::SoftPolicy;
use crate::young::{self, Tenuring};
use crate::{HeapOptions, tlab, verify};

/// Room for eden, survivors and old objects, and for one more region to evacuate into.
const SMALLEST_HEAP: Bytes = Bytes(4 * REGION_SIZE.0);
/// How many samples the director is shown.
const HISTORY: usize = 8;
/// Under [`Cause::Stress`], one collection in so many is a full one.
const STRESS_PERIOD: u64 = 16;

/// A generational collector over equal regions, with young collections that evacuate and full ones that compact.
pub struct RegionCollector {
    options: HeapOptions,
    director: Box<dyn Director>,
    /// Outside the lock, since the barrier takes none.
    cards: CardTable,
    state: Mutex<State>,
}

struct State {
    heap: Heap,
    marks: Marks,
    tenuring: Tenuring,
    decision: Decision,
    /// What the last collection left in the old generation, and what the last full one did.
    old: Bytes,
    live_after_full: Bytes,
    samples: Vec<HeapSample>,
    collections: u64,
    time_paused: Duration,
    last_pause_end: Instant,
}

/// The collections there are, from the cheapest to the last resort.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effort {
    Young,
    Full,
    FullClearingSoft,
}

/// What a collection leaves to be done.
struct Aftermath {
    pending: Vec<ObjectRef>,
    survived: Bytes,
    /// What to try next if there is still no room.
    escalation: Option<Effort>,
    /// Whether evacuation ran out of room.
    has_failed: bool,
}

impl RegionCollector {
    pub fn new(options: HeapOptions, director: Box<dyn Director>) -> io::Result<Self> {
        let options = options.checked(SMALLEST_HEAP, REGION_SIZE)?;
        let heap = Heap::new(options.maximum)?;
        let cards = CardTable::new(heap.regions.end())?;
        let decision = director.start(options.minimum, options.maximum);
        let mut state = State {
            marks: Marks::new(heap.regions.end())?,
            heap,
            tenuring: Tenuring::default(),
            decision,
            old: Bytes::ZERO,
            live_after_full: Bytes::ZERO,
            samples: Vec::new(),
            collections: 0,
            time_paused: Duration::ZERO,
            last_pause_end: Instant::now(),
        };
        state.follow(decision, &options);
        log::info!(target: "gc", "Using Regions");
        Ok(Self { options, director, cards, state: Mutex::new(state) })
    }

    /// Runs one collection, from the retiring of buffers to the handing over of references.
    fn pause(&self, world: &dyn StoppedWorld, effort: Effort, cause: Cause) -> Aftermath {
        world.for_each_thread(&mut tlab::retire);
        self.verify(world);
        let aftermath = self.collect_and_resize(&mut self.state.lock(), world, effort, cause);
        // The lock is free, since the runtime may call back.
        world.enqueue_references(&aftermath.pending);
        if effort != Effort::Young {
            world.unload_classes();
        }
        self.verify(world);
        aftermath
    }

    fn verify(&self, world: &dyn StoppedWorld) {
        if self.options.verify {
            let state = &mut *self.state.lock();
            verify::verify(&state.heap, &self.cards, &mut state.marks, world);
        }
    }

    fn collect_and_resize(
        &self,
        state: &mut State,
        world: &dyn StoppedWorld,
        effort: Effort,
        cause: Cause,
    ) -> Aftermath {
        let start = Instant::now();
        let (used, occupied) = (state.used(), state.heap.regions.occupied());
        let eden = state.heap.allocated.min(state.heap.eden_limit);
        state.heap.forget_eden();
        let (kind, aftermath) = match effort {
            Effort::Young => (CollectionKind::Young, self.collect_young(state, world)),
            _ => (CollectionKind::Full, self.collect_full(state, world, effort)),
        };

        state.old = state.heap.regions.used(|role| !role.is_young());
        if kind == CollectionKind::Full {
            state.live_after_full = state.old;
        }
        let decision = self.consult_director(
            state,
            HeapSample {
                kind,
                pause: start.elapsed(),
                interval: start - state.last_pause_end,
                eden,
                survived: aftermath.survived,
                old: state.old,
                live_after_full: state.live_after_full,
                minimum: self.options.minimum,
                maximum: self.options.maximum,
            },
        );
        state.follow(decision, &self.options);

        // The next young collection will need about as much as this one did, copies included.
        let needed =
            if kind == CollectionKind::Young { occupied + aftermath.survived + REGION_SIZE } else { Bytes::ZERO };
        state.heap.regions.release_beyond(state.capacity(&self.options).max(needed));

        state.last_pause_end = Instant::now();
        let pause = state.last_pause_end - start;
        state.log(kind, cause, used, pause, &self.options);
        state.collections += 1;
        state.time_paused += pause;
        aftermath
    }

    fn collect_young(&self, state: &mut State, world: &dyn StoppedWorld) -> Aftermath {
        let young::Outcome { pending, survived, has_failed } =
            young::collect(&mut state.heap, &self.cards, world, &mut state.tenuring);
        Aftermath { pending, survived, escalation: Some(Effort::Full), has_failed }
    }

    fn collect_full(&self, state: &mut State, world: &dyn StoppedWorld, effort: Effort) -> Aftermath {
        let policy = match effort {
            Effort::FullClearingSoft => SoftPolicy::ClearAll,
            _ => SoftPolicy::KeepRecent { free: self.options.maximum - state.live_after_full },
        };
        let full::Outcome { pending, has_kept_soft } =
            full::collect(&mut state.heap, &self.cards, &mut state.marks, world, policy);
        let escalation = has_kept_soft.then_some(Effort::FullClearingSoft);
        Aftermath { pending, survived: Bytes::ZERO, escalation, has_failed: false }
    }

    fn consult_director(&self, state: &mut State, sample: HeapSample) -> Decision {
        if state.samples.len() == HISTORY {
            state.samples.remove(0);
        }
        state.samples.push(sample);
        self.director.decide(&state.samples)
    }
}

impl State {
    fn follow(&mut self, decision: Decision, options: &HeapOptions) {
        let eden = decision.eden.min(options.maximum_young.unwrap_or(options.maximum));
        self.heap.eden_limit = eden.clamp(REGION_SIZE, options.maximum).align_up(REGION_SIZE);
        self.decision = decision;
    }

    fn log(&self, kind: CollectionKind, cause: Cause, used_before: Bytes, pause: Duration, options: &HeapOptions) {
        let number = self.collections;
        log::info!(
            target: "gc",
            "GC({number}) Pause {kind:?} ({}) {}M->{}M({}M) {:.3}ms",
            describe(cause),
            mebibytes(used_before),
            mebibytes(self.used()),
            mebibytes(self.capacity(options)),
            pause.as_secs_f64() * 1e3,
        );
        log::debug!(
            target: "gc",
            "GC({number}) Eden {}M ({}), old limit {}M",
            mebibytes(self.heap.eden_limit),
            self.decision.rule,
            mebibytes(self.decision.old_limit),
        );
    }

    fn used(&self) -> Bytes {
        self.heap.regions.used(|_| true)
    }

    /// What the heap will have grown to when eden is full.
    fn capacity(&self, options: &HeapOptions) -> Bytes {
        let rest_of_eden = self.heap.eden_limit - self.heap.allocated.min(self.heap.eden_limit);
        (self.heap.regions.occupied() + rest_of_eden).clamp(options.minimum, options.maximum)
    }

    fn first_effort(&self, cause: Cause) -> Effort {
        match cause {
            Cause::Explicit | Cause::Metadata => Effort::Full,
            Cause::Stress if (self.collections + 1).is_multiple_of(STRESS_PERIOD) => Effort::Full,
            _ if self.old > self.decision.old_limit => Effort::Full,
            _ => Effort::Young,
        }
    }
}

fn mebibytes(size: Bytes) -> usize {
    size.0 >> 20
}

fn describe(cause: Cause) -> &'static str {
    match cause {
        Cause::Allocation(_) => "Allocation Failure",
        Cause::Explicit => "System.gc()",
        Cause::Metadata => "Metadata GC Threshold",
        Cause::Stress => "Stress",
    }
}

impl Collector for RegionCollector {
    fn name(&self) -> &'static str {
        "Regions"
    }

    fn fast_paths(&self) -> FastPaths {
        FastPaths { after_store: PostBarrier::Card { shift: CARD_SHIFT, dirty: DIRTY }, ..FastPaths::default() }
    }

    fn attach(&self, thread: &ThreadBlock) {
        thread.card_table.set(self.cards.base());
    }

    fn detach(&self, thread: &ThreadBlock) {
        tlab::retire(thread);
    }

    fn allocate(&self, thread: &ThreadBlock, size: Bytes) -> Option<Address> {
        tlab::allocate(thread, size, |request| self.state.lock().heap.claim(request, &self.cards))
    }

    fn collect(&self, world: &dyn StoppedWorld, cause: Cause) {
        let mut next = Some(self.state.lock().first_effort(cause));
        while let Some(effort) = next {
            let aftermath = self.pause(world, effort, cause);
            let lacks_room = matches!(cause, Cause::Allocation(size) if !self.state.lock().heap.has_room_for(size));
            next = aftermath.escalation.filter(|_| lacks_room || aftermath.has_failed);
        }
    }

    fn after_store(&self, slots: &[Slot]) {
        if let Some(first) = slots.first() {
            self.cards.mark_range(Range::new(first.address(), Bytes(size_of_val(slots))));
        }
    }

    fn pin(&self, object: ObjectRef) {
        self.state.lock().heap.pin(object);
    }

    fn unpin(&self, object: ObjectRef) {
        self.state.lock().heap.unpin(object);
    }

    fn usage(&self) -> HeapUsage {
        let state = self.state.lock();
        HeapUsage {
            used: state.used(),
            capacity: state.capacity(&self.options),
            maximum: self.options.maximum,
            collections: state.collections,
            time_paused: state.time_paused,
        }
    }
}
