//! The card table: one byte for each 512 of the heap, dirty if a slot there may refer to a young object.

use std::io;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes};

use super::{REGION_SIZE, RegionId};
use crate::memory::SideTable;

pub const CARD_SHIFT: u8 = 9;
pub const CARD_SIZE: Bytes = Bytes(1 << CARD_SHIFT);
/// Clean is zero, as untouched memory is.
pub const DIRTY: u8 = 1;

/// The cards are swept eight at a time.
const GROUP_SIZE: Bytes = Bytes(8 * CARD_SIZE.0);

/// It starts at address zero. The barrier dirties young regions' cards too, which mean nothing.
pub struct CardTable(SideTable<AtomicU64>);

impl CardTable {
    pub fn new(heap_end: Address) -> io::Result<Self> {
        SideTable::new(heap_end.0 / GROUP_SIZE.0).map(Self)
    }

    /// For [`ThreadBlock::card_table`](bromo_layout::ThreadBlock::card_table).
    pub fn base(&self) -> Address {
        self.0.start()
    }

    #[inline]
    fn cards(&self) -> &[AtomicU8] {
        // SAFETY: the same memory, as bytes. It is used in groups only where no thread is marking cards.
        unsafe { std::slice::from_raw_parts(self.base().as_ptr(), size_of_val(&*self.0)) }
    }

    #[inline]
    pub fn mark(&self, slot: Address) {
        self.cards()[slot.0 >> CARD_SHIFT].store(DIRTY, Relaxed);
    }

    /// Marks every card that `range` touches. A range outside the heap has none.
    #[inline]
    pub fn mark_range(&self, range: Range) {
        let cards = self.cards().get(range.start.0 >> CARD_SHIFT..range.end.0.div_ceil(CARD_SIZE.0));
        cards.unwrap_or_default().iter().for_each(|card| card.store(DIRTY, Relaxed));
    }

    pub fn is_dirty(&self, slot: Address) -> bool {
        self.cards()[slot.0 >> CARD_SHIFT].load(Relaxed) == DIRTY
    }

    fn groups(&self, region: RegionId) -> &[AtomicU64] {
        &self.0[region.range().start.0 / GROUP_SIZE.0..][..REGION_SIZE.0 / GROUP_SIZE.0]
    }

    /// Reads before it writes, so that a clean page of the table stays untouched.
    pub fn clear(&self, region: RegionId) {
        self.groups(region).iter().filter(|group| group.load(Relaxed) != 0).for_each(|group| group.store(0, Relaxed));
    }

    /// Cleans the region's cards, and returns the runs of memory whose cards were dirty.
    pub fn take_dirty(&self, region: RegionId) -> Vec<Range> {
        let mut runs: Vec<Range> = Vec::new();
        for (index, group) in self.groups(region).iter().enumerate() {
            let cards = group.load(Relaxed);
            if cards == 0 {
                continue;
            }
            group.store(0, Relaxed);
            for (card, _) in cards.to_ne_bytes().into_iter().enumerate().filter(|&(_, card)| card != 0) {
                let start = region.range().start + Bytes(index * GROUP_SIZE.0 + card * CARD_SIZE.0);
                match runs.last_mut() {
                    Some(run) if run.end == start => run.end += CARD_SIZE,
                    _ => runs.push(Range::new(start, CARD_SIZE)),
                }
            }
        }
        runs
    }
}
