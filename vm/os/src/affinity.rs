//! The processors that a thread may run on.

use std::io;

use crate::error::check;
use crate::thread::{self, KernelId};

/// Linux is built for at most this many, which is more than a `cpu_set_t` holds.
const MOST_PROCESSORS: usize = 8192;
const WORD_BITS: usize = usize::BITS as usize;

/// A thread, and a set of processors for it.
#[derive(Clone, Copy)]
pub struct Affinity {
    thread: KernelId,
    processors: [usize; MOST_PROCESSORS / WORD_BITS],
}

impl Affinity {
    /// The calling thread's.
    pub fn own() -> io::Result<Self> {
        let mut own = Self { thread: thread::current_id(), processors: [0; _] };
        let (size, set) = (size_of_val(&own.processors), own.processors.as_mut_ptr());
        // SAFETY: the set has the size that the system is told.
        check(unsafe { libc::sched_getaffinity(0, size, set.cast()) })?;
        Ok(own)
    }

    /// How many processors are in the set.
    pub fn count(&self) -> usize {
        self.processors.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The same without the processor that the caller is on.
    pub fn without_current(mut self) -> io::Result<Self> {
        // SAFETY: the call takes no arguments.
        let current = usize::try_from(unsafe { libc::sched_getcpu() }).map_err(|_| io::Error::last_os_error())?;
        if let Some(word) = self.processors.get_mut(current / WORD_BITS) {
            *word &= !(1 << (current % WORD_BITS));
        }
        Ok(self)
    }

    /// Binds the thread to the set. Any thread may call this. The system refuses an empty set.
    pub fn apply(&self) -> io::Result<()> {
        let (size, set) = (size_of_val(&self.processors), self.processors.as_ptr());
        // SAFETY: the set has the size that the system is told.
        check(unsafe { libc::sched_setaffinity(self.thread, size, set.cast()) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_can_give_up_every_processor_but_the_last() {
        for left in (1..Affinity::own().unwrap().count()).rev() {
            Affinity::own().unwrap().without_current().unwrap().apply().unwrap();
            assert_eq!(Affinity::own().unwrap().count(), left);
        }
        assert!(Affinity::own().unwrap().without_current().unwrap().apply().is_err());
    }
}
