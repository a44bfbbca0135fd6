//! The view that a collector has during a pause.

use std::time::Instant;

use bromo_layout::{FieldOffset, ObjectRef, Slot, Strength, ThreadBlock};

/// Where the fields of `java.lang.ref.Reference` and its subclasses lie.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReferenceLayout {
    pub referent: FieldOffset,
    /// A `FinalReference` whose `next` is set has been enqueued, and its referent is an ordinary strong reference.
    pub next: FieldOffset,
    /// `SoftReference.timestamp`, a long: the value of `soft_clock` when it was last used.
    pub timestamp: FieldOffset,
    /// In milliseconds.
    pub soft_clock: i64,
}

/// The VM as a collector sees it, while every Java thread is stopped.
///
/// # Safety
/// No thread runs Java code while it exists, and the roots that it visits are all that there are. A visit of the young
/// roots leaves out none that has changed.
pub unsafe trait StoppedWorld {
    fn for_each_thread(&self, visit: &mut dyn FnMut(&ThreadBlock));

    /// Visits each root of one strength, once. A root may be null. Threads hold only strong roots.
    ///
    /// A weak root is cleared when its object is found dead, after finalizable objects are revived. So is an
    /// `Unloadable` one in a collection that unloads classes; in any other, it is strong.
    fn for_each_root(&self, strength: Strength, visit: &mut dyn FnMut(&Slot));

    /// Visits the roots that a collection of young objects needs: those that may have changed since the last such
    /// visit, and those for which `visit` returned true then. It may visit others too, and visits all if asked to.
    ///
    /// Such a collection unloads no classes, so it takes the `Unloadable` roots for strong.
    fn for_each_young_root(&self, strength: Strength, _wants_all: bool, visit: &mut dyn FnMut(&Slot) -> bool) {
        self.for_each_root(strength, &mut |root| _ = visit(root));
    }

    /// When the threads were asked to stop, which is when the program began to wait.
    fn requested(&self) -> Instant {
        Instant::now()
    }

    fn reference_layout(&self) -> ReferenceLayout;

    /// Hands over the references that this collection cleared, or for final ones found ready, at their new addresses.
    /// The heap must be in order again: the runtime stores into them, and calls [`after_store`](crate::Collector::after_store).
    fn enqueue_references(&self, references: &[ObjectRef]);

    /// Unloads the classes whose mirror cells were cleared. No instance of one, even a dead one, may be looked at again.
    fn unload_classes(&self);
}
