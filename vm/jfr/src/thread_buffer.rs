//! The memory into which one thread's Java code writes events.
//!
//! The thread writes beyond `committed` without a lock, and then moves that on. Any thread may copy out what lies
//! before it.

use std::sync::atomic::{AtomicUsize, Ordering};

use bromo_engine::objects::Global;
use bromo_layout::Address;
use parking_lot::Mutex;

/// No record can be larger, since its size has to fit in four bytes.
const LARGEST_EVENT: usize = 1 << 28;

/// Where Java code is to write.
#[derive(Clone, Copy)]
pub struct Positions {
    /// Of the event that it is writing.
    pub start: Address,
    pub end: Address,
}

struct Memory {
    /// It stays empty, and its capacity is the buffer.
    bytes: Vec<u8>,
    /// The offset up to which events have been copied out.
    drained: usize,
    /// Whether events are dropped, since their thread is excluded from recordings.
    discards: bool,
}

impl Memory {
    fn start(&mut self) -> usize {
        self.bytes.as_mut_ptr() as usize
    }
}

pub struct ThreadBuffer {
    memory: Mutex<Memory>,
    /// The address at which the last whole event ends.
    committed: AtomicUsize,
    /// The library's object that writes here.
    pub writer: Mutex<Option<Global>>,
}

impl ThreadBuffer {
    pub(crate) fn new(size: usize) -> Self {
        let mut memory = Memory { bytes: Vec::with_capacity(size), drained: 0, discards: false };
        Self { committed: memory.start().into(), memory: Mutex::new(memory), writer: Mutex::new(None) }
    }

    pub fn positions(&self) -> Positions {
        let mut memory = self.memory.lock();
        Positions { start: self.committed(), end: Address(memory.start() + memory.bytes.capacity()) }
    }

    pub fn committed(&self) -> Address {
        Address(self.committed.load(Ordering::Acquire))
    }

    /// The word to which Java code may store the end of an event, in place of calling [`Self::commit`].
    pub fn committed_word(&self) -> Address {
        Address::of(&raw const self.committed)
    }

    /// # Safety
    /// The buffer is the calling thread's, which has written all bytes up to `end`.
    pub unsafe fn commit(&self, end: Address) {
        self.committed.store(end.0, Ordering::Release);
    }

    /// Hands the events that are new to `take`.
    pub(crate) fn drain(&self, take: impl FnOnce(&[u8])) {
        self.drain_locked(&mut self.memory.lock(), take);
    }

    fn drain_locked(&self, memory: &mut Memory, take: impl FnOnce(&[u8])) {
        let end = self.committed().0.saturating_sub(memory.start()).min(memory.bytes.capacity());
        let start = std::mem::replace(&mut memory.drained, end);
        if start < end && !memory.discards {
            // SAFETY: the range is within the buffer, and its thread has finished writing it.
            take(unsafe { std::slice::from_raw_parts(memory.bytes.as_ptr().add(start), end - start) });
        }
    }

    /// Events from before the change go to `take`.
    pub(crate) fn set_discarding(&self, discards: bool, take: impl FnOnce(&[u8])) {
        let mut memory = self.memory.lock();
        if memory.discards != discards {
            self.drain_locked(&mut memory, take);
            memory.discards = discards;
        }
    }

    /// For the buffer's own thread. Drains it, and moves the `used` bytes of an unfinished event to where `wanted` more
    /// fit after them. Returns whether there is such room.
    pub(crate) fn renew(&self, used: usize, wanted: usize, usual_size: usize, take: impl FnOnce(&[u8])) -> bool {
        let mut memory = self.memory.lock();
        self.drain_locked(&mut memory, take);
        let needed = used.saturating_add(wanted);
        if used > memory.bytes.capacity() - memory.drained || needed > LARGEST_EVENT {
            return false;
        }
        let size = if needed <= usual_size { usual_size } else { needed.next_power_of_two() };
        let mut replacement = Vec::new();
        if size != memory.bytes.capacity() && replacement.try_reserve_exact(size).is_err() {
            return false;
        }
        let source = memory.start() + memory.drained;
        let _previous = (replacement.capacity() > 0).then(|| std::mem::replace(&mut memory.bytes, replacement));
        // SAFETY: both ranges have been checked against their buffers, and the previous one is not yet freed.
        unsafe { std::ptr::copy(source as *const u8, memory.bytes.as_mut_ptr(), used) };
        memory.drained = 0;
        self.committed.store(memory.start(), Ordering::Release);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unfinished_event_moves_to_a_larger_buffer() {
        let (buffer, mut drained) = (ThreadBuffer::new(8), Vec::new());
        let start = buffer.positions().start;
        // SAFETY: the buffer has eight bytes.
        unsafe {
            start.as_ptr::<[u8; 5]>().write([1, 2, 3, 4, 5]);
            buffer.commit(start.offset(3));
        }
        assert!(buffer.renew(2, 20, 8, |events| drained.extend_from_slice(events)));
        let Positions { start, end } = buffer.positions();
        // SAFETY: it has two bytes that were moved.
        let moved = unsafe { start.as_ptr::<[u8; 2]>().read() };
        assert_eq!((drained, moved, (end - start).0), (vec![1, 2, 3], [4, 5], 32));
        assert!(!buffer.renew(33, 0, 8, |_| {}) && !buffer.renew(0, usize::MAX, 8, |_| {}));
    }
}
