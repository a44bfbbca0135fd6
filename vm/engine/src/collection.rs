//! The engine's side of a collection: roots, pending references and unloading.

use std::cell::OnceCell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use bromo_layout::{Address, Bytes, Cell, ObjectRef, Slot, Strength, ThreadBlock};
use bromo_objects::Root;
use bromo_runtime::events::{FullCollection, Subscription};
use bromo_runtime::{Cause, ReferenceLayout, StoppedWorld};
use parking_lot::{Condvar, Mutex};

use crate::heap_search::HeapView;
use crate::stack::roots::StackRoots;
use crate::threads::StoppedThread;
use crate::{Handle, HandleScope, JavaResult, Thread, Vm, classes};

#[derive(Default)]
pub(crate) struct Collections {
    /// The head of the references that wait for the Reference Handler, linked by their `discovered` fields.
    pending: OnceLock<Cell>,
    pending_lock: Mutex<()>,
    pending_added: Condvar,
    stress_ticks: AtomicU32,
    stops: AtomicU32,
}

impl Collections {
    /// Changes whenever objects may have moved, or weak cells been cleared.
    pub fn stops(&self) -> u32 {
        self.stops.load(Ordering::Relaxed)
    }

    fn pending(&self) -> &'static Root {
        let create =
            || Cell::new(None, Strength::Strong).unwrap_or_else(|_| crate::fatal("there is no room for a root"));
        // SAFETY: the cell is strong, and is never freed.
        unsafe { Root::of(self.pending.get_or_init(create).slot()) }
    }
}

struct World<'a> {
    thread: &'a Thread<'a>,
    threads: &'a [StoppedThread<'a>],
    requested: Instant,
    stacks: StackRoots<'a>,
    /// The cells that are strong only for now: frames and compilations keep their classes and constants alive.
    strengthened: OnceCell<Vec<Cell>>,
    was_marking: bool,
}

impl<'a> World<'a> {
    fn new(thread: &'a Thread, threads: &'a [StoppedThread<'a>], requested: Instant) -> Self {
        for other in threads {
            other.block.tlab.lift_limit();
            other.statistics.allocated.begin_pause(&other.block.tlab);
        }
        let was_marking = thread.block.is_marking.get() != 0;
        let stacks = StackRoots::new(thread.vm, threads);
        Self { thread, threads, requested, stacks, strengthened: OnceCell::new(), was_marking }
    }

    fn strengthen_cells_in_use(&self) -> Vec<Cell> {
        let mut strengthened = Vec::new();
        let mut strengthen = |cell: Cell| {
            if cell.has_strength(Strength::Unloadable) {
                // SAFETY: a stronger cell only keeps its object longer.
                unsafe { cell.set_strength(Strength::Strong) };
                strengthened.push(cell);
            }
        };
        self.stacks.for_each_anchor(&mut strengthen);
        self.thread.vm.compilation.for_each_anchor_in_use(strengthen);
        strengthened
    }

    fn finish(self) {
        let (thread, vm) = (self.thread, self.thread.vm);
        for cell in self.strengthened.get().into_iter().flatten() {
            // SAFETY: it had that strength before, and a strong cell is not freed by a collection.
            unsafe { cell.set_strength(Strength::Unloadable) };
        }
        for other in self.threads {
            other.statistics.allocated.end_pause(&other.block.tlab);
            other.mutator.handles.shrink();
            other.stack_segment.take();
        }
        vm.collections.stops.fetch_add(1, Ordering::Relaxed);
        if !self.was_marking && thread.block.is_marking.get() != 0 {
            vm.compilation.retire_code_with_stale_constants();
        }
        vm.compilation.sweep();
        if let Some(known) = vm.known.get() {
            let clock = vm.started.elapsed().as_millis() as i64;
            thread.mirror(known.classes.soft_reference).set(thread, known.fields.soft_clock, clock);
        }
    }
}

// SAFETY: a `World` exists only while all threads are stopped, and has the roots of them all.
unsafe impl StoppedWorld for World<'_> {
    fn for_each_thread(&self, visit: &mut dyn FnMut(&ThreadBlock)) {
        self.threads.iter().for_each(|thread| visit(&thread.block));
    }

