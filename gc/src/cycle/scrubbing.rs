//! The pass after marking. It turns dead objects into gaps, and builds the candidates' remembered sets.

use bromo_arch::prefetch;
use bromo_layout::address_space::Range;
use bromo_layout::{Bytes, ObjectRef};
use bromo_runtime::ReferenceLayout;
use parking_lot::Mutex;

use super::Candidates;
use crate::heap::{CardUpdates, Heap, OldRegion, RegionId, RegionState, RememberedSets};
use crate::parallel::{Claims, Gang, Interrupt};

pub struct Scrubbing {
    /// As they were at the remark. What is stored or promoted later is found through cards and by evacuation.
    regions: Vec<OldRegion>,
    layout: ReferenceLayout,
    pub candidates: Candidates,
}

impl Scrubbing {
    pub fn new(heap: &Heap, layout: ReferenceLayout, candidates: Candidates) -> Self {
        let regions = OldRegion::all(&heap.space.lock().regions).filter(OldRegion::may_hold_references).collect();
        Self { regions, layout, candidates }
    }

    /// Tells whether it got to the end. It stops only between regions.
    pub fn advance(
        &mut self,
        heap: &Heap,
        sets: &mut RememberedSets,
        gang: &mut Gang,
        workers: usize,
        interrupt: Interrupt<'_>,
    ) -> bool {
        let (regions, sets) = (Claims::new(&self.regions), Mutex::new(sets));
        gang.run_all(workers, &|| {
            let mut card_updates = CardUpdates::default();
            while let Some(region) = regions.claim() {
                if region.humongous.is_none() {
                    scrub(heap, region.id);
                }
                if !self.candidates.is_empty() {
                    self.find_crossings(heap, region, &mut card_updates);
                    card_updates.apply(&heap.cards, &mut sets.lock());
                }
                if interrupt() {
                    return;
                }
            }
        });
        let done = regions.claimed();
        self.regions.drain(..done);
        self.regions.is_empty()
    }

    fn find_crossings(&self, heap: &Heap, region: &OldRegion, card_updates: &mut CardUpdates) {
        heap.scan_range(region, region.id.range(), &self.layout, &mut |slot| {
            if let Some(object) = slot.load()
                && heap.region_states.at(object.address()) == RegionState::Candidate
            {
                card_updates.note(slot, object, RegionState::Candidate);
            }
        });
    }
}

fn scrub(heap: &Heap, id: RegionId) {
    let judged = heap.snapshot.part_of(id);
    if heap.snapshot.marked_size(id) + heap.starts.size_of_gaps(id) < judged.size() {
        heap.starts.forget_gaps(id);
        fill_gaps(heap, judged);
    }
    heap.snapshot.exclude(id);
}

fn fill_gaps(heap: &Heap, mut rest: Range) {
    loop {
        let live = heap.snapshot.next_marked(rest);
        // SAFETY: all before the next marked object is dead.
        unsafe { heap.starts.fill_gap(Range { start: rest.start, end: live }) };
        if live == rest.end {
            return;
        }
        prefetch(live + Bytes::kib(2));
        // SAFETY: a mark is where an object starts.
        rest.start = live + unsafe { ObjectRef::at(live) }.size();
    }
}
