//! Collecting the old generation without a full collection. With no runtime, each pause advances the cycle a little.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bromo_layout::{Bytes, ReferenceKind};
use bromo_runtime::Cause;

use crate::runtime::LimitedProcess;
use crate::world::{World, class, is_intact, options, referent, slots, stamp};

/// Puts an array of `count` arrays of a kibibyte in root 0, and makes them old.
fn fill_old(world: &World, count: usize) {
    world.allocate(0, world.objects, count);
    for index in 0..count {
        let bytes = world.try_allocate(world.bytes, 1008);
        world.store(&world.root(0).packed_slots()[index], bytes);
    }
    world.collect(Cause::Explicit);
}

fn run_cycle(world: &World) {
    let unloadings = world.unloadings.get();
    world.collect(Cause::Metadata);
    for _ in 0..20 {
        world.collect_young();
    }
    assert_eq!(world.unloadings.get(), unloadings + 1, "there was one remark, and no full collection");
}

#[test]
fn mixed_pauses_compact_sparse_regions() {
    let world = World::new(options(64));
    fill_old(&world, 8192);
    for (_, element) in slots(world.root(0)).into_iter().enumerate().filter(|(index, _)| index % 8 != 0) {
        world.store(element, None);
    }
    run_cycle(&world);
    assert!((Bytes::mib(1)..Bytes::kib(1200)).contains(&world.collector.usage().used));
    let kept = slots(world.root(0)).into_iter().filter_map(|element| element.load());
    assert_eq!(kept.filter(|&bytes| is_intact(bytes)).count(), 1024);
}

#[test]
fn a_cycle_clears_old_references_and_frees_humongous_objects() {
    let world = World::new(options(64));
    let weak = stamp(world.allocate(1, class(|class| class.reference_kind = Some(ReferenceKind::Weak)), 0));
    world.allocate(0, world.objects, 1 << 20);
    world.store(referent(world.root(1)), Some(world.root(0)));
    world.collect(Cause::Explicit);
    world.roots[0].store(None);
    run_cycle(&world);
    assert_eq!((world.enqueued.take(), world.collector.usage().used), (vec![weak], Bytes(32)));
}

#[test]
fn an_object_that_moves_behind_the_marker_survives() {
    let world = World::new(options(64));
    world.allocate(1, world.bytes, 100);
    world.allocate(0, world.node, 0);
    world.store(slots(world.root(0))[0], Some(world.root(1)));
    world.roots[1].store(None);
    // The list is too long to be marked in the pause that starts the cycle.
    for _ in 0..20_000 {
        let node = world.try_allocate(world.node, 0).unwrap();
        world.store(slots(node)[0], Some(world.root(0)));
        world.roots[0].store(Some(node));
    }
    world.collect(Cause::Explicit);
    world.collect(Cause::Metadata);

    let last = (0..20_000).fold(world.root(0), |node, _| slots(node)[0].load().unwrap());
    let holder = world.allocate(1, world.node, 0);
    world.store(slots(holder)[0], slots(last)[0].load());
    world.store(slots(last)[0], None);
    assert_eq!(world.unloadings.get(), 1, "marking is under way");
    while world.unloadings.get() == 1 {
        world.collect_young();
    }
    assert!(is_intact(slots(world.root(1))[0].load().unwrap()));
}

#[test]
fn the_heap_follows_a_process_limit_that_falls() {
    static PROCESS: LimitedProcess = LimitedProcess { limit: AtomicUsize::new(1 << 40) };
    let world = World::new(options(256));
    world.collector.start(&PROCESS);
    world.collect_young();
    assert_eq!(world.collector.usage().capacity, Bytes::mib(16));

    PROCESS.limit.store(Bytes::mib(10).0, Relaxed);
    // The limit is read no more than once a second.
    std::thread::sleep(std::time::Duration::from_secs(1));
    world.collect_young();
    assert_eq!(world.collector.usage().capacity, Bytes::mib(5));
}
