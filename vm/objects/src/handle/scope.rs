//! The right to touch the heap, and the collector's barriers that go with it.

use std::cell::Cell as Mutable;

use bromo_layout::{Cell, ClassId, LoaderId, ObjectRef, OutOfMetadata, Slot, Strength, ThreadBlock};
use bromo_runtime::{Collector, PreBarrier};

use super::Handle;
use crate::local_handles::LocalHandles;

/// Says that the thread has an exception pending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thrown;

pub type JavaResult<T> = Result<T, Thrown>;

/// What a thread needs to touch the heap.
pub struct Mutator {
    pub handles: LocalHandles,
    pub(crate) collector: &'static dyn Collector,
    has_snapshot_barrier: bool,
    block: *const ThreadBlock,
    hash_state: Mutable<u64>,
}

impl Mutator {
    /// # Safety
    /// By the time that the result is used, `block` is its thread's and is attached to `collector`, which visits the
    /// local handles.
    pub unsafe fn new(collector: &'static dyn Collector, block: *const ThreadBlock) -> Self {
        let has_snapshot_barrier = collector.fast_paths().before_store == PreBarrier::Snapshot;
        Self { handles: LocalHandles::new(), collector, has_snapshot_barrier, block, hash_state: Mutable::new(1) }
    }

    /// Chooses the series of identity hashes. `number` tells this thread from the others.
    pub fn seed_hashes(&self, number: u64) {
        self.hash_state.set(number.max(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    }

    /// Marsaglia's xorshift.
    pub(super) fn next_hash(&self) -> u32 {
        let mut state = self.hash_state.get();
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        self.hash_state.set(state);
        (state >> 33) as u32
    }

    #[inline]
    fn block(&self) -> &ThreadBlock {
        // SAFETY: the contract of `new`.
        unsafe { &*self.block }
    }
}

/// A running thread, with the scope `'s` that its new handles belong to. The engine's `Thread` is one.
///
/// # Safety
/// While it is borrowed, the thread is running and reaches no safepoint. The local handles that it makes are not dropped
/// while `'s` lasts. `find_class` gives only a class that the loader has defined or returned.
pub unsafe trait HandleScope<'s> {
    /// The calling thread's.
    fn mutator(&self) -> &Mutator;

    /// The class that `loader` has for `name`, if it has been asked for one.
    fn find_class(&self, loader: LoaderId, name: &[u8]) -> Option<ClassId>;

    /// Turns a lack of room for metadata into an `OutOfMemoryError`.
    fn metadata<T>(&mut self, result: Result<T, OutOfMetadata>) -> JavaResult<T>;

    /// A local handle to a bare reference.
    #[inline]
    fn local(&self, object: ObjectRef) -> Handle<'s> {
        // SAFETY: the slot lies below the top of the local handles, which are roots, and stays there for `'s`.
        unsafe { Handle::of_root(self.mutator().handles.push(object)) }
    }

    /// A handle in this scope to the same object.
    #[inline]
    fn new_handle(&self, object: Handle) -> Handle<'s>
    where
        Self: Sized,
    {
        self.local(object.object(self))
    }

    /// A local handle to what a root, field or element holds now.
    #[inline]
    fn load(&self, slot: &Slot) -> Option<Handle<'s>> {
        slot.load().map(|object| self.local(object))
    }

    /// As [`load`](Self::load), for a slot that does not keep its object alive.
    #[inline]
    fn load_weak(&self, slot: &Slot) -> Option<Handle<'s>> {
        self.keep_alive(slot.load());
        self.load(slot)
    }

    /// What a cell of any strength holds now. One that has been freed gives null or some other object.
    #[inline]
    fn load_cell(&self, cell: Cell) -> Option<Handle<'s>> {
        // SAFETY: the reference goes straight into a handle.
        self.load_weak(unsafe { cell.slot() })
    }

    /// A new cell that holds `object`.
    fn new_cell(&self, object: Option<Handle>, strength: Strength) -> Result<Cell, OutOfMetadata>
    where
        Self: Sized,
    {
        Cell::new(object.map(|object| object.object(self)), strength)
    }

    /// The snapshot barrier.
    #[inline]
    fn keep_alive(&self, object: Option<ObjectRef>) {
        let mutator = self.mutator();
        if let Some(object) = object.filter(|_| mutator.has_snapshot_barrier && mutator.block().is_marking.get() != 0) {
            mutator.collector.keep_alive(mutator.block(), object);
        }
    }

    /// Stores into a field or element, with the collector's barriers.
    ///
    /// # Safety
    /// `slot` lies in the heap, and `value` has the type that is declared for it.
    #[inline]
    unsafe fn store(&self, slot: &Slot, value: Option<ObjectRef>) {
        self.keep_alive(slot.load());
        slot.store(value);
        self.mutator().collector.after_store(std::slice::from_ref(slot));
    }
}
