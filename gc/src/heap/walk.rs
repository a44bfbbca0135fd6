//! Finding the objects and slots in a part of the heap.

use std::sync::atomic::Ordering::Relaxed;

use bromo_arch::{CACHE_LINE, prefetch};
use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes, ClassKind, ObjectRef, Slot};
use bromo_runtime::ReferenceLayout;

use super::{CARD_SIZE, Card, Heap, RegionId, Regions, Role};
use crate::memory::{WORD, scan_slots};
use crate::references::referent_of;

/// How many cards are being fetched while another is scanned.
const PREFETCH_DISTANCE: usize = 3;

/// An old or humongous region, as it was when it was listed.
#[derive(Clone, Copy)]
pub struct OldRegion {
    pub id: RegionId,
    pub top: Address,
    pub humongous: Option<ObjectRef>,
}

impl OldRegion {
    pub fn all(regions: &Regions) -> impl Iterator<Item = Self> {
        regions.in_use().filter_map(|(id, region)| match region.role {
            Role::Old => Some(Self { id, top: region.top, humongous: None }),
            Role::Humongous(object) => Some(Self { id, top: region.top, humongous: Some(object) }),
            _ => None,
        })
    }

    /// Only for a pause: at other times a humongous object may not have its header yet.
    pub fn may_hold_references(&self) -> bool {
        self.humongous.is_none_or(|object| object.class().kind != ClassKind::PrimitiveArray)
    }
}

/// The objects in the used part of a young region, with their sizes. The unused ends of buffers are zero.
#[inline]
pub fn young_objects(range: Range) -> impl Iterator<Item = (ObjectRef, Bytes)> {
    let mut next = range.start;
    std::iter::from_fn(move || {
        while next < range.end {
            // SAFETY: an object or a zero word starts where the one before it ends.
            let object = unsafe { ObjectRef::at(next) };
            if object.header_word().load(Relaxed) != 0 {
                prefetch(next + Bytes::kib(2));
                let size = object.size();
                next += size;
                return Some((object, size));
            }
            next += WORD;
        }
        None
    })
}

/// Visits every slot of an object, and that of a `Reference`'s referent too.
#[inline(always)]
pub fn scan_strongly(object: ObjectRef, layout: &ReferenceLayout, mut visit: impl FnMut(&'static Slot)) {
    if let Some(referent) = referent_of(object, layout) {
        visit(referent);
    }
    scan_slots(object, visit);
}

/// The same, for the slots that lie in `range`.
#[inline(always)]
fn scan_within(object: ObjectRef, range: Range, layout: &ReferenceLayout, visit: &mut impl FnMut(&'static Slot)) {
    if object.class().kind != ClassKind::ObjectArray {
        return scan_strongly(object, layout, |slot| {
            if range.contains(slot.address()) {
                visit(slot);
            }
        });
    }
    let elements = object.packed_slots();
    let index_of = |bound: Address| {
        let offset = bound.0.saturating_sub(elements.as_ptr().addr());
        (offset / size_of::<Slot>()).min(elements.len())
    };
    for element in &elements[index_of(range.start)..index_of(range.end)] {
        visit(element);
    }
}

impl Heap {
    /// The objects that overlap `range`, which starts a card and lies below the top of an old region. Those that
    /// marking has found dead are left out.
    #[inline(always)]
    pub fn old_objects(&self, range: Range) -> impl Iterator<Item = ObjectRef> {
        let mut next = self.starts.entry(range.start).load().map_or(range.end, ObjectRef::address);
        let unparsable_end = self.snapshot.unparsable_below(range.start).min(range.end);
        std::iter::from_fn(move || {
            loop {
                if next < unparsable_end {
                    next = self.snapshot.next_marked(Range { start: next, end: unparsable_end });
                }
                if next >= range.end {
                    return None;
                }
                // SAFETY: an object or a gap starts where the one before it ends.
                let object = unsafe { ObjectRef::at(next) };
                let header = object.header().0;
                if header as u32 != 0 {
                    next += object.size();
                    return Some(object);
                }
                next += Bytes((header >> 32) as usize);
            }
        })
    }

    /// Visits the slots in `range`, which starts a card of `region`. An old `Reference` may itself be dead, so its
    /// referent is among them.
    #[inline(always)]
    pub fn scan_range(
        &self,
        region: &OldRegion,
        range: Range,
        layout: &ReferenceLayout,
        visit: &mut impl FnMut(&'static Slot),
    ) {
        let range = Range { start: range.start, end: range.end.min(region.top) };
        match region.humongous {
            _ if range.start >= range.end => {}
            Some(object) => scan_within(object, range, layout, visit),
            None => {
                for object in self.old_objects(range) {
                    scan_within(object, range, layout, visit);
                }
            }
        }
    }

    /// The same for some cards of `regions`. Both are in order of address.
    #[inline(always)]
    pub fn scan_cards(
        &self,
        regions: &[OldRegion],
        cards: &[Card],
        layout: &ReferenceLayout,
        mut visit: impl FnMut(&'static Slot),
    ) {
        cards.iter().take(PREFETCH_DISTANCE).for_each(|&card| self.prefetch_card(card));
        let mut regions = regions;
        for (index, card) in cards.iter().enumerate() {
            if let Some(&later) = cards.get(index + PREFETCH_DISTANCE) {
                self.prefetch_card(later);
            }
            while regions[0].id < RegionId::of(card.range().start) {
                regions = &regions[1..];
            }
            self.scan_range(&regions[0], card.range(), layout, &mut visit);
        }
    }

    /// Starts a line early, where the card's first object most often begins.
    #[inline]
    fn prefetch_card(&self, card: Card) {
        let start = card.range().start;
        prefetch(self.starts.entry(start).address());
        for offset in (0..=CARD_SIZE.0).step_by(CACHE_LINE.0) {
            prefetch(start - CACHE_LINE + Bytes(offset));
        }
    }
}
