//! Concurrent refinement: scans dirty cards while the program runs, so that the pause scans only those that it needs.

use bromo_os::fence;
use bromo_runtime::ReferenceLayout;

use crate::heap::{CardUpdates, Heap, OldRegion, RememberedSets};
use crate::parallel::Interrupt;

/// A fence interrupts every running thread, so at least this many cards share one.
const BATCH: usize = 512;

/// Sweeps the old generation's cards once. Returns how many the next pause is spared.
pub fn refine(heap: &Heap, sets: &mut RememberedSets, layout: &ReferenceLayout, interrupt: Interrupt<'_>) -> usize {
    let regions: Vec<_> = OldRegion::all(&heap.space.lock().regions).collect();
    let (mut cards, mut card_updates, mut spared) = (Vec::new(), CardUpdates::default(), 0);
    let mut unswept = regions.iter();
    loop {
        let batch = unswept.as_slice();
        while cards.len() < BATCH && !interrupt() {
            let Some(region) = unswept.next() else { break };
            // A new humongous object has no dirty card until it has its header.
            heap.cards.take_dirty(region.id, &mut cards);
        }
        if cards.is_empty() || fence::on_all_threads().is_err() {
            for card in cards {
                heap.cards.keep(card);
            }
            return spared;
        }
        heap.scan_cards(batch, &cards, layout, |slot| {
            if let Some(object) = slot.load() {
                card_updates.note(slot, object, heap.region_states.at(object.address()));
            }
        });
        spared += cards.len().saturating_sub(card_updates.kept_cards());
        card_updates.apply(&heap.cards, sets);
        cards.clear();
    }
}
