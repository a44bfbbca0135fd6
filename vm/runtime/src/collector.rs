//! The contract with a garbage collector.

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes, ObjectRef, Slot, ThreadBlock};

use crate::{FastPaths, Generations, Runtime, StoppedWorld};

/// Why a collection is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// `allocate` failed for this size. Afterwards it must succeed for the thread that stopped the world, unless even a
    /// full collection that clears soft references leaves no room.
    Allocation(Bytes),
    /// `System.gc()`: a full collection.
    Explicit,
    /// Metadata has grown: classes should be unloaded soon.
    Metadata,
    /// Metadata has reached its limit: every dead class must be unloaded now.
    MetadataLimit { clears_soft_references: bool },
    /// `-XX:StressGC`: moves as much as it can, by every kind of collection in turn.
    Stress,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct HeapUsage {
    pub used: Bytes,
    /// The heap's present size.
    pub capacity: Bytes,
    pub initial: Bytes,
    pub maximum: Bytes,
    pub collections: u64,
    pub time_paused: std::time::Duration,
}

/// The percentages of the heap that are to be free once it is known what is live. `None` leaves it to the collector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FreeRatios {
    pub least: Option<u32>,
    pub most: Option<u32>,
}

impl FreeRatios {
    /// With HotSpot's defaults for those that are unset.
    pub fn or_usual(self) -> [u32; 2] {
        [self.least.unwrap_or(40), self.most.unwrap_or(70)]
    }

    pub fn are_in_order(self) -> bool {
        self.or_usual().is_sorted()
    }
}

/// Owns the heap, which it gets from [`reserve_heap`](bromo_layout::address_space::reserve_heap).
///
/// All methods but `collect` and `run_cycle` are called by running threads, so never during a collection, and none may block for one.
///
/// # Safety
/// The VM uses the heap without checks. The memory that `allocate` and the TLABs give must be zero, aligned, inside the
/// heap, and part of no other object. An object that a root leads to must keep its contents, and if it moves, every
/// reference to it must be updated. A pinned object must not move.
pub unsafe trait Collector: Send + Sync {
    fn name(&self) -> &'static str;

    fn fast_paths(&self) -> FastPaths;

    /// Lends the runtime, through which the collector's own threads can stop the world, and it publishes its events.
    /// Called once, at start-up.
    fn start(&self, _runtime: &'static dyn Runtime) {}

    /// Takes over an archive's objects, before any allocation. They fill `chunks`, which start the heap, one in each
    /// [`IMAGE_CHUNK`](crate::IMAGE_CHUNK). The caller then maps a file over them, so those pages are not zero when
    /// discarded. Returns false if the heap is too small.
    fn adopt_image(&self, chunks: &[Range]) -> bool;

    /// Sets up the collector's fields of a new thread's block.
    fn attach(&self, thread: &ThreadBlock);

    /// Takes back the TLAB of a thread that is ending.
    fn detach(&self, thread: &ThreadBlock);

    /// Zeroed memory for one object that did not fit the thread's TLAB, which may be refilled. `None` asks for a collection.
    /// The object has its header, and its length or size, before the next safepoint.
    fn allocate(&self, thread: &ThreadBlock, size: Bytes) -> Option<Address>;

    /// The same from a reserve beyond the heap's limit, which ordinary allocations cannot use up. It is for what
    /// the runtime must make on a full heap so that a program can handle that. The TLAB is left as it is.
    fn allocate_from_reserve(&self, _size: Bytes) -> Option<Address> {
        None
    }

    fn collect(&self, world: &dyn StoppedWorld, cause: Cause);

    /// Runs a whole concurrent cycle, and waits for its end. The caller is blocked. Returns false if it cannot.
    fn run_cycle(&self) -> bool {
        false
    }

    /// The post-barrier, for the runtime's own stores into `slots`.
    fn after_store(&self, slots: &[Slot]);

    /// The snapshot barrier. Called only if the fast paths have one. Generated code calls it when the thread's
    /// `snapshot_buffer` is full.
    fn keep_alive(&self, _thread: &ThreadBlock, _object: ObjectRef) {}

    /// Keeps `object` where it is until the matching `unpin`. Collections go on meanwhile.
    fn pin(&self, object: ObjectRef);

    fn unpin(&self, object: ObjectRef);

    fn usage(&self) -> HeapUsage;

    /// That of the [`usage`](Self::usage). Programs poll this and the next, so a quicker answer pays.
    fn capacity(&self) -> Bytes {
        self.usage().capacity
    }

    /// The part of the capacity that is not used.
    fn unused(&self) -> Bytes {
        let usage = self.usage();
        usage.capacity - usage.used.min(usage.capacity)
    }

    /// Lets `change` see and set the free ratios, if the heap is one that shrinks.
    fn change_free_ratios(&self, _change: &mut dyn FnMut(&mut FreeRatios)) {}

    /// The longest time between two marking cycles, if there are any. `None` is no limit.
    fn set_cycle_interval(&self, _interval: Option<std::time::Duration>) {}

    /// `None` if the heap has no generations. If it has, each pause is published as [`events`](crate::events).
    fn generations(&self) -> Option<Generations> {
        None
    }
}
