//! Where to start walking a card of an old region.
//!
//! An old region can be walked: below its top, objects and *gaps* follow each other. A gap is dead space, whose first
//! word is a header with no class and its size in place of the hash.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes, ObjectRef, Slot};

use super::{CARD_SHIFT, CARD_SIZE, RegionId, RegionMap};
use crate::memory::{HeapMemory, SideTable};
use crate::parallel::Sharing;

pub struct ObjectStarts {
    /// For each card, the object or gap that covers its first byte.
    entries: SideTable<Slot>,
    gap_sizes: RegionMap<AtomicU64>,
}

impl ObjectStarts {
    pub fn new(heap: &mut HeapMemory) -> io::Result<Self> {
        Ok(Self { entries: heap.side_table(CARD_SIZE)?, gap_sizes: RegionMap::new()? })
    }

    #[inline(always)]
    pub fn record(&self, object: ObjectRef, size: Bytes) {
        let first_card_from = |address: Address| (address.0 + CARD_SIZE.0 - 1) >> CARD_SHIFT;
        for card in first_card_from(object.address())..first_card_from(object.address() + size) {
            self.entries[card].store(Some(object));
        }
    }

    /// # Safety
    /// `range` lies in one region, and nothing in it is needed.
    #[inline]
    pub unsafe fn fill_gap(&self, range: Range) {
        if range.start < range.end {
            // SAFETY: there is room for a header, which is all that is ever read of a gap.
            let gap = unsafe { ObjectRef::at(range.start) };
            gap.header_word().store((range.size().0 as u64) << 32, Relaxed);
            self.record(gap, range.size());
            Sharing::Alone.add(self.gap_sizes.at(range.start), range.size().0 as u64);
        }
    }

    pub fn size_of_gaps(&self, id: RegionId) -> Bytes {
        Bytes(self.gap_sizes.of(id).load(Relaxed) as usize)
    }

    /// The region is about to be laid out anew.
    pub fn forget_gaps(&self, id: RegionId) {
        self.gap_sizes.of(id).store(0, Relaxed);
    }

    /// The entry for the card of `address`.
    #[inline]
    pub fn entry(&self, address: Address) -> &Slot {
        &self.entries[address.0 >> CARD_SHIFT]
    }
}
