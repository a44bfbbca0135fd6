//! The trace of a young collection, which copies each object as it reaches it.
//!
//! It goes depth first, so that an object's copy tends to lie near its parent's.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;

use bromo_layout::{Header, ObjectRef, Slot};

use super::destinations::{Copied, Destinations};
use super::remembered::{DirtyRun, for_each_slot_in};
use crate::heap::{RegionId, RegionMap};
use crate::memory::scan_slots;
use crate::references::{Discovered, Trace};
use crate::x64::prefetch;

/// With more references than this, keeping their cards dirty costs more than an early death of the array could save.
const POPULAR: u32 = 64;

/// What this collection does with the objects of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Old, or outside the heap.
    Stays,
    Evacuated,
    /// Young, but its live objects are retained.
    Pinned,
    /// Receives survivors.
    Survives,
    /// A humongous array that is freed unless it is reached.
    Unreached,
    Reached,
}

pub struct Evacuation<'a> {
    pub destinations: Destinations<'a>,
    pub fates: RegionMap<Fate>,
    /// The young objects that were reached but not copied. Their headers say so.
    pub retained: Vec<ObjectRef>,
    /// Fields whose objects have yet to be reached.
    work: Vec<&'static Slot>,
    discovered: Discovered,
    humongous_references: HashMap<ObjectRef, u32>,
}

impl<'a> Evacuation<'a> {
    pub fn new(destinations: Destinations<'a>, fates: RegionMap<Fate>, discovered: Discovered) -> Self {
        let (retained, work, humongous_references) = Default::default();
        Self { destinations, fates, retained, work, discovered, humongous_references }
    }

    pub fn scan_dirty_run(&mut self, DirtyRun { range, humongous }: DirtyRun) {
        let layout = *self.discovered.layout();
        match humongous {
            Some(object) => for_each_slot_in(object, range, &layout, |field| self.push(field)),
            None => self.destinations.objects_in(range).for_each(|object| {
                for_each_slot_in(object, range, &layout, |field| self.push(field));
            }),
        }
        self.complete();
    }

    #[inline(always)]
    fn push(&mut self, field: &'static Slot) {
        if let Some(object) = field.load()
            && self.fates.at(object.address()) != Fate::Stays
        {
            prefetch(object.address());
            self.work.push(field);
        }
    }

    /// Reaches the object in `slot`, and tells whether the next young collection will need to find the slot.
    #[inline(always)]
    fn update(&mut self, slot: &Slot) -> bool {
        let Some(object) = slot.load() else { return false };
        let fate = self.fates.at(object.address());
        if matches!(fate, Fate::Evacuated | Fate::Pinned) {
            let copy = self.forward(object, fate);
            slot.store(Some(copy));
            return self.fates.at(copy.address()) == Fate::Survives;
        }
        match fate {
            Fate::Unreached | Fate::Reached => self.reach_humongous(object),
            _ => fate == Fate::Survives,
        }
    }

    #[inline(always)]
    fn forward(&mut self, object: ObjectRef, fate: Fate) -> ObjectRef {
        let header = object.header();
        if header.has(Header::FORWARDED | Header::SELF_FORWARDED) {
            // SAFETY: only this collection can have set the flag.
            return unsafe { header.forwardee() }.unwrap_or(object);
        }
        let copied = if fate == Fate::Pinned { None } else { self.destinations.copy(object, header.age()) };
        let copy = match copied {
            Some(Copied::Survivor(copy)) => {
                copy.header_word().store(header.with_age(header.age() + 1).0, Relaxed);
                if self.fates.at(copy.address()) != Fate::Survives {
                    self.fates.set(RegionId::of(copy.address()), Fate::Survives);
                }
                copy
            }
            Some(Copied::Promoted(copy)) => copy,
            None => return self.retain(object),
        };
        object.header_word().store(header.forwarded_to(copy).0, Relaxed);
        self.scan(copy);
        copy
    }

    #[cold]
    fn retain(&mut self, object: ObjectRef) -> ObjectRef {
        object.header_word().store(object.header().0 | u64::from(Header::SELF_FORWARDED), Relaxed);
        self.retained.push(object);
        self.scan(object);
        object
    }

    #[inline(always)]
    fn scan(&mut self, object: ObjectRef) {
        scan_slots(object, |field| self.push(field));
        if let Some(kind) = object.class().reference_kind
            && let Some(referent) = self.discovered.discover(object, kind)
        {
            self.push(referent);
        }
    }

    #[cold]
    fn reach_humongous(&mut self, array: ObjectRef) -> bool {
        let references = self.humongous_references.entry(array).or_default();
        *references += 1;
        let fate = if *references > POPULAR { Fate::Stays } else { Fate::Reached };
        self.fates.set(RegionId::of(array.address()), fate);
        fate == Fate::Reached
    }
}

impl Trace for Evacuation<'_> {
    fn is_live(&self, object: ObjectRef) -> bool {
        match self.fates.at(object.address()) {
            Fate::Evacuated | Fate::Pinned => object.header().has(Header::FORWARDED | Header::SELF_FORWARDED),
            Fate::Unreached => false,
            Fate::Stays | Fate::Survives | Fate::Reached => true,
        }
    }

    #[inline(always)]
    fn keep_field(&mut self, field: &'static Slot) {
        if self.update(field) && self.fates.at(field.address()) != Fate::Survives {
            self.destinations.cards.mark(field.address());
        }
    }

    fn keep_root(&mut self, root: &Slot) {
        self.update(root);
    }

    fn complete(&mut self) {
        while let Some(field) = self.work.pop() {
            self.keep_field(field);
        }
    }

    fn discovered(&mut self) -> &mut Discovered {
        &mut self.discovered
    }
}
