//! The collector's end of the snapshot barrier.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bromo_layout::{Address, Bytes, ObjectRef, Slot, ThreadBlock};
use bromo_runtime::StoppedWorld;
use parking_lot::Mutex;

use crate::heap::Snapshot;
use crate::marking::Liveness;
use crate::mutator;

/// A thread hands over so many references at a time.
const BUFFER_LENGTH: usize = 1024;

/// The references that threads have overwritten, or read weakly, while marking runs.
#[derive(Default)]
pub struct SnapshotBarrier {
    is_on: AtomicBool,
    handed_over: Mutex<Vec<Vec<ObjectRef>>>,
}

impl SnapshotBarrier {
    /// Forgets all that was logged before.
    pub fn switch(&self, world: &dyn StoppedWorld, is_on: bool) {
        self.is_on.store(is_on, Relaxed);
        world.for_each_thread(&mut |thread| {
            self.attach(thread);
            thread.snapshot_buffer.top.take();
            thread.snapshot_buffer.end.take();
        });
        self.take();
    }

    pub fn attach(&self, thread: &ThreadBlock) {
        thread.is_marking.set(self.is_on.load(Relaxed).into());
    }

    #[inline]
    pub fn log(&self, thread: &ThreadBlock, snapshot: &Snapshot, object: ObjectRef) {
        let buffer = &thread.snapshot_buffer;
        if buffer.top.get() == buffer.end.get() {
            self.renew(thread, snapshot);
        }
        // SAFETY: the buffer has room, and is this thread's own.
        unsafe { &*buffer.top.get().as_ptr::<Slot>() }.store(Some(object));
        buffer.top.set(buffer.top.get() + Bytes(size_of::<Slot>()));
    }

    #[cold]
    fn renew(&self, thread: &ThreadBlock, snapshot: &Snapshot) {
        self.flush(thread, snapshot);
        mutator::with(thread, |mutator| {
            mutator.logged.resize_with(BUFFER_LENGTH, Slot::default);
            let room = mutator.logged.as_ptr_range();
            thread.snapshot_buffer.top.set(Address::of(room.start));
            thread.snapshot_buffer.end.set(Address::of(room.end));
        });
    }

    /// Takes the buffer away, and hands over what is not known to be live. An entry that a young pause has made stale
    /// lies outside the snapshot, and is dropped unread.
    pub fn flush(&self, thread: &ThreadBlock, snapshot: &Snapshot) {
        let (top, _) = (thread.snapshot_buffer.top.take(), thread.snapshot_buffer.end.take());
        let unmarked: Vec<_> = mutator::with(thread, |mutator| {
            let logged = mutator.logged.iter().take_while(|entry| entry.address() < top);
            logged.filter_map(Slot::load).filter(|&object| !snapshot.is_live(object)).collect()
        });
        self.hand_over(unmarked);
    }

    pub fn hand_over(&self, objects: Vec<ObjectRef>) {
        if !objects.is_empty() {
            self.handed_over.lock().push(objects);
        }
    }

    pub fn take(&self) -> Vec<Vec<ObjectRef>> {
        std::mem::take(&mut self.handed_over.lock())
    }
}
