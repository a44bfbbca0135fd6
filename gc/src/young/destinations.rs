//! Where evacuated objects go: to a survivor region while they are young and there is room, and else to an old one.
//!
//! Each worker fills regions of its own, so copying needs no synchronisation, and leaves no holes.

use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use bromo_layout::{Address, Bytes};

use crate::heap::{Heap, RegionId, Role};

/// Survivor space is granted in parts of this size, so that several workers can share a small one.
const GRANT: Bytes = Bytes::kib(64);

/// The part of a region that a worker may fill.
#[derive(Clone, Copy, Default)]
struct Buffer {
    region: Option<RegionId>,
    top: Address,
    end: Address,
}

impl Buffer {
    #[inline(always)]
    fn allocate(&mut self, size: Bytes) -> Option<Address> {
        let start = self.top;
        (size <= self.end - start).then(|| {
            self.top += size;
            start
        })
    }

    fn has_region_for(&self, size: Bytes) -> bool {
        self.region.is_some_and(|id| self.top + size <= id.range().end)
    }
}

pub struct Destinations<'a> {
    heap: &'a Heap,
    /// The bytes of survivor space that no worker has been granted.
    survivor_space: &'a AtomicIsize,
    survivor: Buffer,
    old: Buffer,
    is_exhausted: bool,
}

impl<'a> Destinations<'a> {
    pub fn new(heap: &'a Heap, survivor_space: &'a AtomicIsize) -> Self {
        Self { heap, survivor_space, survivor: Buffer::default(), old: Buffer::default(), is_exhausted: false }
    }

    #[inline(always)]
    pub fn allocate_survivor(&mut self, size: Bytes) -> Option<Address> {
        match self.survivor.allocate(size) {
            None if self.survivor_space.load(Relaxed) > 0 => self.extend_survivor(size),
            room => room,
        }
    }

    #[inline(always)]
    pub fn allocate_old(&mut self, size: Bytes) -> Option<Address> {
        self.old.allocate(size).or_else(|| self.replace_old(size))
    }

    /// Takes back the last allocation, after another worker has won the race to copy the object.
    pub fn undo(&mut self, start: Address) {
        let is_survivor = self.survivor.region == Some(RegionId::of(start));
        let buffer = if is_survivor { &mut self.survivor } else { &mut self.old };
        buffer.top = start;
    }

    #[cold]
    fn extend_survivor(&mut self, size: Bytes) -> Option<Address> {
        let grant = size.max(GRANT);
        self.survivor_space.fetch_sub(grant.0 as isize, Relaxed);
        if !self.survivor.has_region_for(size) {
            self.survivor = self.replace(self.survivor, Role::Survivor)?;
        }
        self.survivor.end = (self.survivor.top + grant).min(self.survivor.region?.range().end);
        self.survivor.allocate(size)
    }

    #[cold]
    fn replace_old(&mut self, size: Bytes) -> Option<Address> {
        while !self.old.has_region_for(size) {
            self.old = self.replace(self.old, Role::Old)?;
        }
        self.old.allocate(size)
    }

    fn replace(&mut self, full: Buffer, role: Role) -> Option<Buffer> {
        if self.is_exhausted {
            return None;
        }
        let space = &mut *self.heap.space.lock();
        let started = if role == Role::Old { space.promotion.pop() } else { None };
        let next = started.or_else(|| self.heap.take(space, role));
        self.is_exhausted = next.is_none() && role == Role::Old;
        let id = next?;
        if let Some(full_id) = full.region {
            space.regions[full_id].top = full.top;
        }
        Some(Buffer { region: Some(id), top: space.regions[id].top, end: id.range().end })
    }
}

impl Drop for Destinations<'_> {
    fn drop(&mut self) {
        let space = &mut *self.heap.space.lock();
        for buffer in [self.survivor, self.old] {
            if let Some(id) = buffer.region {
                space.regions[id].top = buffer.top;
            }
        }
        space.promotion.extend(self.old.region);
    }
}
