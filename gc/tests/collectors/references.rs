//! Reference objects, weak roots and class unloading.

use bromo_layout::{ObjectRef, ReferenceKind};
use bromo_runtime::Cause;

use crate::world::{World, class, options, referent, slots, stamp};

const TARGET: usize = 0;

/// Makes a reference in `root` to the object in [`TARGET`], and returns its stamp.
fn refer(world: &World, root: usize, kind: ReferenceKind) -> u32 {
    let reference = world.allocate(root, class(|class| class.reference_kind = Some(kind)), 0);
    world.store(referent(reference), world.roots[TARGET].load());
    stamp(reference)
}

fn referent_in(world: &World, root: usize) -> Option<ObjectRef> {
    referent(world.root(root)).load()
}

fn in_both_kinds(test: impl Fn(&World, &dyn Fn())) {
    for cause in [Cause::Stress, Cause::Explicit] {
        let world = World::new(options(16));
        test(&world, &|| world.collect(cause));
    }
}

#[test]
fn weak_references_last_as_long_as_their_referents() {
    in_both_kinds(|world, collect| {
        world.weak_root.store(Some(world.allocate(TARGET, world.node, 0)));
        let weak = refer(world, 1, ReferenceKind::Weak);
        collect();
        assert_eq!([referent_in(world, 1), world.weak_root.load()], [Some(world.root(TARGET)); 2]);

        world.roots[TARGET].store(None);
        collect();
        collect();
        assert_eq!([referent_in(world, 1), world.weak_root.load()], [None; 2]);
        assert_eq!(world.enqueued.take(), [weak]);
    });
}

#[test]
fn finalization_comes_between_weak_and_phantom() {
    in_both_kinds(|world, collect| {
        let target = world.allocate(TARGET, world.node, 0);
        world.store(slots(target)[1], world.try_allocate(world.node, 0));
        world.weak_root.store(Some(target));
        let [weak, finalizer, phantom] =
            [(1, ReferenceKind::Weak), (2, ReferenceKind::Final), (3, ReferenceKind::Phantom)]
                .map(|(root, kind)| refer(world, root, kind));

        world.roots[TARGET].store(None);
        collect();
        collect();
        assert_eq!(world.enqueued.take(), [weak, finalizer]);
        let revived = referent_in(world, 2).unwrap();
        assert!(slots(revived)[1].load().is_some());
        assert_eq!([referent_in(world, 3), world.weak_root.load()], [Some(revived); 2]);

        world.roots[2].store(None);
        collect();
        assert_eq!((world.enqueued.take(), referent_in(world, 3)), (vec![phantom], None));
    });
}

#[test]
fn an_old_reference_keeps_a_young_referent_until_a_full_collection() {
    let world = World::new(options(16));
    let weak = refer(&world, 1, ReferenceKind::Weak);
    world.collect(Cause::Explicit);
    let young = world.try_allocate(world.node, 0);
    world.store(referent(world.root(1)), young);
    let expected = young.map(stamp);
    world.collect_young();
    assert_eq!(referent_in(&world, 1).map(stamp), expected);
    world.collect(Cause::Explicit);
    assert_eq!(world.enqueued.take(), [weak]);
}

#[test]
fn soft_references_go_when_unused_or_when_memory_is_short() {
    let mut world = World::new(options(16));
    for is_short in [true, false] {
        world.allocate(TARGET, world.bytes, 10 << 20);
        let soft = refer(&world, 1, ReferenceKind::Soft);
        world.roots[TARGET].store(None);
        world.collect_young();
        world.collect(Cause::Explicit);
        assert!(referent_in(&world, 1).is_some());

        if is_short {
            assert!(world.try_allocate(world.bytes, 10 << 20).is_some());
        } else {
            world.soft_clock = 60_000;
            world.collect(Cause::Explicit);
        }
        assert_eq!((world.enqueued.take(), referent_in(&world, 1)), (vec![soft], None));
    }
}

#[test]
fn a_class_lives_as_long_as_an_instance() {
    let mut world = World::new(options(16));
    let [used, unused] = [(); 2].map(|()| class(|class| class.is_unloadable = true));
    world.mirrors = vec![used.mirror, unused.mirror];
    for cell in &world.mirrors {
        // SAFETY: the cell is a root of this world.
        unsafe { cell.slot() }.store(world.try_allocate(world.node, 0));
    }
    world.allocate(0, used, 0);
    let are_loaded = || [used, unused].map(|class| !class.mirror.is_empty());

    world.collect_young();
    assert_eq!((are_loaded(), world.unloadings.get()), ([true, true], 0));
    world.collect(Cause::Metadata);
    assert_eq!((are_loaded(), world.unloadings.get()), ([true, false], 1));
}
