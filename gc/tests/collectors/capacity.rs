//! Filling the heap, and getting memory back.

use bromo_gc::{AdaptiveDirector, Epsilon, HeapOptions, MAX_HEAP, RegionCollector};
use bromo_layout::Bytes;
use bromo_layout::address_space::{HEAP, Range};
use bromo_runtime::Cause;

use crate::world::{World, is_intact, options, slots};

/// Grows a list in root 0 until it has `limit` arrays or memory runs out, and returns their size.
fn fill(world: &World, limit: usize) -> Bytes {
    const LENGTH: usize = 252;
    let mut total = Bytes::ZERO;
    for array in std::iter::from_fn(|| world.try_allocate(world.objects, LENGTH)).take(limit) {
        world.store(slots(array)[0], world.roots[0].load());
        world.roots[0].store(Some(array));
        total += array.size();
    }
    total
}

fn resident(size: Bytes) -> Bytes {
    Range::new(HEAP.start, size).resident_size().unwrap()
}

#[test]
fn nearly_all_of_the_heap_can_be_live() {
    let world = World::new(options(16));
    for _ in 0..2 {
        assert!((Bytes::mib(15)..=Bytes::mib(16)).contains(&fill(&world, usize::MAX)));
        world.roots[0].store(None);
    }
    assert_eq!(world.try_allocate(world.bytes, 17 << 20), None);
    assert!(world.try_allocate(world.bytes, 15 << 20).is_some());
}

#[test]
fn young_collections_free_humongous_arrays() {
    let world = World::new(options(64));
    world.allocate(0, world.node, 0);
    world.collect(Cause::Explicit);
    let kept = world.try_allocate(world.bytes, 3 << 20);
    world.store(slots(world.root(0))[0], kept);
    for _ in 0..60 {
        world.allocate(1, world.bytes, 3 << 20);
    }
    assert!(is_intact(kept.unwrap()));

    world.store(slots(world.root(0))[0], None);
    world.roots[1].store(None);
    world.collect_young();
    assert_eq!((world.collector.usage().used, world.unloadings.get()), (Bytes(32), 1));
}

#[test]
fn free_memory_goes_back_to_the_system() {
    let world = World::new(HeapOptions { verify: false, maximum_young: Some(Bytes::mib(8)), ..options(128) });
    assert_eq!(resident(Bytes::mib(256)), Bytes::ZERO);
    assert!(fill(&world, 50_000) <= resident(Bytes::mib(256)));
    world.roots[0].store(None);
    world.collect(Cause::Explicit);
    assert!(resident(Bytes::mib(256)) <= Bytes::mib(10));
}

#[test]
fn a_heap_that_references_cannot_reach_is_refused() {
    let options = HeapOptions { maximum: MAX_HEAP + Bytes(1), ..options(0) };
    assert!(RegionCollector::new(options, Box::new(AdaptiveDirector)).is_err());
    assert!(Epsilon::new(options).is_err());
}

#[test]
fn the_largest_heap_works() {
    let world = World::new(HeapOptions { maximum: MAX_HEAP, ..options(0) });
    world.allocate(0, world.bytes, 100);
    world.collect_young();
    world.collect(Cause::Explicit);
    assert!(is_intact(world.root(0)));
}

#[test]
fn epsilon_fills_up_once() {
    let world = World::with(|| Box::new(Epsilon::new(options(4)).unwrap()));
    assert!((Bytes::mib(3)..=Bytes::mib(4)).contains(&fill(&world, usize::MAX)));
    world.roots[0].store(None);
    assert_eq!(fill(&world, usize::MAX), Bytes::ZERO);
}
