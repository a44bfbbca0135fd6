//! The young collection: evacuates eden and the survivor regions, starting from the roots and the dirty cards.

mod destinations;
mod evacuation;
mod remembered;

use std::sync::atomic::Ordering::Relaxed;

use bromo_layout::{Bytes, ClassKind, Header, ObjectRef, Strength};
use bromo_runtime::StoppedWorld;

pub use destinations::Tenuring;

use crate::heap::{CardTable, Heap, RegionId, RegionMap, Role};
use crate::references::{self, Discovered, SoftPolicy, Trace};
use destinations::Destinations;
use evacuation::{Evacuation, Fate};

pub struct Outcome {
    /// The references to enqueue.
    pub pending: Vec<ObjectRef>,
    pub survived: Bytes,
    /// Whether some object found no room, and stayed where it was.
    pub has_failed: bool,
}

/// Threads have given up their buffers.
pub fn collect(heap: &mut Heap, cards: &CardTable, world: &dyn StoppedWorld, tenuring: &mut Tenuring) -> Outcome {
    let collection_set = heap.regions.with_role(Role::is_young);
    let candidates = reclaim_candidates(heap);
    let mut fates = RegionMap::new(Fate::Stays);
    for &id in &collection_set {
        fates.set(id, if heap.regions[id].pins == 0 { Fate::Evacuated } else { Fate::Pinned });
    }
    for id in candidates.iter().map(|array| RegionId::of(array.address())) {
        fates.set(id, if heap.regions[id].pins == 0 { Fate::Unreached } else { Fate::Reached });
    }

    // The cards are all cleaned first, since evacuation dirties some anew.
    let dirty = remembered::take_dirty_runs(heap, cards);
    let discovered = Discovered::new(world.reference_layout(), SoftPolicy::KeepAll);
    let mut evacuation = Evacuation::new(Destinations::new(heap, cards, *tenuring), fates, discovered);
    for strength in [Strength::Strong, Strength::Unloadable] {
        world.for_each_root(strength, &mut |root| evacuation.keep_root(root));
    }
    dirty.into_iter().for_each(|run| evacuation.scan_dirty_run(run));
    let pending = references::settle(&mut evacuation);
    references::sweep_roots(&mut evacuation, world, Strength::Weak);

    let Evacuation { destinations, fates, retained, .. } = evacuation;
    let (survived, next_tenuring) = destinations.finish();
    *tenuring = next_tenuring;
    for array in candidates {
        match fates.at(array.address()) {
            Fate::Unreached => heap.regions.free_humongous(array),
            fate => heap.regions[RegionId::of(array.address())].is_remembered = fate == Fate::Reached,
        }
    }
    let has_failed = retained.iter().any(|object| fates.at(object.address()) == Fate::Evacuated);
    free_or_promote(heap, &collection_set, retained);
    Outcome { pending, survived, has_failed }
}

/// The humongous objects that are dead unless this collection reaches them. Having no references of their own,
/// arrays of primitives can go without a trace of the old generation.
fn reclaim_candidates(heap: &Heap) -> Vec<ObjectRef> {
    let is_candidate = |array: &ObjectRef| {
        heap.regions[RegionId::of(array.address())].is_remembered && array.class().kind == ClassKind::PrimitiveArray
    };
    heap.regions.humongous().filter(is_candidate).collect()
}

/// A region in which objects were retained becomes old.
fn free_or_promote(heap: &mut Heap, collection_set: &[RegionId], mut retained: Vec<ObjectRef>) {
    retained.sort_unstable();
    for object in &retained {
        object.header_word().store(object.header().0 & !u64::from(Header::SELF_FORWARDED), Relaxed);
    }
    let mut rest = &retained[..];
    for &id in collection_set {
        let (live, later) = rest.split_at(rest.partition_point(|object| object.address() < id.range().end));
        rest = later;
        if live.is_empty() && heap.regions[id].pins == 0 {
            heap.regions.free(id);
        } else {
            heap.keep_in_place(id, live.iter().copied());
        }
    }
}
