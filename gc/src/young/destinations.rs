//! Where evacuated objects go: to a survivor region while they are young and there is room, and else to an old one.

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes, ObjectRef};

use crate::heap::{CardTable, Heap, REGION_SIZE, RegionId, Role};
use crate::memory::move_object;

/// What has survived so often is likely to go on, and copying it again would be wasted.
const OLDEST_SURVIVOR: u8 = 6;
/// The survivor regions may take this share of the size of eden.
const SURVIVOR_DIVISOR: usize = 4;

/// The age at which objects are promoted (Ungar and Jackson's feedback-mediated tenuring).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tenuring(u8);

impl Default for Tenuring {
    fn default() -> Self {
        Self(OLDEST_SURVIVOR)
    }
}

impl Tenuring {
    /// Promotes the oldest survivors, until the rest would fill no more than half of `capacity`.
    fn for_survivors(by_age: &[Bytes], capacity: Bytes) -> Self {
        let mut total = Bytes::ZERO;
        let overflowing = by_age.iter().position(|&size| {
            total += size;
            total.0 > capacity.0 / 2
        });
        overflowing.map_or(Self::default(), |age| Self(age as u8))
    }
}

/// The unused end of a region.
#[derive(Clone, Copy, Default)]
struct Buffer {
    region: Option<RegionId>,
    top: Address,
    end: Address,
}

impl Buffer {
    fn in_region(id: RegionId, top: Address) -> Self {
        Self { region: Some(id), top, end: id.range().end }
    }

    #[inline]
    fn allocate(&mut self, size: Bytes) -> Option<Address> {
        let start = self.top;
        (size <= self.end - start).then(|| {
            self.top += size;
            start
        })
    }
}

pub struct Destinations<'a> {
    heap: &'a mut Heap,
    pub cards: &'a CardTable,
    survivor: Buffer,
    old: Buffer,
    tenuring: Tenuring,
    survivor_capacity: Bytes,
    survivor_size: Bytes,
    /// By the age that the copies have.
    survivors: [Bytes; OLDEST_SURVIVOR as usize + 1],
    promoted: Bytes,
}

/// An evacuated object.
pub enum Copied {
    Survivor(ObjectRef),
    Promoted(ObjectRef),
}

impl<'a> Destinations<'a> {
    pub fn new(heap: &'a mut Heap, cards: &'a CardTable, tenuring: Tenuring) -> Self {
        let old = heap.promotion.map_or_else(Buffer::default, |id| Buffer::in_region(id, heap.regions[id].top));
        let survivor_capacity = Bytes(heap.eden_limit.0 / SURVIVOR_DIVISOR).max(REGION_SIZE);
        let (survivor, survivor_size, survivors, promoted) = Default::default();
        Self { heap, cards, survivor, old, tenuring, survivor_capacity, survivor_size, survivors, promoted }
    }

    pub fn objects_in(&self, range: Range) -> impl Iterator<Item = ObjectRef> + use<> {
        self.heap.starts.objects_in(range)
    }

    /// Copies an object of this `age`, unless the heap is full.
    #[inline(always)]
    pub fn copy(&mut self, object: ObjectRef, age: u8) -> Option<Copied> {
        let size = object.size();
        if age < self.tenuring.0
            && let Some(to) = self.survivor.allocate(size).or_else(|| self.allocate_in_new_survivor_region(size))
        {
            self.survivors[usize::from(age) + 1] += size;
            // SAFETY: the room was just allocated.
            return Some(Copied::Survivor(unsafe { move_object(object, to, size) }));
        }
        let to = self.old.allocate(size).or_else(|| self.allocate_in_new_old_region(size))?;
        // SAFETY: the room was just allocated.
        let copy = unsafe { move_object(object, to, size) };
        self.heap.starts.record(copy, size);
        self.promoted += size;
        Some(Copied::Promoted(copy))
    }

    #[inline]
    fn allocate_in_new_survivor_region(&mut self, size: Bytes) -> Option<Address> {
        if self.survivor_size >= self.survivor_capacity {
            return None;
        }
        self.survivor = self.replace(self.survivor, Role::Survivor)?;
        self.survivor_size += REGION_SIZE;
        self.survivor.allocate(size)
    }

    fn allocate_in_new_old_region(&mut self, size: Bytes) -> Option<Address> {
        self.old = self.replace(self.old, Role::Old)?;
        self.old.allocate(size)
    }

    #[cold]
    fn replace(&mut self, full: Buffer, role: Role) -> Option<Buffer> {
        let id = self.heap.regions.take(role)?;
        self.cards.clear(id);
        self.retire(full);
        Some(Buffer::in_region(id, id.range().start))
    }

    fn retire(&mut self, buffer: Buffer) {
        if let Some(id) = buffer.region {
            self.heap.regions[id].top = buffer.top;
        }
    }

    /// Returns how much was copied, and the tenuring for the next collection.
    pub fn finish(mut self) -> (Bytes, Tenuring) {
        self.retire(self.survivor);
        self.retire(self.old);
        self.heap.promotion = self.old.region;
        let copied = self.survivors.iter().fold(self.promoted, |total, &size| total + size);
        (copied, Tenuring::for_survivors(&self.survivors, self.survivor_capacity))
    }
}
