//! The cycle that collects the old generation: concurrent marking, a remark pause, scrubbing, and mixed pauses.
//!
//! Marking keeps what was reachable at its start (Yuasa's snapshot), and all that becomes old after it. It starts at
//! the end of a young pause, so the only young objects are the survivors, which count as roots.

mod barrier;
mod candidates;
mod scrubbing;

use bromo_layout::address_space::Range;
use bromo_layout::{Bytes, ObjectRef, Strength};
use bromo_runtime::{ReferenceLayout, StoppedWorld};

pub use barrier::SnapshotBarrier;
pub use candidates::Candidates;
pub use scrubbing::Scrubbing;

use crate::heap::{Heap, OldRegion, Role, Snapshot, scan_strongly, young_objects};
use crate::marking::{Liveness, Marker, Marking};
use crate::parallel::{Gang, Interrupt, NEVER};
use crate::references::{self, Discovered, SoftPolicy, Trace};

#[derive(Default)]
pub enum Phase {
    #[default]
    Idle,
    Marking(Box<ConcurrentMarking>),
    Scrubbing(Scrubbing),
    Mixed(Candidates),
}

pub struct ConcurrentMarking {
    marking: Marking,
    layout: ReferenceLayout,
    /// The survivor regions that have yet to be scanned.
    root_regions: Vec<Range>,
    /// What the snapshot holds.
    pub examined: Bytes,
}

pub struct Remarked {
    /// The references to enqueue.
    pub pending: Vec<ObjectRef>,
    pub live: Bytes,
}

impl ConcurrentMarking {
    /// Eden is empty.
    pub fn start(heap: &Heap, barrier: &SnapshotBarrier, world: &dyn StoppedWorld, policy: SoftPolicy) -> Self {
        let (layout, space) = (world.reference_layout(), heap.space.lock());
        let regions = &space.regions;
        OldRegion::all(regions).for_each(|region| heap.snapshot.include(region.id, region.top));
        let survivors = regions.with_role(|role| role == Role::Survivor);
        let started = Self {
            marking: Marking::new(Discovered::new(layout, policy)),
            layout,
            root_regions: survivors.into_iter().map(|id| regions.used_part(id)).collect(),
            examined: regions.used(|role| !role.is_young()),
        };
        barrier.switch(world, true);
        // Marking them would take a page fault for each part of the bitmap.
        let mut roots = Vec::new();
        world.for_each_root(Strength::Strong, &mut |root| {
            roots.extend(root.load().filter(|&it| heap.snapshot.covers(it)))
        });
        barrier.hand_over(roots);
        started
    }

    fn marker<'a>(&'a self, heap: &'a Heap) -> Marker<'a, Snapshot> {
        self.marking.alone(&heap.snapshot)
    }

    fn mark_roots(&self, heap: &Heap, world: &dyn StoppedWorld) {
        let mut marker = self.marker(heap);
        world.for_each_root(Strength::Strong, &mut |root| marker.keep_root(root));
    }

    /// Must get to the end before the survivors move. Tells whether it did.
    pub fn scan_root_regions(&mut self, heap: &Heap, interrupt: Interrupt<'_>) -> bool {
        while let Some(used) = self.root_regions.pop() {
            let mut marker = self.marker(heap);
            for (object, _) in young_objects(used) {
                marker.follow_class(object);
                scan_strongly(object, &self.layout, |field| marker.follow(field));
            }
            if interrupt() {
                break;
            }
        }
        self.root_regions.is_empty()
    }

    /// Tells whether nothing is left to mark, but for what threads still hold in their buffers.
    pub fn advance(
        &mut self,
        heap: &Heap,
        barrier: &SnapshotBarrier,
        gang: &mut Gang,
        workers: usize,
        interrupt: Interrupt<'_>,
    ) -> bool {
        if !self.scan_root_regions(heap, interrupt) {
            return false;
        }
        loop {
            let logged = barrier.take();
            let (is_last_round, mut marker) = (logged.is_empty(), self.marker(heap));
            for object in logged.into_iter().flatten() {
                marker.reach(object);
            }
            drop(marker);
            if !self.marking.advance(&heap.snapshot, gang, workers, interrupt) {
                return false;
            } else if is_last_round {
                return true;
            }
        }
    }

    /// Finishes marking, settles references and frees dead humongous objects. If it is interrupted, marking goes on
    /// concurrently.
    pub fn remark(
        &mut self,
        heap: &Heap,
        barrier: &SnapshotBarrier,
        world: &dyn StoppedWorld,
        gang: &mut Gang,
        workers: usize,
        interrupt: Interrupt<'_>,
    ) -> Option<Remarked> {
        world.for_each_thread(&mut |thread| barrier.flush(thread, &heap.snapshot));
        // Frames and compilations may have come to use classes through no reference in the heap.
        self.mark_roots(heap, world);
        self.scan_root_regions(heap, NEVER);
        if !self.advance(heap, barrier, gang, workers, interrupt) {
            return None;
        }
        barrier.switch(world, false);

        let mut marker = self.marker(heap);
        let pending = references::settle(&mut marker);
        references::sweep_roots(&mut marker, world, Strength::Weak);
        references::sweep_roots(&mut marker, world, Strength::Unloadable);
        heap.snapshot.complete();

        let space = &mut *heap.space.lock();
        for object in space.regions.humongous().collect::<Vec<_>>() {
            if !heap.snapshot.is_live(object) {
                heap.free_humongous(space, object);
            }
        }
        let live = Bytes(space.regions.in_use().map(|(id, _)| heap.snapshot.marked_size(id).0).sum());
        Some(Remarked { pending, live })
    }
}
