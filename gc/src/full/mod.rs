//! The full collection: marks the whole heap, then slides what is live towards its start. It needs no free region.

mod compaction;
mod marking;
mod marks;

use bromo_layout::{ObjectRef, Strength};
use bromo_runtime::StoppedWorld;

pub use marks::Marks;

use crate::heap::{CardTable, Heap};
use crate::references::{self, Discovered, SoftPolicy, Trace};
use compaction::Compaction;
use marking::Marking;

pub struct Outcome {
    /// The references to enqueue.
    pub pending: Vec<ObjectRef>,
    pub has_kept_soft: bool,
}

/// Afterwards every object is old, and the cells of dead classes are cleared. `marks` is empty before and after.
pub fn collect(
    heap: &mut Heap,
    cards: &CardTable,
    marks: &mut Marks,
    world: &dyn StoppedWorld,
    policy: SoftPolicy,
) -> Outcome {
    let mut marking = Marking::new(marks, Discovered::new(world.reference_layout(), policy));
    world.for_each_root(Strength::Strong, &mut |root| marking.keep_root(root));
    let pending = references::settle(&mut marking);
    references::sweep_roots(&mut marking, world, Strength::Weak);
    references::sweep_roots(&mut marking, world, Strength::Unloadable);
    let has_kept_soft = marking.discovered().has_kept_soft;

    heap.regions.in_use().for_each(|(id, _)| cards.clear(id));
    let compaction = Compaction::plan(heap, marks, world.reference_layout());
    for strength in [Strength::Strong, Strength::Unloadable, Strength::Weak] {
        world.for_each_root(strength, &mut |root| compaction.adjust(root));
    }
    let pending = pending.into_iter().map(|reference| compaction.new_place(reference)).collect();
    compaction.carry_out(heap);
    marks.reset();
    Outcome { pending, has_kept_soft }
}
