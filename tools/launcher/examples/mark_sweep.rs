//! Builds a VM around a collector of its own: mark and sweep, with the world stopped.
//!
//! Nothing moves, so it needs no barriers and no pins. To stay short it treats every reference as strong: it clears no
//! weak reference, and unloads no class.

use std::collections::BTreeSet;
use std::error::Error;
use std::sync::{Mutex, MutexGuard};

use bromo::engine::{JavaResult, Options, Parts, Thread, Value, Vm};
use bromo::installation::Installation;
use bromo::jdk::{self, Jdk, Settings};
use bromo::layout::address_space::{Range, Reservation, reserve_heap};
use bromo::layout::{Address, BasicType, Bytes, ObjectRef, Slot, Strength, ThreadBlock};
use bromo::runtime::{Cause, Collector, FastPaths, HeapUsage, StoppedWorld};

const HEAP_SIZE: Bytes = Bytes::mib(16);
const TLAB_SIZE: Bytes = Bytes::kib(32);

struct MarkSweep {
    heap: Reservation,
    free_list: Mutex<Vec<Range>>,
}

impl MarkSweep {
    fn new(size: Bytes) -> std::io::Result<Self> {
        let heap = reserve_heap(size, size)?;
        heap.commit(heap.range().end)?;
        Ok(Self { free_list: Mutex::new(vec![heap.range()]), heap })
    }

    fn free_list(&self) -> MutexGuard<'_, Vec<Range>> {
        self.free_list.lock().expect("no holder of the lock panics")
    }
}

/// The objects that the roots lead to, in the order of their addresses.
fn mark(world: &dyn StoppedWorld) -> BTreeSet<ObjectRef> {
    let referent = world.reference_layout().referent;
    let mut pending = Vec::new();
    for strength in [Strength::Strong, Strength::Unloadable, Strength::Weak] {
        world.for_each_root(strength, &mut |root| pending.extend(root.load()));
    }
    let mut live = BTreeSet::new();
    while let Some(object) = pending.pop() {
        if !live.insert(object) {
            continue;
        }
        object.for_each_slot(|slot| pending.extend(slot.load()));
        if object.class().reference_kind.is_some() {
            // SAFETY: the object is a `java.lang.ref.Reference`.
            pending.extend(unsafe { object.field::<Slot>(referent) }.load());
        }
    }
    live
}

/// The gaps between the live objects.
fn sweep(heap: Range, live: &BTreeSet<ObjectRef>) -> Vec<Range> {
    let (mut gaps, mut start) = (Vec::new(), heap.start);
    for object in live {
        if start < object.address() {
            gaps.push(Range { start, end: object.address() });
        }
        start = object.address() + object.size();
    }
    gaps.push(Range { start, end: heap.end });
    gaps
}

// SAFETY: only memory that no root leads to is handed out again, and it is zeroed first. No object moves.
unsafe impl Collector for MarkSweep {
    fn name(&self) -> &'static str {
        "MarkSweep"
    }

    fn fast_paths(&self) -> FastPaths {
        FastPaths::default()
    }

    fn adopt_image(&self, _chunks: &[Range]) -> bool {
        false
    }

    fn attach(&self, _thread: &ThreadBlock) {}

    /// The next sweep finds what was left of the TLAB.
    fn detach(&self, thread: &ThreadBlock) {
        thread.tlab.top.set(Address::NULL);
        thread.tlab.end.set(Address::NULL);
    }

    fn allocate(&self, thread: &ThreadBlock, size: Bytes) -> Option<Address> {
        let mut free_list = self.free_list();
        let gap = free_list.iter_mut().rfind(|gap| gap.size() >= size)?;
        let buffer = Range::new(gap.start, gap.size().min(size + TLAB_SIZE));
        gap.start = buffer.end;
        // SAFETY: the memory is committed, and has just left the free list.
        unsafe { buffer.start.as_ptr::<u8>().write_bytes(0, buffer.size().0) };
        thread.tlab.top.set(buffer.start + size);
        thread.tlab.end.set(buffer.end);
        Some(buffer.start)
    }

    fn collect(&self, world: &dyn StoppedWorld, _cause: Cause) {
        world.for_each_thread(&mut |thread| self.detach(thread));
        *self.free_list() = sweep(self.heap.range(), &mark(world));
    }

    fn after_store(&self, _slots: &[Slot]) {}

    fn pin(&self, _object: ObjectRef) {}

    fn unpin(&self, _object: ObjectRef) {}

    fn usage(&self) -> HeapUsage {
        let size = self.heap.range().size();
        let free = Bytes(self.free_list().iter().map(|gap| gap.size().0).sum());
        HeapUsage { used: size - free, capacity: size, initial: size, maximum: size, ..HeapUsage::default() }
    }
}

const ROUNDS: usize = 65_536;
const GARBAGE: Bytes = Bytes::kib(1);

/// Keeps the text of each number, with garbage between them. Then it adds up the numbers that the texts still hold.
fn sum_among_garbage(thread: &mut Thread) -> JavaResult<i64> {
    let (long, string) = (thread.boot_class("java/lang/Long")?, thread.boot_class("java/lang/String")?);
    let texts = thread.new_array_of(string, ROUNDS)?;
    for index in 0..ROUNDS {
        thread.scope(|thread| {
            thread.new_primitive_array(BasicType::Byte, &[1u8; GARBAGE.0])?;
            let text = thread.call_static(long, "toString", "(J)Ljava/lang/String;", &[Value::Long(index as i64)]);
            text.map(|text| texts.set_element(thread, index, text.object()))
        })?;
    }
    let mut sum = 0;
    for index in 0..ROUNDS {
        sum += thread.scope(|thread| {
            let text = texts.element(thread, index);
            thread.call_static(long, "parseLong", "(Ljava/lang/String;)J", &[text.into()]).map(Value::long)
        })?;
    }
    Ok(sum)
}

fn main() -> Result<(), Box<dyn Error>> {
    let installed = Installation::find(&bromo::Environment::of_process(), jdk::SUPPORTED_RELEASES)?;
    let mut thread = Vm::start(Parts {
        options: Options::default(),
        library: Jdk::open(Settings::new(installed.home, installed.feature_release))?,
        collector: Box::new(MarkSweep::new(HEAP_SIZE)?),
        archive: None,
        compiler: None,
    })?;
    jdk::boot(&mut thread)?;

    let sum = sum_among_garbage(&mut thread).map_err(|_| jdk::launch::describe_exception(&mut thread))?;
    let (garbage, heap) = ((ROUNDS * GARBAGE.0) >> 20, HEAP_SIZE.0 >> 20);
    println!("{garbage} MiB went through a heap of {heap} MiB, and the sum is {sum}");
    jdk::launch::finish(thread, Ok(true))
}
