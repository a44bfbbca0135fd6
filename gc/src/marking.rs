//! The trace that marks objects where they lie, for concurrent cycles and for full collections.

use bromo_arch::prefetch;
use bromo_layout::{ObjectRef, Slot};
use parking_lot::Mutex;

use crate::parallel::{Gang, Interrupt, NEVER, Pool, Sharing, WorkStack};
use crate::references::{Discovered, Trace, referent_of};

/// How many objects are being fetched while another is scanned.
const PREFETCH_DISTANCE: usize = 8;
/// An array is scanned so many elements at a time, so that its scan can be shared and interrupted.
const SLICE: usize = 512;
const TASKS_BETWEEN_POLLS: usize = 128;

/// Where a trace keeps its marks.
pub trait Liveness: Sync {
    /// Whether the trace judges this object at all. Any other counts as live, and is not scanned.
    fn covers(&self, object: ObjectRef) -> bool;

    fn is_marked(&self, object: ObjectRef) -> bool;

    /// Marks the object without touching it, and tells whether that is news.
    fn mark(&self, object: ObjectRef, sharing: Sharing) -> bool;

    /// Adds the size of a marked object, once.
    fn measure(&self, object: ObjectRef, sharing: Sharing);

    #[inline(always)]
    fn is_live(&self, object: ObjectRef) -> bool {
        !self.covers(object) || self.is_marked(object)
    }
}

/// A marked object, which has been scanned up to this one of its elements.
#[derive(Clone, Copy)]
struct Task {
    object: ObjectRef,
    from: u32,
}

/// A trace in progress. It can be put down and taken up again.
pub struct Marking {
    pool: Pool<Task>,
    discovered: Mutex<Discovered>,
}

impl Marking {
    pub fn new(discovered: Discovered) -> Self {
        Self { pool: Pool::default(), discovered: Mutex::new(discovered) }
    }

    /// A worker that has the trace to itself, with all references that were discovered so far.
    pub fn alone<'a, L: Liveness>(&'a self, marks: &'a L) -> Marker<'a, L> {
        let mut marker = self.marker(marks, Sharing::Alone);
        std::mem::swap(&mut marker.discovered, &mut self.discovered.lock());
        marker
    }

    fn marker<'a, L: Liveness>(&'a self, marks: &'a L, sharing: Sharing) -> Marker<'a, L> {
        let discovered = self.discovered.lock().fork();
        Marker { marking: self, marks, sharing, work: WorkStack::new(&self.pool), discovered }
    }

    /// Marks what the objects marked so far lead to. Tells whether it got to the end.
    pub fn advance(&self, marks: &impl Liveness, gang: &mut Gang, workers: usize, interrupt: Interrupt<'_>) -> bool {
        if !self.pool.is_empty() {
            gang.run_all(workers, &|| self.marker(marks, Sharing::among(workers)).drain(interrupt));
        }
        self.pool.is_empty()
    }
}

/// One worker. What it has not finished when it is dropped goes back to the [`Marking`].
pub struct Marker<'a, L: Liveness> {
    marking: &'a Marking,
    marks: &'a L,
    sharing: Sharing,
    work: WorkStack<'a, Task>,
    discovered: Discovered,
}

impl<L: Liveness> Marker<'_, L> {
    #[inline(always)]
    pub fn reach(&mut self, object: ObjectRef) {
        if self.marks.covers(object) && self.marks.mark(object, self.sharing) {
            self.work.push(Task { object, from: 0 });
        }
    }

    #[inline(always)]
    pub fn follow(&mut self, slot: &Slot) {
        if let Some(object) = slot.load() {
            self.reach(object);
        }
    }

    /// An instance keeps its class loaded.
    #[inline(always)]
    pub fn follow_class(&mut self, object: ObjectRef) {
        let class = object.class();
        if class.is_unloadable {
            // SAFETY: marking threads give way to each pause, and the slot is only read.
            self.follow(unsafe { class.mirror.slot() });
        }
    }

    #[inline(always)]
    fn scan(&mut self, Task { object, from }: Task) {
        // A young pause may have freed a humongous array since it was marked.
        if !self.marks.covers(object) {
            return;
        }
        let mut elements = &object.packed_slots()[from as usize..];
        if elements.len() > SLICE {
            self.work.push(Task { object, from: from + SLICE as u32 });
            elements = &elements[..SLICE];
        }
        for element in elements {
            self.follow(element);
        }
        if from == 0 {
            self.marks.measure(object, self.sharing);
            self.scan_fields(object);
        }
    }

    #[inline(always)]
    fn scan_fields(&mut self, object: ObjectRef) {
        let class = object.class();
        for &offset in class.reference_offsets.items() {
            // SAFETY: the class lists the offsets of its reference fields.
            self.follow(unsafe { object.field(offset) });
        }
        self.follow_class(object);
        if let Some(kind) = class.reference_kind
            && let Some(target) = referent_of(object, self.discovered.layout()).and_then(Slot::load)
            && !self.marks.is_live(target)
            && let Some(referent) = self.discovered.discover(object, kind)
        {
            self.follow(referent);
        }
    }

    /// Tasks wait in a short queue between the stack and their scan, so that their cache misses overlap.
    fn drain(&mut self, interrupt: Interrupt<'_>) {
        let mut queue = [None; PREFETCH_DISTANCE];
        loop {
            for turn in 0..TASKS_BETWEEN_POLLS {
                let next = self.work.pop().inspect(|task| prefetch(task.object.address()));
                if let Some(task) = std::mem::replace(&mut queue[turn % PREFETCH_DISTANCE], next) {
                    self.scan(task);
                }
            }
            let is_idle = self.work.is_empty() && queue.iter().all(Option::is_none);
            if is_idle && !self.work.steal(interrupt) || !is_idle && interrupt() {
                for task in queue.into_iter().flatten() {
                    self.work.push(task);
                }
                return;
            }
        }
    }
}

impl<L: Liveness> Drop for Marker<'_, L> {
    fn drop(&mut self) {
        let empty = self.discovered.fork();
        self.marking.discovered.lock().absorb(std::mem::replace(&mut self.discovered, empty));
    }
}

impl<L: Liveness> Trace for Marker<'_, L> {
    fn is_live(&self, object: ObjectRef) -> bool {
        self.marks.is_live(object)
    }

    fn keep_field(&mut self, field: &'static Slot) {
        self.follow(field);
    }

    fn keep_root(&mut self, root: &Slot) {
        self.follow(root);
    }

    fn complete(&mut self) {
        self.drain(NEVER);
    }

    fn discovered(&mut self) -> &mut Discovered {
        &mut self.discovered
    }
}