    fn for_each_root(&self, strength: Strength, visit: &mut dyn FnMut(&Slot)) {
        self.strengthened.get_or_init(|| self.strengthen_cells_in_use());
        if strength == Strength::Strong {
            self.stacks.for_each(visit);
            self.threads.iter().for_each(|thread| thread.for_each_root(&mut *visit));
        }
        // SAFETY: the world is stopped, and the visitor is a collector.
        unsafe { Cell::for_each(strength, visit) };
    }

    fn for_each_young_root(&self, strength: Strength, wants_all: bool, visit: &mut dyn FnMut(&Slot) -> bool) {
        if strength == Strength::Strong {
            self.stacks.for_each_young(wants_all, visit);
            self.threads.iter().for_each(|thread| thread.for_each_root(|root| _ = visit(root)));
        }
        // SAFETY: as above.
        unsafe { Cell::for_each_young(strength, wants_all, visit) };
    }

    fn requested(&self) -> Instant {
        self.requested
    }

    fn reference_layout(&self) -> ReferenceLayout {
        let Some(known) = self.thread.vm.known.get() else { return ReferenceLayout::default() };
        // SAFETY: a boot class's mirror cell is a root for good. No local handle is made, as roots may be being visited.
        let mirror = unsafe { Handle::of_root(known.classes.soft_reference.mirror.slot()) };
        ReferenceLayout {
            referent: known.fields.reference_referent.offset(),
            next: known.fields.reference_next.offset(),
            timestamp: known.fields.soft_timestamp.offset(),
            soft_clock: mirror.get(self.thread, known.fields.soft_clock),
        }
    }

    fn enqueue_references(&self, references: &[ObjectRef]) {
        if references.is_empty() {
            return;
        }
        let (vm, collections) = (self.thread.vm, &self.thread.vm.collections);
        let _lock = collections.pending_lock.lock();
        let (head, discovered) = (collections.pending().slot(), vm.known().fields.reference_discovered.offset());
        let (queue, null_queue) = (vm.known().fields.reference_queue.offset(), vm.known().classes.null_queue);
        // The Reference Handler would do nothing with the others, and until then they would stay alive.
        let is_registered = |reference: &&ObjectRef| {
            // SAFETY: as below.
            unsafe { reference.field::<Slot>(queue) }.load().is_none_or(|queue| queue.class() != null_queue)
        };
        for &reference in references.iter().filter(is_registered) {
            // SAFETY: the collector passes instances of `java.lang.ref.Reference`.
            unsafe { self.thread.store(reference.field(discovered), head.load()) };
            head.store(Some(reference));
        }
        if head.load().is_some() {
            collections.pending.get().inspect(|cell| cell.note_store());
            collections.pending_added.notify_all();
        }
    }

    fn unload_classes(&self) {
        classes::unloading::unload(self.thread.vm);
    }
}

thread_local! {
    /// The `World` that this thread is lending to the collector, or null.
    static LENT_WORLD: std::cell::Cell<*const ()> = const { std::cell::Cell::new(std::ptr::null()) };
}

