//! One worker's part of the trace that copies each object as it reaches it.
//!
//! It goes depth first, so that an object's copy tends to lie near its parent's.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use bromo_arch::prefetch;
use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes, Header, ObjectRef, Slot};
use bromo_runtime::ReferenceLayout;

use super::Volumes;
use super::destinations::Destinations;
use crate::heap::{Card, CardUpdates, Heap, OldRegion, RegionId, RegionState, scan_strongly, young_objects};
use crate::memory::{move_object, scan_slots};
use crate::parallel::{Claims, NEVER, Pool, Sharing, WorkStack};
use crate::references::{Discovered, SoftPolicy, Trace};

/// With more references than this, keeping their cards marked costs more than an early death of the array could save.
const POPULAR: u32 = 64;
const ANY_FORWARDING: u32 = Header::FORWARDED | Header::SELF_FORWARDED;
/// How many objects are being fetched while another is copied.
const PREFETCH_DISTANCE: usize = 8;

/// What the workers of one pause share.
pub struct Evacuation<'a> {
    pub heap: &'a Heap,
    pub layout: ReferenceLayout,
    pub sharing: Sharing,
    pub tenuring: u8,
    pub failure_period: Option<NonZeroU32>,
    pub survivor_space: AtomicIsize,
    /// The used parts of the regions that are promoted in place. All their objects count as roots.
    pub in_place: Claims<'a, Range>,
    /// The regions whose marked cards count as roots, in batches.
    pub old: Claims<'a, &'a [OldRegion]>,
    /// Fields whose objects have yet to be reached.
    pub pool: Pool<&'static Slot>,
}

/// What a worker leaves to be done when all have finished.
#[derive(Default)]
pub struct WorkerResult {
    pub card_updates: CardUpdates,
    /// The objects that were reached but not copied. Their headers say so.
    pub retained: Vec<ObjectRef>,
    /// The regions that were promoted in place, with their tops.
    pub tenured: Vec<(RegionId, Address)>,
    pub volumes: Volumes,
}

pub struct Evacuator<'a> {
    shared: &'a Evacuation<'a>,
    heap: &'a Heap,
    destinations: Destinations<'a>,
    work: WorkStack<'a, &'static Slot>,
    discovered: Discovered,
    result: WorkerResult,
    humongous_references: HashMap<ObjectRef, u32>,
    copies_until_failure: u64,
    /// Spent on looking for marked cards, which takes as long however few there are.
    pub sweep_time: Duration,
}

impl<'a> Evacuator<'a> {
    pub fn new(shared: &'a Evacuation<'a>) -> Self {
        Self {
            shared,
            heap: shared.heap,
            destinations: Destinations::new(shared.heap, &shared.survivor_space),
            work: WorkStack::new(&shared.pool),
            discovered: Discovered::new(shared.layout, SoftPolicy::KeepAll),
            result: WorkerResult::default(),
            humongous_references: HashMap::new(),
            sweep_time: Duration::ZERO,
            copies_until_failure: shared.failure_period.map_or(u64::MAX, |period| period.get().into()),
        }
    }

    /// Works until all workers have run out of work.
    pub fn run(&mut self) {
        let (shared, mut cards) = (self.shared, Vec::new());
        while let Some(&used) = shared.in_place.claim() {
            self.promote_in_place(used);
            self.drain();
        }
        while let Some(regions) = shared.old.claim() {
            self.scan_cards(regions, &mut cards);
            self.drain();
        }
        self.complete();
    }

    pub fn finish(self) -> (WorkerResult, Discovered) {
        (self.result, self.discovered)
    }

    fn promote_in_place(&mut self, used: Range) {
        let (heap, layout, id) = (self.heap, self.shared.layout, RegionId::of(used.start));
        heap.cards.clear(id);
        let objects =
            young_objects(used).inspect(|&(object, _)| scan_strongly(object, &layout, |it| _ = self.push(it)));
        let top = heap.make_parsable(id, objects);
        self.result.tenured.push((id, top));
        self.result.volumes.in_place += used.size();
    }

    fn scan_cards(&mut self, regions: &[OldRegion], cards: &mut Vec<Card>) {
        let (heap, layout) = (self.heap, self.shared.layout);
        let start = Instant::now();
        for region in regions {
            heap.cards.take_marked(region.id, cards);
        }
        self.sweep_time += start.elapsed();
        let (mut useful, mut last_useful) = (0, None);
        heap.scan_cards(regions, cards, &layout, |field| {
            if self.push(field) {
                let card = Some(Card::of(field.address()));
                useful += usize::from(std::mem::replace(&mut last_useful, card) != card);
            }
        });
        self.result.volumes.cards += cards.len();
        self.result.volumes.useful_cards += useful;
        cards.clear();
    }

    /// Tells whether the field refers into the collection set.
    #[inline(always)]
    fn push(&mut self, field: &'static Slot) -> bool {
        let Some(object) = field.load() else { return false };
        let region_state = self.heap.region_states.at(object.address());
        if region_state.is_collected() {
            prefetch(object.address());
            self.work.push(field);
        } else if region_state != RegionState::Untracked {
            self.remember(field, object);
        }
        region_state.is_collected()
    }

