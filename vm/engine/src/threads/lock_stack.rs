//! The memory of a thread's lock stack. It grows, since optimised code cannot take an exception from `monitorenter`.

use bromo_layout::thread::LockEntry;
use bromo_layout::{Address, Bytes};

use super::{Thread, ThreadData};
use crate::JavaResult;

const ENTRY_SIZE: usize = size_of::<LockEntry>();
const FIRST_CAPACITY: usize = 63;
/// Frames take more room than their monitors, so only a loop that enters and never exits gets here.
const LARGEST: Bytes = Bytes::mib(1024);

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
    pub(super) fn reset_lock_stack(&self) {
        self.set_lock_capacity(FIRST_CAPACITY);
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
    pub fn locks(&self) -> &[LockEntry] {
        self.lock_entries(self.block.lock_top.get() as usize / ENTRY_SIZE)
    }
}

impl Thread<'_> {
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
