//! A world of one thread, a few classes and some roots.

use std::cell::{self, RefCell};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use bromo_gc::{AdaptiveDirector, HeapOptions, RegionCollector};
use bromo_layout::object::{ARRAY_LENGTH, array_size};
use bromo_layout::*;
use bromo_runtime::{Cause, Collector, ReferenceLayout, StoppedWorld};

pub const REFERENT: FieldOffset = FieldOffset(16);
const NEXT: FieldOffset = FieldOffset(8);
const TIMESTAMP: FieldOffset = FieldOffset(24);

/// Instances have two reference fields. Only those of a `Reference` class use the rest.
pub fn class(edit: impl FnOnce(&mut Class)) -> ClassId {
    let mut arena = Arena::default();
    let name = arena.constants(*b"Node").and_then(|name| arena.constant(name)).unwrap();
    let mut class = Class::new(Symbol(name), ClassKind::Instance, Cell::new(None, Strength::Weak).unwrap());
    class.instance_size = 32;
    class.reference_offsets = arena.constants([NEXT, FieldOffset(12)]).unwrap();
    edit(&mut class);
    arena.class(&[], |_, _| Ok(class)).unwrap()
}

fn array_class(kind: ClassKind, element_shift: u8) -> ClassId {
    class(|class| (class.kind, class.element_shift, class.reference_offsets) = (kind, element_shift, Slice::EMPTY))
}

pub fn options(mebibytes: usize) -> HeapOptions {
    HeapOptions { verify: true, ..HeapOptions::new(Bytes::mib(mebibytes), 4) }
}

pub struct World {
    pub collector: Box<dyn Collector>,
    thread: Box<ThreadBlock>,
    pub roots: [Slot; 32],
    pub weak_root: Slot,
    pub mirrors: Vec<Cell>,
    /// The stamps of the references that were enqueued.
    pub enqueued: RefCell<Vec<u32>>,
    pub unloadings: cell::Cell<u32>,
    pub soft_clock: i64,
    pub node: ClassId,
    pub objects: ClassId,
    pub bytes: ClassId,
    stamps: cell::Cell<u32>,
    /// Last, so that the heap is unmapped before the next test maps it.
    _heap: MutexGuard<'static, ()>,
}

impl World {
    pub fn new(options: HeapOptions) -> Self {
        Self::with(|| Box::new(RegionCollector::new(options, Box::new(AdaptiveDirector)).unwrap()))
    }

    pub fn with(collector: impl FnOnce() -> Box<dyn Collector>) -> Self {
        static HEAP: Mutex<()> = Mutex::new(());
        let _heap = HEAP.lock().unwrap_or_else(|failed_test| failed_test.into_inner());
        let (collector, thread) = (collector(), Box::<ThreadBlock>::default());
        collector.attach(&thread);
        let (roots, weak_root, mirrors, enqueued, unloadings, soft_clock, stamps) = Default::default();
        let node = class(|_| {});
        let (objects, bytes) = (array_class(ClassKind::ObjectArray, 2), array_class(ClassKind::PrimitiveArray, 0));
        Self {
            collector,
            thread,
            roots,
            weak_root,
            mirrors,
            enqueued,
            unloadings,
            soft_clock,
            node,
            objects,
            bytes,
            stamps,
            _heap,
        }
    }

    /// May collect. The object gets a stamp of its own in place of a hash.
    pub fn try_allocate(&self, class: ClassId, length: usize) -> Option<ObjectRef> {
        let size = match class.is_array() {
            true => array_size(class.element_shift, length),
            false => Bytes(class.instance_size as usize),
        };
        let address = self.collector.allocate(&self.thread, size).or_else(|| {
            self.collect(Cause::Allocation(size));
            self.collector.allocate(&self.thread, size)
        })?;
        // SAFETY: the memory was just allocated, and becomes an object here.
        unsafe {
            let words = std::slice::from_raw_parts(address.as_ptr::<u64>(), size.0 / 8);
            assert!(words.iter().all(|&word| word == 0), "new memory is zero");
            let object = ObjectRef::at(address);
            self.stamps.set(self.stamps.get() + 1);
            object.header_word().store(Header::prototype(class).0 | u64::from(self.stamps.get()) << 32, Relaxed);
            if class.is_array() {
                object.field::<AtomicU32>(ARRAY_LENGTH).store(length as u32, Relaxed);
            }
            if class == self.bytes {
                payload(object).write_bytes(stamp(object) as u8, length);
            }
            Some(object)
        }
    }

    /// Allocates into a root.
    pub fn allocate(&self, root: usize, class: ClassId, length: usize) -> ObjectRef {
        self.roots[root].store(self.try_allocate(class, length));
        self.root(root)
    }

    pub fn root(&self, index: usize) -> ObjectRef {
        self.roots[index].load().expect("the root is set")
    }

    pub fn store(&self, slot: &Slot, value: Option<ObjectRef>) {
        if let Some(old) = slot.load().filter(|_| self.thread.is_marking.get() != 0) {
            self.collector.keep_alive(&self.thread, old);
        }
        slot.store(value);
        self.collector.after_store(std::slice::from_ref(slot));
    }

    pub fn collect(&self, cause: Cause) {
        self.collector.collect(self, cause);
    }

    pub fn collect_young(&self) {
        self.collect(Cause::Allocation(Bytes(8)));
    }
}

pub fn stamp(object: ObjectRef) -> u32 {
    (object.header().0 >> 32) as u32
}

fn payload(array: ObjectRef) -> *mut u8 {
    (array.address() + object::ARRAY_ELEMENTS.bytes()).as_ptr()
}

/// Whether an array of bytes is still filled with its stamp, at both ends.
pub fn is_intact(array: ObjectRef) -> bool {
    // SAFETY: the array has this many bytes.
    let bytes = unsafe { std::slice::from_raw_parts(payload(array), array.length()) };
    bytes.iter().take(600).chain(bytes.iter().rev().take(600)).all(|&byte| byte == stamp(array) as u8)
}

pub fn slots(object: ObjectRef) -> Vec<&'static Slot> {
    let mut slots = Vec::new();
    object.for_each_slot(|slot| slots.push(slot));
    slots
}

pub fn referent(reference: ObjectRef) -> &'static Slot {
    // SAFETY: every instance is large enough.
    unsafe { reference.field(REFERENT) }
}

// SAFETY: a test has one thread, and keeps its objects only in these roots.
unsafe impl StoppedWorld for World {
    fn for_each_thread(&self, visit: &mut dyn FnMut(&ThreadBlock)) {
        visit(&self.thread);
    }

    fn for_each_root(&self, strength: Strength, visit: &mut dyn FnMut(&Slot)) {
        match strength {
            Strength::Strong => self.roots.iter().for_each(visit),
            // SAFETY: only the collector sees the slots.
            Strength::Unloadable => self.mirrors.iter().for_each(|cell| visit(unsafe { cell.slot() })),
            Strength::Weak => visit(&self.weak_root),
        }
    }

    fn reference_layout(&self) -> ReferenceLayout {
        ReferenceLayout { referent: REFERENT, next: NEXT, timestamp: TIMESTAMP, soft_clock: self.soft_clock }
    }

    fn enqueue_references(&self, references: &[ObjectRef]) {
        self.enqueued.borrow_mut().extend(references.iter().copied().map(stamp));
    }

    fn unload_classes(&self) {
        self.unloadings.set(self.unloadings.get() + 1);
    }
}
