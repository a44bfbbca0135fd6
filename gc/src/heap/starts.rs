//! Finding the objects on a card of an old region.
//!
//! An old region can be walked: below its top, objects and *gaps* follow each other. A gap is dead space, whose first
//! word is a header with no class and its size in place of the hash.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes, ObjectRef};

use super::{CARD_SHIFT, CARD_SIZE};
use crate::memory::SideTable;

/// For each card, the object or gap that covers its first byte.
pub struct ObjectStarts(SideTable<Option<ObjectRef>>);

impl ObjectStarts {
    pub fn new(heap_end: Address) -> io::Result<Self> {
        SideTable::new(heap_end.0 >> CARD_SHIFT).map(Self)
    }

    #[inline]
    pub fn record(&mut self, object: ObjectRef, size: Bytes) {
        let first_card_from = |address: Address| (address.0 + CARD_SIZE.0 - 1) >> CARD_SHIFT;
        let cards = first_card_from(object.address())..first_card_from(object.address() + size);
        if !cards.is_empty() {
            self.0[cards].fill(Some(object));
        }
    }

    /// # Safety
    /// `range` lies in one region, and nothing in it is needed.
    pub unsafe fn fill_gap(&mut self, range: Range) {
        if range.start < range.end {
            // SAFETY: there is room for a header, which is all that is ever read of a gap.
            let gap = unsafe { ObjectRef::at(range.start) };
            gap.header_word().store((range.size().0 as u64) << 32, Relaxed);
            self.record(gap, range.size());
        }
    }

    /// The objects that overlap `range`, which starts a card and lies below the top of an old region.
    #[inline]
    pub fn objects_in(&self, range: Range) -> impl Iterator<Item = ObjectRef> + use<> {
        let mut next = self.0[range.start.0 >> CARD_SHIFT].map_or(range.end, ObjectRef::address);
        std::iter::from_fn(move || {
            while next < range.end {
                // SAFETY: an object or a gap starts where the one before it ends.
                let object = unsafe { ObjectRef::at(next) };
                let header = object.header().0;
                if header as u32 != 0 {
                    next += object.size();
                    return Some(object);
                }
                next += Bytes((header >> 32) as usize);
            }
            None
        })
    }
}
