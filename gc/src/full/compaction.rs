//! Sliding the marked objects together. They keep their order, so none is overwritten before it has moved.

use bromo_layout::address_space::Range;
use bromo_layout::{Address, ObjectRef, Slot};
use bromo_runtime::ReferenceLayout;

use super::Marks;
use crate::heap::{Heap, RegionId, RegionMap, Role};
use crate::memory::{move_object, scan_slots};
use crate::references::referent_of;

pub struct Compaction<'a> {
    marks: &'a Marks,
    layout: ReferenceLayout,
    /// Whether a region's objects may get new addresses.
    moves: RegionMap<bool>,
    /// The regions that are compacted, in order, each with the top that it will have.
    sliding: Vec<(RegionId, Address)>,
    pinned: Vec<RegionId>,
}

fn used_part(heap: &Heap, id: RegionId) -> Range {
    Range { start: id.range().start, end: heap.regions[id].top }
}

impl<'a> Compaction<'a> {
    /// Gives every marked object its new address, from the marks alone.
    pub fn plan(heap: &Heap, marks: &'a mut Marks, layout: ReferenceLayout) -> Self {
        let regions = heap.regions.with_role(|role| !matches!(role, Role::Humongous(_)));
        let (pinned, sources): (Vec<_>, Vec<_>) = regions.into_iter().partition(|&id| heap.regions[id].pins > 0);
        let mut sliding: Vec<_> = sources.iter().map(|&id| (id, id.range().start)).collect();
        let mut moves = RegionMap::new(false);

        let mut target = 0;
        for source in sources {
            moves.set(source, true);
            for block in marks.blocks_mut(used_part(heap, source)) {
                let size = block.live_size();
                if size.0 == 0 {
                    continue;
                }
                // The block's objects fit where they are, so the target never passes the source.
                if sliding[target].1 + size > sliding[target].0.range().end {
                    target += 1;
                }
                block.move_to(sliding[target].1);
                sliding[target].1 += size;
            }
        }
        Self { marks, layout, moves, sliding, pinned }
    }

    #[inline(always)]
    pub fn new_place(&self, object: ObjectRef) -> ObjectRef {
        if !self.moves.at(object.address()) {
            return object;
        }
        // SAFETY: the object is there by the end of the collection.
        unsafe { ObjectRef::at(self.marks.destination(object)) }
    }

    /// Each slot is adjusted exactly once.
    #[inline(always)]
    pub fn adjust(&self, slot: &Slot) {
        if let Some(object) = slot.load() {
            slot.store(Some(self.new_place(object)));
        }
    }

    #[inline(always)]
    fn adjust_fields(&self, object: ObjectRef) {
        scan_slots(object, |field| self.adjust(field));
        if let Some(referent) = referent_of(object, &self.layout) {
            self.adjust(referent);
        }
    }

    pub fn carry_out(self, heap: &mut Heap) {
        self.sweep_humongous(heap);
        for &id in &self.pinned {
            let live = self.marks.objects_in(used_part(heap, id)).map(|(object, _)| object);
            heap.keep_in_place(id, live.inspect(|&object| self.adjust_fields(object)));
        }
        for &(id, _) in &self.sliding {
            self.slide(heap, id);
        }

        heap.promotion = None;
        for (id, top) in self.sliding {
            if top == id.range().start {
                heap.regions.free(id);
            } else {
                (heap.regions[id].role, heap.regions[id].top) = (Role::Old, top);
                heap.promotion = Some(id);
            }
        }
    }

    fn sweep_humongous(&self, heap: &mut Heap) {
        for object in heap.regions.humongous().collect::<Vec<_>>() {
            if self.marks.is_marked(object) {
                self.adjust_fields(object);
                // All cards are clean now, so only another full collection can tell that it is dead.
                heap.regions[RegionId::of(object.address())].is_remembered = false;
            } else {
                heap.regions.free_humongous(object);
            }
        }
    }

    fn slide(&self, heap: &mut Heap, source: RegionId) {
        self.marks.objects_in(used_part(heap, source)).for_each(|(mut object, size)| {
            self.adjust_fields(object);
            let to = self.marks.destination(object);
            if to != object.address() {
                // SAFETY: the destination is lower, and all that lay there is dead or has moved already.
                object = unsafe { move_object(object, to, size) };
            }
            heap.starts.record(object, size);
        });
    }
}
