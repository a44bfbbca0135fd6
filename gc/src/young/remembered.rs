//! The old generation's references into the young one, as the dirty cards tell them.

use bromo_layout::address_space::Range;
use bromo_layout::{ClassKind, ObjectRef, Slot};
use bromo_runtime::ReferenceLayout;

use crate::heap::{CardTable, Heap, Role};
use crate::references::referent_of;

/// Adjacent dirty cards of one region, as far as they lie below its top.
#[derive(Clone, Copy)]
pub struct DirtyRun {
    pub range: Range,
    /// The object that covers the run, in a humongous region.
    pub humongous: Option<ObjectRef>,
}

/// Cleans the cards of the old generation.
pub fn take_dirty_runs(heap: &Heap, cards: &CardTable) -> Vec<DirtyRun> {
    let mut runs = Vec::new();
    for (id, region) in heap.regions.in_use() {
        let humongous = match region.role {
            Role::Old => None,
            Role::Humongous(object) if object.class().kind != ClassKind::PrimitiveArray => Some(object),
            _ => continue,
        };
        for Range { start, end } in cards.take_dirty(id).into_iter().filter(|run| run.start < region.top) {
            runs.push(DirtyRun { range: Range { start, end: end.min(region.top) }, humongous });
        }
    }
    runs
}

/// Visits at least the object's slots in `range`. An old `Reference` may itself be dead, so its referent is among them.
#[inline]
pub fn for_each_slot_in(
    object: ObjectRef,
    range: Range,
    layout: &ReferenceLayout,
    mut visit: impl FnMut(&'static Slot),
) {
    if object.class().kind != ClassKind::ObjectArray {
        object.for_each_slot(&mut visit);
        return referent_of(object, layout).into_iter().for_each(visit);
    }
    let elements = object.packed_slots();
    let index_of = |bound: usize| {
        let offset = bound.saturating_sub(elements.as_ptr().addr());
        (offset / size_of::<Slot>()).min(elements.len())
    };
    elements[index_of(range.start.0)..index_of(range.end.0)].iter().for_each(visit);
}
