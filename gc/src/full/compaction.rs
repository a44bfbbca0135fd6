//! Sliding the marked objects together.
//!
//! Each worker has a *lane* of regions. Objects keep their order within it, so none is overwritten before it has moved.

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes, ObjectRef, Slot};
use bromo_runtime::ReferenceLayout;

use super::Marks;
use crate::heap::{Heap, RegionId, RegionState, Regions, Role, Space, scan_strongly};
use crate::marking::Liveness;
use crate::memory::move_object;
use crate::parallel::{Claims, Gang};

/// Each lane ends in a region that is partly empty, so it should not be short.
const SHORTEST_LANE: usize = 16;

struct Sliding {
    id: RegionId,
    used: Range,
    new_top: Address,
}

pub struct Compaction<'a> {
    heap: &'a Heap,
    marks: &'a Marks,
    layout: ReferenceLayout,
    lanes: Vec<Vec<Sliding>>,
    pinned: Vec<RegionId>,
    pub promoted: Bytes,
}

impl<'a> Compaction<'a> {
    /// Gives every marked object its new address, from the marks alone.
    pub fn plan(heap: &'a Heap, regions: &Regions, marks: &'a Marks, layout: ReferenceLayout, workers: usize) -> Self {
        let movable = regions.with_role(|role| !matches!(role, Role::Humongous(_)));
        let (pinned, sources): (Vec<_>, Vec<_>) = movable.into_iter().partition(|&id| regions[id].pins > 0);
        let mut compaction = Self { heap, marks, layout, lanes: Vec::new(), pinned, promoted: Bytes::ZERO };
        // With all cards clean, humongous objects are no longer tracked either.
        heap.region_states.reset();
        regions.in_use().for_each(|(id, _)| heap.cards.clear(id));
        for lane in sources.chunks(sources.len().div_ceil(workers).max(SHORTEST_LANE)) {
            compaction.plan_lane(regions, lane);
        }
        compaction
    }

    fn plan_lane(&mut self, regions: &Regions, sources: &[RegionId]) {
        let empty = |&id: &RegionId| Sliding { id, used: regions.used_part(id), new_top: id.range().start };
        let mut lane: Vec<_> = sources.iter().map(empty).collect();
        let mut target = 0;
        for &source in sources {
            self.heap.region_states.set(source, RegionState::EvacuatedOld);
            self.heap.starts.forget_gaps(source);
            for block in self.marks.blocks(regions.used_part(source)) {
                let size = block.live_size();
                if size == Bytes::ZERO {
                    continue;
                }
                // The block's objects fit where they are, so the target never passes the source.
                if lane[target].new_top + size > lane[target].id.range().end {
                    target += 1;
                }
                block.move_to(lane[target].new_top);
                lane[target].new_top += size;
                if regions[source].role.is_young() {
                    self.promoted += size;
                }
            }
        }
        self.lanes.push(lane);
    }

    #[inline(always)]
    pub fn new_place(&self, object: ObjectRef) -> ObjectRef {
        if self.heap.region_states.at(object.address()) == RegionState::Untracked {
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
        scan_strongly(object, &self.layout, |field| self.adjust(field));
    }

    pub fn carry_out(self, space: &mut Space, gang: &mut Gang) {
        let lanes = Claims::new(&self.lanes);
        let slide_lanes = || std::iter::from_fn(|| lanes.claim()).flatten().for_each(|source| self.slide(source.used));
        gang.run(self.lanes.len(), &slide_lanes, || {
            self.sweep_unmoved(space);
            slide_lanes();
        });

        space.promotion.clear();
        for lane in &self.lanes {
            let (filled, emptied) = lane.split_at(lane.partition_point(|region| region.new_top > region.used.start));
            for region in filled {
                self.heap.tenure(space, region.id, region.new_top);
            }
            for region in emptied {
                self.heap.free(space, region.id);
            }
            space.promotion.extend(filled.last().map(|region| region.id));
        }
    }

    fn sweep_unmoved(&self, space: &mut Space) {
        for object in space.regions.humongous().collect::<Vec<_>>() {
            if self.marks.is_marked(object) {
                self.adjust_fields(object);
            } else {
                self.heap.free_humongous(space, object);
            }
        }
        for &id in &self.pinned {
            let live = self.marks.objects_in(space.regions.used_part(id));
            let top = self.heap.make_parsable(id, live.inspect(|&(object, _)| self.adjust_fields(object)));
            self.heap.tenure(space, id, top);
        }
    }

    fn slide(&self, source: Range) {
        self.marks.objects_in(source).for_each(|(mut object, size)| {
            self.adjust_fields(object);
            let to = self.marks.destination(object);
            if to != object.address() {
                // SAFETY: the destination is lower, and all that lay there is dead or has moved already.
                object = unsafe { move_object(object, to, size) };
            }
            self.heap.starts.record(object, size);
        });
    }
}
