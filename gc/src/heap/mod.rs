//! The heap: its regions, its side tables, and allocation for running threads.

mod cards;
mod image;
mod region_states;
mod regions;
mod remembered;
mod snapshot;
mod starts;
mod walk;

use std::io;

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes, ObjectRef};
use parking_lot::Mutex;

pub use cards::{CARD_SHIFT, CARD_SIZE, Card, CardTable, DIRTY};
pub use region_states::{RegionState, RegionStates};
pub use regions::{REGION_SIZE, RegionId, RegionMap, Regions, Role};
pub use remembered::{CardUpdates, RememberedSets};
pub use snapshot::Snapshot;
pub use starts::ObjectStarts;
pub use walk::{OldRegion, scan_strongly, young_objects};

use crate::memory::Claim;
use crate::tlab::Request;

/// An object this large gets regions of its own, and is never moved.
pub const HUMONGOUS: Bytes = Bytes(REGION_SIZE.0 / 2);

/// The side tables take no lock.
pub struct Heap {
    /// Held only briefly while threads run, since every refill needs it.
    pub space: Mutex<Space>,
    pub cards: CardTable,
    pub starts: ObjectStarts,
    pub region_states: RegionStates,
    pub snapshot: Snapshot,
}

/// Which memory is in use, and where more is taken.
pub struct Space {
    pub regions: Regions,
    /// How much threads may take between two collections.
    pub eden_limit: Bytes,
    pub allocated_regions: AllocatedRegions,
    /// When they have taken this much, it is time to refine dirty cards.
    pub refinement_point: Option<Bytes>,
    /// The old regions that promotion goes on filling.
    pub promotion: Vec<RegionId>,
    /// An archive's objects, until their starts are recorded.
    unindexed: Vec<Range>,
}

/// What threads have taken since the last collection, in whole regions.
#[derive(Default)]
pub struct AllocatedRegions {
    /// The oldest first. Threads allocate from the last.
    pub eden: Vec<RegionId>,
    pub humongous: Bytes,
    /// How many of the first are the reserve's, from which only [`Heap::claim_reserve`] allocates.
    reserved: usize,
}

impl AllocatedRegions {
    pub fn eden_size(&self) -> Bytes {
        Bytes(self.eden.len() * REGION_SIZE.0)
    }

    /// Humongous objects count against eden's limit, since many of them die young too.
    pub fn size(&self) -> Bytes {
        self.eden_size() + self.humongous
    }
}

impl Heap {
    pub fn new(maximum: Bytes) -> io::Result<Self> {
        let mut regions = Regions::new(maximum)?;
        Ok(Self {
            cards: CardTable::new(&mut regions.memory)?,
            starts: ObjectStarts::new(&mut regions.memory)?,
            region_states: RegionStates::new()?,
            snapshot: Snapshot::new(&mut regions.memory)?,
            space: Mutex::new(Space {
                regions,
                eden_limit: REGION_SIZE,
                allocated_regions: AllocatedRegions::default(),
                refinement_point: None,
                promotion: Vec::new(),
                unindexed: Vec::new(),
            }),
        })
    }

    /// `None` if it is time to collect.
    pub fn claim(&self, space: &mut Space, request: Request) -> Option<Claim> {
        if request.least >= HUMONGOUS {
            return self.claim_humongous(space, request.least);
        }
        let newest = space.allocated_regions.eden[space.allocated_regions.reserved..].last().copied();
        let id = match newest.filter(|&id| space.room_in(id) >= request.least) {
            Some(id) => id,
            None => self.grow_eden(space)?,
        };
        Some(space.claim_in(id, request.most))
    }

    /// Memory for a small object, even if the heap is at its limit.
    pub fn claim_reserve(&self, space: &mut Space, size: Bytes) -> Option<Claim> {
        if size >= HUMONGOUS {
            return None;
        }
        let newest = space.allocated_regions.eden[..space.allocated_regions.reserved].last().copied();
        let id = newest.filter(|&id| space.room_in(id) >= size).or_else(|| {
            let id = space.regions.take_reserve()?;
            self.region_states.set(id, RegionState::Young);
            space.allocated_regions.eden.insert(space.allocated_regions.reserved, id);
            space.allocated_regions.reserved += 1;
            Some(id)
        })?;
        Some(space.claim_in(id, size))
    }

