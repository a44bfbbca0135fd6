//! Concurrent refinement: scans dirty cards while the program runs, so that the pause scans only those that it needs.

use bromo_runtime::ReferenceLayout;

use crate::heap::{Findings, Heap, OldRegion, RememberedSets};
use crate::parallel::Interrupt;

/// Sweeps the old generation's cards once. Returns how many the next pause is spared.
pub fn refine(heap: &Heap, sets: &mut RememberedSets, layout: &ReferenceLayout, interrupt: Interrupt<'_>) -> usize {
    let regions: Vec<_> = OldRegion::all(&heap.space.lock().regions).collect();
    let (mut cards, mut findings, mut spared) = (Vec::new(), Findings::default(), 0);
    for region in regions.iter().take_while(|_| !interrupt()) {
        // A new humongous object has no dirty card until it has its header.
        heap.cards.take_dirty(region.id, &mut cards);
        heap.scan_cards(std::slice::from_ref(region), &cards, layout, |slot| {
            if let Some(object) = slot.load() {
                findings.note(slot, object, heap.fates.at(object.address()));
            }
        });
        spared += cards.len().saturating_sub(findings.kept_cards());
        findings.apply(&heap.cards, sets);
        cards.clear();
    }
    spared
}
