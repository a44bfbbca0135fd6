//! The full collection: marks the whole heap, then slides what is live together. It needs no free region.

mod compaction;
mod marks;

use bromo_layout::{Bytes, ObjectRef, Strength};
use bromo_runtime::StoppedWorld;

pub use marks::Marks;

use crate::heap::Heap;
use crate::marking::Marking;
use crate::parallel::{Gang, NEVER};
use crate::references::{self, Discovered, SoftPolicy, Trace};
use compaction::Compaction;

pub struct Outcome {
    /// The references to enqueue.
    pub pending: Vec<ObjectRef>,
    pub has_kept_soft: bool,
    /// What was young and alive.
    pub promoted: Bytes,
}

/// Afterwards every object is old, and the cells of dead classes are cleared. `marks` is empty before and after.
pub fn collect(
    heap: &Heap,
    marks: &Marks,
    world: &dyn StoppedWorld,
    policy: SoftPolicy,
    gang: &mut Gang,
    workers: usize,
) -> Outcome {
    let marking = Marking::new(Discovered::new(world.reference_layout(), policy));
    let mut marker = marking.alone(marks);
    world.for_each_root(Strength::Strong, &mut |root| marker.keep_root(root));
    drop(marker);
    marking.advance(marks, gang, workers, NEVER);

    let mut marker = marking.alone(marks);
    let pending = references::settle(&mut marker);
    references::sweep_roots(&mut marker, world, Strength::Weak);
    references::sweep_roots(&mut marker, world, Strength::Unloadable);
    let has_kept_soft = marker.discovered().has_kept_soft;

    let space = &mut *heap.space.lock();
    let compaction = Compaction::plan(heap, &space.regions, marks, world.reference_layout(), workers);
    for strength in [Strength::Strong, Strength::Unloadable, Strength::Weak] {
        world.for_each_root(strength, &mut |root| compaction.adjust(root));
    }
    let pending = pending.into_iter().map(|reference| compaction.new_place(reference)).collect();
    let promoted = compaction.promoted;
    compaction.carry_out(space, gang);
    marks.reset();
    Outcome { pending, has_kept_soft, promoted }
}
