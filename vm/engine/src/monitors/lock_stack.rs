//! A thread's lock stack. It grows, since optimised code cannot take an exception from `monitorenter`.

use bromo_layout::thread::LockEntry;
use bromo_layout::{Address, Bytes, ObjectRef};

use crate::threads::{Thread, ThreadData};
use crate::{Handle, JavaResult, Map};

pub(super) const ENTRY_SIZE: usize = size_of::<LockEntry>();
const FIRST_CAPACITY: usize = 63;
/// Frames take more room than their monitors, so only a loop that enters and never exits gets here.
const LARGEST: Bytes = Bytes::mib(1024);
/// A lock stack up to this deep is searched, and a deeper one has an index.
const SEARCHED_DEPTH: usize = 32;

/// Where on a deep lock stack each object has its oldest entry.
///
/// Generated code pushes and pops without telling it. So the entries that it has seen are marked, which are always the
/// oldest ones, and what it says of an object is checked against the stack.
#[derive(Default)]
pub(crate) struct LockIndex {
    oldest: Map<ObjectRef, usize>,
    /// How many collections there had been when it was built. Objects move in each.
    collections: u32,
}

impl LockIndex {
    fn find<'a>(&self, entries: &'a [LockEntry], object: ObjectRef) -> Option<&'a LockEntry> {
        entries.get(*self.oldest.get(&object)?).filter(|entry| entry.object.load() == Some(object))
    }

    fn update(&mut self, entries: &[LockEntry], collections: u32) {
        let mut first = entries.iter().rposition(|entry| entry.is_indexed.get()).map_or(0, |last| last + 1);
        if self.collections != collections || self.oldest.len() > 4 * entries.len() {
            (*self, first) = (Self { oldest: Map::default(), collections }, 0);
        }
        for (index, entry) in entries.iter().enumerate().skip(first) {
            entry.is_indexed.set(true);
            if let Some(object) = entry.object.load().filter(|&object| self.find(&entries[..index], object).is_none()) {
                self.oldest.insert(object, index);
            }
        }
    }
}

impl ThreadData {
    /// No entry is borrowed meanwhile.
    fn set_lock_capacity(&self, capacity: usize) {
        let mut memory = self.lock_memory.borrow_mut();
        memory.resize_with(1 + capacity, LockEntry::default);
        memory.shrink_to_fit();
        self.block.lock_stack.set(Address::of(memory[1..].as_ptr()));
        self.block.lock_limit.set((capacity * ENTRY_SIZE) as u32);
    }

    /// For a record that no thread is using.
    pub(crate) fn reset_lock_stack(&self) {
        self.set_lock_capacity(FIRST_CAPACITY);
        self.lock_index.take();
    }

    /// The first `count` entries of the lock stack.
    #[inline]
    pub(crate) fn lock_entries(&self, count: usize) -> &[LockEntry] {
        let capacity = self.block.lock_limit.get() as usize / ENTRY_SIZE;
        // SAFETY: there are that many entries. They move only through `&mut Thread`, or when the thread has ended.
        unsafe { std::slice::from_raw_parts(self.block.lock_stack.get().as_ptr(), count.min(capacity)) }
    }

    /// The monitors that Java frames have entered, oldest first.
    #[inline]
    pub(crate) fn locks(&self) -> &[LockEntry] {
        self.lock_entries(self.block.lock_top.get() as usize / ENTRY_SIZE)
    }

    /// Whether the calling thread, which is this one, holds a monitor. `None` if its newest entries do not tell.
    pub(crate) fn has_recent_lock(&self, object: ObjectRef) -> Option<bool> {
        let entries = self.locks();
        let is_found = entries.iter().rev().take(SEARCHED_DEPTH).any(|entry| entry.object.load() == Some(object));
        (is_found || entries.len() <= SEARCHED_DEPTH && self.jni_locks.borrow().is_empty()).then_some(is_found)
    }
}

impl Thread<'_> {
    /// The oldest entry for `object`.
    pub(super) fn find_lock(&self, object: ObjectRef) -> Option<&LockEntry> {
        let entries = self.locks();
        if entries.len() <= SEARCHED_DEPTH {
            return entries.iter().find(|entry| entry.object.load() == Some(object));
        }
        let mut index = self.lock_index.borrow_mut();
        index.update(entries, self.vm.collections.stops());
        index.find(entries, object)
    }

    /// There is room for the entry.
    pub(super) fn push_lock(&self, object: Handle, is_recursive: bool) {
        let depth = self.locks().len();
        // SAFETY: the entry is a root once the top has moved.
        self.lock_entries(depth + 1)[depth].set(Some(unsafe { object.raw(self) }), is_recursive);
        self.block.lock_top.update(|top| top + ENTRY_SIZE as u32);
    }

    /// Takes out the entry at `index`, and returns whether it was recursive.
    pub(super) fn remove_lock(&self, index: usize) -> bool {
        let entries = &self.locks()[index..];
        let was_recursive = entries[0].is_recursive.get();
        for pair in entries.windows(2) {
            pair[0].set(pair[1].object.load(), pair[1].is_recursive.get());
        }
        self.block.lock_top.update(|top| top - ENTRY_SIZE as u32);
        was_recursive
    }

    /// Moves the newest entry down to `index`.
    pub(crate) fn sink_newest_lock(&self, index: usize) {
        for pair in self.locks()[index..].windows(2).rev() {
            let (object, is_recursive) = (pair[0].object.load(), pair[0].is_recursive.get());
            pair[0].set(pair[1].object.load(), pair[1].is_recursive.get());
            pair[1].set(object, is_recursive);
        }
    }

    /// Makes room for so many more entries. It reaches a safepoint only to throw.
    #[inline]
    pub(crate) fn reserve_locks(&mut self, count: usize) -> JavaResult<()> {
        let needed = self.block.lock_top.get() as usize + count * ENTRY_SIZE;
        if needed > LARGEST.0 {
            return Err(self.throw_stack_overflow());
        }
        if needed > self.block.lock_limit.get() as usize {
            self.set_lock_capacity(needed.next_power_of_two() / ENTRY_SIZE);
        }
        Ok(())
    }
}