    fn grow_eden(&self, space: &mut Space) -> Option<RegionId> {
        if space.allocated_regions.size() >= space.eden_limit {
            return None;
        }
        self.take(space, Role::Eden).inspect(|&id| space.allocated_regions.eden.push(id))
    }

    fn claim_humongous(&self, space: &mut Space, size: Bytes) -> Option<Claim> {
        if space.allocated_regions.size() >= space.eden_limit {
            return None;
        }
        let first = space.regions.take_run(size)?;
        let range = Range::new(first.range().start, size);
        space.allocated_regions.humongous += size.align_up(REGION_SIZE);
        self.region_states.set(first, RegionState::Reached);

        // Fresh memory is left untouched as far as possible, since a program may never use most of a large array.
        let mut stale: Option<Range> = None;
        for id in RegionId::covering(range) {
            self.cards.clear(id);
            if !space.regions[id].is_fresh {
                stale = Some(Range { start: stale.unwrap_or(id.range()).start, end: space.regions[id].top });
            }
        }
        // SAFETY: the regions were free, and `stale` covers all that were not fresh.
        Some(unsafe { Claim::new(range, stale) })
    }

    pub fn take(&self, space: &mut Space, role: Role) -> Option<RegionId> {
        let id = space.regions.take(role)?;
        if role.is_young() {
            self.region_states.set(id, RegionState::Young);
        } else {
            self.cards.clear(id);
        }
        Some(id)
    }

    /// Nothing live refers into the region any more.
    pub fn free(&self, space: &mut Space, id: RegionId) {
        self.region_states.set(id, RegionState::Untracked);
        self.snapshot.exclude(id);
        self.starts.forget_gaps(id);
        space.promotion.retain(|&other| other != id);
        space.regions.free(id);
    }

    /// Frees the regions of a dead humongous object, without reading it. Returns their size.
    pub fn free_humongous(&self, space: &mut Space, object: ObjectRef) -> Bytes {
        let mut end = object.address();
        while space.regions.get(RegionId::of(end)).is_some_and(|region| region.role == Role::Humongous(object)) {
            self.free(space, RegionId::of(end));
            end += REGION_SIZE;
        }
        end - object.address()
    }

    /// Makes a region walkable as an old one, and returns the end of its last object. `live` are the objects to keep,
    /// in order of address.
    #[inline]
    pub fn make_parsable(&self, id: RegionId, live: impl Iterator<Item = (ObjectRef, Bytes)>) -> Address {
        self.starts.forget_gaps(id);
        live.fold(id.range().start, |top, (object, size)| {
            // SAFETY: what lies between two live objects is dead.
            unsafe { self.starts.fill_gap(Range { start: top, end: object.address() }) };
            self.starts.record(object, size);
            object.address() + size
        })
    }

    /// Makes a parsable region old where it lies.
    pub fn tenure(&self, space: &mut Space, id: RegionId, top: Address) {
        self.region_states.set(id, RegionState::Untracked);
        (space.regions[id].role, space.regions[id].top) = (Role::Old, top);
    }
}

impl Space {
    fn room_in(&self, id: RegionId) -> Bytes {
        id.range().end - self.regions[id].top
    }

    /// As much of `size` as the region has left.
    fn claim_in(&mut self, id: RegionId, size: Bytes) -> Claim {
        let range = Range::new(self.regions[id].top, size.min(self.room_in(id)));
        let region = &mut self.regions[id];
        region.top = range.end;
        // SAFETY: nothing lies above a region's top, and a fresh region is zero.
        unsafe { Claim::new(range, (!region.is_fresh).then_some(range)) }
    }

    /// Whether there is room for an object of `size`, just after a collection.
    pub fn has_room_for(&self, size: Bytes) -> bool {
        self.regions.find_run(size).is_some()
    }

    /// Tells whether the point is reached. The next one lies halfway to the pause, until that is near.
    pub fn pass_refinement_point(&mut self) -> bool {
        let Some(point) = self.refinement_point.filter(|&point| self.allocated_regions.size() > point) else {
            return false;
        };
        let step = Bytes((self.eden_limit - point).0 / 2);
        self.refinement_point = (step.0 >= self.eden_limit.0 / 16).then_some(point + step);
        true
    }

    pub fn pin(&mut self, object: ObjectRef) {
        self.regions[RegionId::of(object.address())].pins += 1;
    }

    pub fn unpin(&mut self, object: ObjectRef) {
        let region = &mut self.regions[RegionId::of(object.address())];
        region.pins = region.pins.saturating_sub(1);
    }
}
