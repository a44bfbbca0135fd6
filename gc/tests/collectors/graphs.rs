//! Random object graphs, changed and collected at random, against a model that never moves.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroU32;

use bromo_gc::HeapOptions;
use bromo_layout::{Bytes, ObjectRef, Slot};
use bromo_runtime::Cause;
use fastrand::Rng;

use crate::world::{World, is_intact, options, stamp};

/// Objects go by their stamps.
struct Mutator {
    world: World,
    rng: Rng,
    roots: [Option<u32>; 32],
    /// The slots that are not null, by object and index.
    edges: HashMap<(u32, usize), u32>,
    /// It is also in [`PINNED_ROOT`].
    pinned: Option<ObjectRef>,
}

const PINNED_ROOT: usize = 31;

fn slot(object: ObjectRef, index: usize) -> Option<&'static Slot> {
    match object.class().is_array() {
        true => object.packed_slots().get(index),
        false => crate::world::slots(object).get(index).copied(),
    }
}

impl Mutator {
    fn set_root(&mut self, root: usize, object: Option<ObjectRef>) {
        self.world.roots[root].store(object);
        self.roots[root] = object.map(stamp);
    }

    fn any_root(&mut self) -> usize {
        self.rng.usize(..PINNED_ROOT)
    }

    /// The slots of a large array that are used are few, so that they are read again.
    fn any_index(&mut self, object: ObjectRef) -> usize {
        let count = object.length().max(2);
        self.rng.usize(..count.min(8)) * (count / 8).max(1)
    }

    fn allocate(&mut self) {
        let world = &self.world;
        let (class, length) = match self.rng.u32(..1000) {
            0 => (world.objects, self.rng.usize(130_000..300_000)),
            1..4 => (world.bytes, self.rng.usize(400_000..1_500_000)),
            4..100 => (world.bytes, self.rng.usize(..60_000)),
            100..400 => (world.objects, self.rng.usize(..400)),
            _ => (world.node, 0),
        };
        let (object, root) = (world.try_allocate(class, length), self.any_root());
        self.set_root(root, object);
    }

    fn read_or_write(&mut self, is_write: bool) {
        let (holder, other) = (self.any_root(), self.any_root());
        let Some(holder) = self.world.roots[holder].load() else { return };
        let index = self.any_index(holder);
        let Some(slot) = slot(holder, index) else { return };
        if is_write {
            self.world.store(slot, self.world.roots[other].load());
            match self.roots[other] {
                Some(value) => self.edges.insert((stamp(holder), index), value),
                None => self.edges.remove(&(stamp(holder), index)),
            };
        } else if slot.load().is_some() {
            self.set_root(other, slot.load());
        }
    }

    fn change_pin(&mut self) {
        if let Some(object) = self.pinned.take() {
            assert_eq!(self.world.root(PINNED_ROOT), object, "a pinned object stays");
            return self.world.collector.unpin(object);
        }
        let root = self.any_root();
        self.pinned = self.world.roots[root].load().inspect(|&object| self.world.collector.pin(object));
        self.set_root(PINNED_ROOT, self.pinned);
    }

    fn compare_with_model(&self) {
        assert_eq!(self.world.roots.each_ref().map(|root| root.load().map(stamp)), self.roots);
        let mut work: Vec<_> = self.world.roots.iter().filter_map(Slot::load).collect();
        let (mut seen, mut stamps) = (HashSet::new(), HashSet::new());
        while let Some(object) = work.pop() {
            if !seen.insert(object) {
                continue;
            }
            assert!(stamps.insert(stamp(object)), "there is one copy of each object");
            assert!(object.class() != self.world.bytes || is_intact(object));
            let step = (object.length() / 8).max(1);
            for (index, slot) in (0..8).map_while(|at| Some((at * step, slot(object, at * step)?))) {
                assert_eq!(slot.load().map(stamp), self.edges.get(&(stamp(object), index)).copied());
                work.extend(slot.load());
            }
        }
    }

    fn step(&mut self) {
        match self.rng.u32(..3000) {
            0..4 => self.world.collect(Cause::Stress),
            4..7 => self.change_pin(),
            7..10 => self.compare_with_model(),
            10..600 => self.allocate(),
            600..1000 => self.read_or_write(false),
            _ => self.read_or_write(true),
        }
    }
}

#[test]
fn collections_preserve_the_graph() {
    // The small heaps run out of room to evacuate, and out of memory.
    for (seed, mebibytes) in [4, 5, 8, 12, 24, 64, 256].into_iter().enumerate() {
        let failure_period = NonZeroU32::new(if seed % 2 == 0 { 0 } else { 50 });
        let world =
            World::new(HeapOptions { maximum_young: Some(Bytes::mib(4)), failure_period, ..options(mebibytes) });
        let (rng, roots, edges) = (Rng::with_seed(seed as u64), [None; 32], HashMap::new());
        let mut mutator = Mutator { world, rng, roots, edges, pinned: None };
        for _ in 0..60_000 {
            mutator.step();
        }
        mutator.compare_with_model();
        let collections = mutator.world.collector.usage().collections;
        assert!(collections > u64::from(mutator.world.unloadings.get()) && mutator.world.unloadings.get() > 0);
    }
}