    /// Keeps track of a field whose object is where it will stay.
    #[inline(always)]
    fn remember(&mut self, field: &Slot, object: ObjectRef) {
        let region_state = match self.heap.region_states.at(object.address()) {
            RegionState::Untracked => return,
            RegionState::Unreached | RegionState::Reached => self.reach_humongous(object),
            region_state => region_state,
        };
        if self.heap.region_states.at(field.address()) != RegionState::Young {
            self.result.card_updates.note(field, object, region_state);
        }
    }

    /// Reaches the object in `slot`, and returns it at its new address.
    #[inline(always)]
    fn update(&mut self, slot: &Slot) -> Option<ObjectRef> {
        let object = slot.load()?;
        let region_state = self.heap.region_states.at(object.address());
        if !region_state.is_collected() {
            return Some(object);
        }
        let copy = self.forward(object, region_state);
        slot.store(Some(copy));
        Some(copy)
    }

    /// The header is claimed before the copy is made. That is safe, as only the winner reads the copy.
    #[inline(always)]
    fn forward(&mut self, object: ObjectRef, region_state: RegionState) -> ObjectRef {
        let header = object.header();
        if header.has(ANY_FORWARDING) {
            return forwardee(object, header);
        }
        let (size, age) = (object.size(), header.age());
        let Some((to, is_old)) = self.allocate(size, age, region_state) else {
            return self.retain(object, header, region_state);
        };
        // SAFETY: the copy is made below, unless the address is given back unused.
        let copy = unsafe { ObjectRef::at(to) };
        if let Err(winner) = self.shared.sharing.replace(object.header_word(), header.0, header.forwarded_to(copy).0) {
            self.destinations.undo(to);
            return forwardee(object, Header(winner));
        }
        // SAFETY: the room was just allocated.
        unsafe { move_object(object, to, size) };
        copy.header_word().store(header.with_age(age + 1).0, Relaxed);
        if is_old {
            self.heap.starts.record(copy, size);
        }
        self.result.volumes.count(size, age, region_state, is_old);
        self.scan(copy);
        copy
    }

    /// Room for a copy, and whether that is old.
    #[inline(always)]
    fn allocate(&mut self, size: Bytes, age: u8, region_state: RegionState) -> Option<(Address, bool)> {
        self.copies_until_failure -= 1;
        if self.copies_until_failure == 0 {
            self.copies_until_failure = self.shared.failure_period.map_or(u64::MAX, |period| period.get().into());
            return None;
        }
        if region_state == RegionState::Evacuated
            && age < self.shared.tenuring
            && let Some(to) = self.destinations.allocate_survivor(size)
        {
            return Some((to, false));
        }
        if region_state == RegionState::Pinned { None } else { Some((self.destinations.allocate_old(size)?, true)) }
    }

    #[cold]
    fn retain(&mut self, object: ObjectRef, header: Header, region_state: RegionState) -> ObjectRef {
        let retained = header.0 | u64::from(Header::SELF_FORWARDED);
        if let Err(winner) = self.shared.sharing.replace(object.header_word(), header.0, retained) {
            return forwardee(object, Header(winner));
        }
        self.result.retained.push(object);
        self.result.volumes.count(object.size(), header.age(), region_state, true);
        self.scan(object);
        object
    }

    #[inline(always)]
    fn scan(&mut self, object: ObjectRef) {
        scan_slots(object, |field| _ = self.push(field));
        if let Some(kind) = object.class().reference_kind
            && let Some(referent) = self.discovered.discover(object, kind)
        {
            self.push(referent);
        }
    }

    #[cold]
    fn reach_humongous(&mut self, array: ObjectRef) -> RegionState {
        let (references, id) = (self.humongous_references.entry(array).or_default(), RegionId::of(array.address()));
        *references += 1;
        if *references > POPULAR {
            self.heap.region_states.set(id, RegionState::Untracked);
        } else {
            self.heap.region_states.change(id, RegionState::Unreached, RegionState::Reached);
        }
        self.heap.region_states.at(array.address())
    }

    /// Takes the work in small batches, so that the cache misses of a batch overlap.
    fn drain(&mut self) {
        while !self.work.is_empty() {
            let batch: [_; PREFETCH_DISTANCE] = std::array::from_fn(|_| {
                self.work.pop().inspect(|field| prefetch(field.load().map_or(Address::NULL, ObjectRef::address)))
            });
            for field in batch.into_iter().map_while(|field| field) {
                self.keep_field(field);
            }
        }
    }
}

#[inline(always)]
fn forwardee(object: ObjectRef, header: Header) -> ObjectRef {
    // SAFETY: only this pause can have forwarded the object.
    unsafe { header.forwardee() }.unwrap_or(object)
}

impl Trace for Evacuator<'_> {
    fn is_live(&self, object: ObjectRef) -> bool {
        match self.heap.region_states.at(object.address()) {
            region_state if region_state.is_collected() => object.header().has(ANY_FORWARDING),
            region_state => region_state != RegionState::Unreached,
        }
    }

    #[inline(always)]
    fn keep_field(&mut self, field: &'static Slot) {
        if let Some(object) = self.update(field) {
            self.remember(field, object);
        }
    }

    fn keep_root(&mut self, root: &Slot) {
        if let Some(object) = self.update(root)
            && self.heap.region_states.at(object.address()) == RegionState::Unreached
        {
            self.reach_humongous(object);
        }
    }

    fn complete(&mut self) {
        self.drain();
        while self.work.steal(NEVER) {
            self.drain();
        }
    }

    fn discovered(&mut self) -> &mut Discovered {
        &mut self.discovered
    }
}
