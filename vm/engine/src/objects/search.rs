//! Searching the heap, for diagnosis. It works with any collector, since it only follows references.

use bromo_layout::{ObjectRef, Slot, Strength};
use bromo_runtime::StoppedWorld;

use crate::collection::in_stopped_world;
use crate::{Handle, Set, Thread};

fn for_each_reachable(world: &dyn StoppedWorld, mut visit: impl FnMut(ObjectRef)) {
    let (mut seen, mut pending) = (Set::default(), Vec::new());
    for strength in [Strength::Strong, Strength::Unloadable] {
        world.for_each_root(strength, &mut |root| pending.extend(root.load().filter(|root| seen.insert(root.bits()))));
    }
    while let Some(object) = pending.pop() {
        visit(object);
        object.for_each_slot(|slot| pending.extend(slot.load().filter(|next| seen.insert(next.bits()))));
    }
}

impl Thread {
    /// The strongly reachable objects that `is_wanted` accepts. The world is stopped for the whole search.
    pub fn find_objects(&mut self, is_wanted: impl Fn(&Self, Handle) -> bool) -> Vec<Handle> {
        self.stop_the_world(|thread, threads| {
            let (candidate, mut found) = (Slot::default(), Vec::new());
            in_stopped_world(thread, threads, |world| {
                for_each_reachable(world, |object| {
                    candidate.store(Some(object));
                    // SAFETY: nothing moves during the search, so any slot serves as a root.
                    found.extend(is_wanted(thread, unsafe { Handle::of_root(&candidate) }).then_some(object));
                });
            });
            found.into_iter().map(|object| thread.local(object)).collect()
        })
    }
}