impl Vm {
    /// Subscribes to `events.full_collection`, with a view of the heap. `subscriber` must not reach a safepoint.
    pub fn subscribe_to_full_collections(
        &self,
        subscriber: impl Fn(&HeapView<'_>, FullCollection) + Send + Sync + 'static,
    ) -> Subscription {
        self.events.full_collection.subscribe(move |&event| {
            // SAFETY: the pointer is set only for as long as a caller of this thread keeps the `World` alive.
            let Some(world) = (unsafe { LENT_WORLD.get().cast::<World<'_>>().as_ref() }) else { return };
            // SAFETY: this thread runs, and the copy only serves to free the subscriber's handles.
            let mut thread = unsafe { Thread::assume_running(world.thread.data()) };
            thread.scope(|thread| subscriber(&HeapView { thread, threads: world.threads }, event));
        })
    }
}

pub(crate) fn in_stopped_world<R>(
    thread: &Thread,
    threads: &[StoppedThread],
    requested: Instant,
    operation: impl FnOnce(&dyn StoppedWorld) -> R,
) -> R {
    let world = World::new(thread, threads, requested);
    LENT_WORLD.set(std::ptr::from_ref(&world).cast());
    let result = operation(&world);
    LENT_WORLD.set(std::ptr::null());
    world.finish();
    result
}

pub(crate) fn with_stopped_world(thread: &mut Thread, operation: &mut dyn FnMut(&dyn StoppedWorld)) {
    thread.scope(|thread| {
        thread.stop_all(|thread, threads, requested| in_stopped_world(thread, threads, requested, operation))
    });
}

/// Memory from the collector, if that has some without collecting. It counts as the thread's.
pub(crate) fn try_allocate(thread: &Thread, size: Bytes) -> Option<Address> {
    thread.block.tlab.lift_limit();
    thread.statistics.allocated.count(&thread.block.tlab, size, || thread.vm.collector.allocate(&thread.block, size))
}

/// Memory for an object that does not fit the thread's TLAB.
#[cold]
pub(crate) fn allocate_slowly(thread: &mut Thread, size: Bytes) -> JavaResult<Address> {
    thread.stress();
    thread.block.tlab.lift_limit();
    let collector = &thread.vm.collector;
    let from_reserve =
        |thread: &Thread| thread.may_use_heap_reserve.get().then(|| collector.allocate_from_reserve(size))?;
    let allocate = |thread: &Thread| {
        thread.block.tlab.allocate(size).or_else(|| try_allocate(thread, size)).or_else(|| from_reserve(thread))
    };
    let collect_and_allocate = |thread: &Thread, threads: &[StoppedThread], requested| {
        // Another thread may have collected while this one waited its turn.
        allocate(thread).or_else(|| {
            in_stopped_world(thread, threads, requested, |world| collector.collect(world, Cause::Allocation(size)));
            allocate(thread)
        })
    };
    let address = allocate(thread).or_else(|| thread.scope(|thread| thread.stop_all(collect_and_allocate)));
    address.ok_or_else(|| thread.throw_out_of_memory("Java heap space"))
}

impl<'s> Thread<'s> {
    pub fn collect(&mut self, cause: Cause) {
        let collector = &self.vm.collector;
        with_stopped_world(self, &mut |world| collector.collect(world, cause));
        if cause != Cause::Stress {
            self.vm.strings.sweep_all();
        }
    }

    /// Lets `work` allocate even on a full heap. It is for the few small objects without which a program could not
    /// handle an `OutOfMemoryError`.
    pub(crate) fn with_heap_reserve<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.may_use_heap_reserve.replace(true);
        let result = work(self);
        self.may_use_heap_reserve.set(outer);
        result
    }

    /// Under `-XX:StressGC`, collects now and then.
    #[inline]
    pub(crate) fn stress(&mut self) {
        let (interval, ticks) = (self.vm.options.stress_gc, &self.vm.collections.stress_ticks);
        if interval != 0
            && self.vm.known.get().is_some()
            && ticks.fetch_add(1, Ordering::Relaxed).is_multiple_of(interval)
        {
            self.collect(Cause::Stress);
        }
    }

    pub fn has_pending_references(&self) -> bool {
        self.vm.collections.pending().is_set()
    }

    pub fn take_pending_references(&self) -> Option<Handle<'s>> {
        let (collections, head) = (&self.vm.collections, self.vm.collections.pending());
        let _lock = collections.pending_lock.lock();
        head.get(self).inspect(|_| head.clear())
    }

    pub fn await_pending_references(&mut self) {
        let (collections, head) = (&self.vm.collections, self.vm.collections.pending());
        self.blocked(|| {
            collections.pending_added.wait_while(&mut collections.pending_lock.lock(), |()| !head.is_set())
        });
    }
}
