//! The heap between collections: its regions, its side tables, and allocation for running threads.

mod cards;
mod regions;
mod starts;

use std::io;

use bromo_layout::address_space::Range;
use bromo_layout::{Bytes, ObjectRef};

pub use cards::{CARD_SHIFT, CARD_SIZE, CardTable, DIRTY};
pub use regions::{REGION_SIZE, RegionId, RegionMap, Regions, Role};
pub use starts::ObjectStarts;

use crate::memory::Claim;
use crate::tlab::Request;

/// An object this large gets regions of its own, and is never moved.
const HUMONGOUS: Bytes = Bytes(REGION_SIZE.0 / 2);

pub struct Heap {
    pub regions: Regions,
    pub starts: ObjectStarts,
    /// How much threads may take between two collections.
    pub eden_limit: Bytes,
    /// What they have taken, in whole regions. Humongous objects count, since many of them die young too.
    pub allocated: Bytes,
    /// The region that threads allocate from.
    eden: Option<RegionId>,
    /// The old region that promotion goes on filling.
    pub promotion: Option<RegionId>,
}

impl Heap {
    pub fn new(maximum: Bytes) -> io::Result<Self> {
        let regions = Regions::new(maximum)?;
        let starts = ObjectStarts::new(regions.end())?;
        Ok(Self { regions, starts, eden_limit: REGION_SIZE, allocated: Bytes::ZERO, eden: None, promotion: None })
    }

    /// `None` if it is time to collect.
    pub fn claim(&mut self, request: Request, cards: &CardTable) -> Option<Claim> {
        if request.least >= HUMONGOUS {
            return self.claim_humongous(request.least, cards);
        }
        let has_room = |&id: &RegionId| self.regions[id].top + request.least <= id.range().end;
        let id = match self.eden.filter(has_room) {
            Some(id) => id,
            None => self.grow_eden()?,
        };
        let region = &mut self.regions[id];
        let range = Range::new(region.top, request.most.min(id.range().end - region.top));
        region.top = range.end;
        // SAFETY: nothing lies above a region's top, and a fresh region is zero.
        Some(unsafe { Claim::new(range, (!region.is_fresh).then_some(range)) })
    }

    fn grow_eden(&mut self) -> Option<RegionId> {
        if self.allocated >= self.eden_limit {
            return None;
        }
        let id = self.regions.take(Role::Eden)?;
        self.allocated += REGION_SIZE;
        self.eden = Some(id);
        Some(id)
    }

    fn claim_humongous(&mut self, size: Bytes, cards: &CardTable) -> Option<Claim> {
        if self.allocated >= self.eden_limit {
            return None;
        }
        let first = self.regions.take_run(size)?;
        let range = Range::new(first.range().start, size);
        self.allocated += size.align_up(REGION_SIZE);

        // Fresh memory is left untouched as far as possible, since a program may never use most of a large array.
        let mut stale: Option<Range> = None;
        for id in RegionId::covering(range).filter(|&id| !self.regions[id].is_fresh) {
            cards.clear(id);
            stale = Some(Range { start: stale.unwrap_or(id.range()).start, end: self.regions[id].top });
        }
        // SAFETY: the regions were free, and `stale` covers all that were not fresh.
        Some(unsafe { Claim::new(range, stale) })
    }

    /// Whether there is room for an object of `size`, just after a collection.
    pub fn has_room_for(&self, size: Bytes) -> bool {
        self.regions.find_run(size).is_some()
    }

    /// Starts a new eden. Threads have given up their buffers.
    pub fn forget_eden(&mut self) {
        (self.eden, self.allocated) = (None, Bytes::ZERO);
    }

    pub fn pin(&mut self, object: ObjectRef) {
        self.regions[RegionId::of(object.address())].pins += 1;
    }

    pub fn unpin(&mut self, object: ObjectRef) {
        let region = &mut self.regions[RegionId::of(object.address())];
        region.pins = region.pins.saturating_sub(1);
    }

    /// Makes a region old where it lies. `live` are the objects to keep, in order of address.
    pub fn keep_in_place(&mut self, id: RegionId, live: impl Iterator<Item = ObjectRef>) {
        let mut top = id.range().start;
        for object in live {
            // SAFETY: what lies between two live objects is dead.
            unsafe { self.starts.fill_gap(Range { start: top, end: object.address() }) };
            self.starts.record(object, object.size());
            top = object.address() + object.size();
        }
        let region = &mut self.regions[id];
        (region.role, region.top) = (Role::Old, top);
    }
}
