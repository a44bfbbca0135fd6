//! The card table: one byte for each 512 of the heap, set if a slot there may be of interest to the next pause.
//!
//! The barrier stores the reference, and then marks the card unless it is dirty already. So whoever cleans a card,
//! [fences all threads](bromo_os::fence) and then reads its slots, either sees a store or finds the card dirty again later.

use std::io;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU64, compiler_fence};

use bromo_layout::address_space::{self, Range};
use bromo_layout::{Address, Bytes};

use super::{REGION_SIZE, RegionId};
use crate::memory::{HeapMemory, SideTable};

pub const CARD_SHIFT: u8 = 9;
pub const CARD_SIZE: Bytes = Bytes(1 << CARD_SHIFT);
/// Clean is zero, as untouched memory is.
const CLEAN: u8 = 0;
/// Written to since it was last scanned.
pub const DIRTY: u8 = 1;
/// Scanned already, and needed by the next pause. Refinement leaves it alone.
const KEPT: u8 = 2;

/// The cards are swept eight at a time.
const GROUP_SIZE: Bytes = Bytes(8 * CARD_SIZE.0);

/// A card's address, shifted right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Card(u32);

impl Card {
    #[inline]
    pub fn of(address: Address) -> Self {
        Self((address.0 >> CARD_SHIFT) as u32)
    }

    pub fn range(self) -> Range {
        Range::new(Address((self.0 as usize) << CARD_SHIFT), CARD_SIZE)
    }
}

/// It starts at address zero. The barrier dirties young regions' cards too, which mean nothing.
pub struct CardTable(SideTable<AtomicU64>);

impl CardTable {
    pub fn new(heap: &mut HeapMemory) -> io::Result<Self> {
        heap.side_table(GROUP_SIZE).map(Self)
    }

    /// For [`ThreadBlock::card_table`](bromo_layout::ThreadBlock::card_table).
    pub fn base(&self) -> Address {
        self.0.start()
    }

    #[inline]
    fn cards(&self) -> &[AtomicU8] {
        // SAFETY: the same memory, as bytes. While threads mark cards, groups are only read, and only as a hint.
        unsafe { std::slice::from_raw_parts(self.base().as_ptr(), size_of_val(&*self.0)) }
    }

    /// Makes the next pause scan the card. It may overwrite a dirty mark, which asks for no more than that.
    #[inline]
    pub fn keep(&self, card: Card) {
        self.cards()[card.0 as usize].store(KEPT, Relaxed);
    }

    /// Dirties every card that `range` touches. A range outside the heap has none.
    #[inline]
    pub fn mark_range(&self, range: Range) {
        if range.start < address_space::heap().start {
            return;
        }
        let cards = self.cards().get(range.start.0 >> CARD_SHIFT..range.end.0.div_ceil(CARD_SIZE.0));
        // The caller's stores must come before these loads.
        compiler_fence(SeqCst);
        let unmarked = cards.unwrap_or_default().iter().filter(|card| card.load(Relaxed) != DIRTY);
        unmarked.for_each(|card| card.store(DIRTY, Release));
    }

    pub fn is_clean(&self, card: Card) -> bool {
        self.cards()[card.0 as usize].load(Relaxed) == CLEAN
    }

    /// Visits the region's groups that are not all clean, each with its first card. Most are, so it tests a cache line
    /// of them at once.
    #[inline]
    fn for_each_marked_group(&self, region: RegionId, mut visit: impl FnMut(u32, &AtomicU64)) {
        let start = region.range().start;
        let (lines, _) = self.0[start.0 / GROUP_SIZE.0..][..REGION_SIZE.0 / GROUP_SIZE.0].as_chunks::<8>();
        for (first, line) in (Card::of(start).0..).step_by(64).zip(lines) {
            if line.iter().fold(0, |cards, group| cards | group.load(Relaxed)) != 0 {
                let groups = (first..).step_by(8).zip(line);
                groups.filter(|(_, group)| group.load(Relaxed) != 0).for_each(|(first, group)| visit(first, group));
            }
        }
    }

    /// Reads before it writes, so that a clean page of the table stays untouched.
    pub fn clear(&self, region: RegionId) {
        self.for_each_marked_group(region, |_, group| group.store(0, Relaxed));
    }

    /// In a pause: cleans the region's cards, and lists those that were not clean.
    pub fn take_marked(&self, region: RegionId, taken: &mut Vec<Card>) {
        self.for_each_marked_group(region, |first, group| {
            let mut rest = group.load(Relaxed);
            group.store(0, Relaxed);
            while rest != 0 {
                let index = rest.trailing_zeros() / 8;
                taken.push(Card(first + index));
                rest &= !(0xff << (8 * index));
            }
        });
    }

    /// While threads run: cleans the region's dirty cards, and lists them. A fence must come before their scan.
    pub fn take_dirty(&self, region: RegionId, taken: &mut Vec<Card>) {
        self.for_each_marked_group(region, |first, _| {
            for index in first..first + 8 {
                let card = &self.cards()[index as usize];
                if card.load(Relaxed) == DIRTY {
                    card.swap(CLEAN, SeqCst);
                    taken.push(Card(index));
                }
            }
        });
    }
}
