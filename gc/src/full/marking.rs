//! The trace of a full collection.

use bromo_layout::{ObjectRef, Slot};

use super::Marks;
use crate::memory::scan_slots;
use crate::references::{Discovered, Trace};
use crate::x64::prefetch;

/// How many objects are being fetched while another is scanned.
const PREFETCH_DISTANCE: usize = 8;

pub struct Marking<'a> {
    marks: &'a mut Marks,
    /// Objects that are marked, but not yet scanned.
    work: Vec<ObjectRef>,
    discovered: Discovered,
}

impl<'a> Marking<'a> {
    pub fn new(marks: &'a mut Marks, discovered: Discovered) -> Self {
        Self { marks, work: Vec::new(), discovered }
    }

    #[inline(always)]
    fn reach(&mut self, slot: &Slot) {
        if let Some(object) = slot.load()
            && self.marks.mark(object)
        {
            self.work.push(object);
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: ObjectRef) {
        let class = object.class();
        self.marks.measure(object);
        scan_slots(object, |field| self.reach(field));
        if class.is_unloadable {
            self.reach(class.mirror.slot());
        }
        if let Some(kind) = class.reference_kind
            && let Some(referent) = self.discovered.discover(object, kind)
        {
            self.reach(referent);
        }
    }
}

impl Trace for Marking<'_> {
    fn is_live(&self, object: ObjectRef) -> bool {
        self.marks.is_marked(object)
    }

    fn keep_field(&mut self, field: &'static Slot) {
        self.reach(field);
    }

    fn keep_root(&mut self, root: &Slot) {
        self.reach(root);
    }

    /// Takes the work in small batches, so that the cache misses of a batch overlap.
    fn complete(&mut self) {
        while !self.work.is_empty() {
            let batch: [_; PREFETCH_DISTANCE] =
                std::array::from_fn(|_| self.work.pop().inspect(|object| prefetch(object.address())));
            batch.into_iter().map_while(|object| object).for_each(|object| self.scan(object));
        }
    }

    fn discovered(&mut self) -> &mut Discovered {
        &mut self.discovered
    }
}
