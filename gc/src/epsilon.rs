//! A collector that never collects.

use std::io;

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes, ObjectRef, Slot, ThreadBlock};
use bromo_os::page_size;
use bromo_runtime::events::HeapStarted;
use bromo_runtime::{Cause, Collector, FastPaths, HeapUsage, Runtime, StoppedWorld};
use parking_lot::Mutex;

use crate::HeapOptions;
use crate::heap::REGION_SIZE;
use crate::memory::{Claim, HeapMemory};
use crate::mutator;
use crate::tlab::{Request, Tlabs};

/// Hands out the heap from one end to the other. Nothing moves and there are no barriers, so a fault that goes away
/// under it lies in a collector or in the roots.
pub struct Epsilon {
    memory: HeapMemory,
    used: Mutex<Bytes>,
    tlabs: Tlabs,
    initial: Bytes,
}

impl Epsilon {
    pub fn new(options: HeapOptions) -> io::Result<Self> {
        let size = options.checked(REGION_SIZE, REGION_SIZE)?.maximum;
        let memory = HeapMemory::new(size, size)?;
        if options.pretouches {
            memory.pretouch(options.minimum.min(size))?;
        }
        let tlabs = Tlabs::new(options.tlab, size);
        Ok(Self { memory, used: Mutex::default(), tlabs, initial: options.minimum })
    }

    fn claim(&self, request: Request) -> Option<Claim> {
        let (heap, mut used) = (self.memory.range(), self.used.lock());
        let size = Some(request.most.min(heap.size() - *used)).filter(|&size| size >= request.least)?;
        let range = Range::new(heap.start + *used, size);
        self.memory.commit(range.end).ok()?;
        *used += size;
        // SAFETY: this part of the heap has never been handed out.
        Some(unsafe { Claim::new(range, None) })
    }
}

// SAFETY: memory is handed out once, while it is still zero, and nothing is moved or freed.
unsafe impl Collector for Epsilon {
    fn name(&self) -> &'static str {
        "Epsilon"
    }

    fn start(&self, runtime: &'static dyn Runtime) {
        let maximum = self.memory.range().size();
        runtime.events().heap_started.publish(|| HeapStarted { collector: self.name(), maximum, regions: None });
    }

    fn fast_paths(&self) -> FastPaths {
        FastPaths::default()
    }

    fn adopt_image(&self, chunks: &[Range]) -> bool {
        let heap = self.memory.range();
        let end = chunks.last().map_or(heap.start, |last| last.end.align_up(page_size()));
        *self.used.lock() = end.min(heap.end) - heap.start;
        self.memory.commit(end).is_ok()
    }

    fn attach(&self, _thread: &ThreadBlock) {}

    fn detach(&self, thread: &ThreadBlock) {
        self.tlabs.detach(thread);
        mutator::forget(thread);
    }

    fn allocate(&self, thread: &ThreadBlock, size: Bytes) -> Option<Address> {
        self.tlabs.allocate(thread, size, |request| self.claim(request))
    }

    fn collect(&self, _world: &dyn StoppedWorld, _cause: Cause) {}

    fn after_store(&self, _slots: &[Slot]) {}

    fn pin(&self, _object: ObjectRef) {}

    fn unpin(&self, _object: ObjectRef) {}

    fn usage(&self) -> HeapUsage {
        let size = self.memory.range().size();
        HeapUsage {
            used: *self.used.lock(),
            capacity: size,
            initial: self.initial,
            maximum: size,
            ..HeapUsage::default()
        }
    }
}
