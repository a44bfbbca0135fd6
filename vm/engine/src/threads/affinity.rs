//! The processors that a thread may run on.

#[derive(Clone, Copy)]
pub(super) struct Affinity {
    thread: libc::pid_t,
    processors: libc::cpu_set_t,
}

impl Affinity {
    /// The calling thread's. `None` on a machine with more processors than a set can hold.
    pub fn own() -> Option<Self> {
        // SAFETY: zeros are the empty set, and it has the size that the system is told.
        unsafe {
            let mut own = Self { thread: libc::gettid(), processors: std::mem::zeroed() };
            (libc::sched_getaffinity(0, size_of_val(&own.processors), &mut own.processors) == 0).then_some(own)
        }
    }

    /// The same without the processor that the caller is on.
    pub fn without_current(mut self) -> Self {
        // SAFETY: the system's set has fitted in this one, so the number of any processor does.
        unsafe { usize::try_from(libc::sched_getcpu()).map(|cpu| libc::CPU_CLR(cpu, &mut self.processors)).ok() };
        self
    }

    /// Any thread may call this. The system refuses an empty set.
    pub fn apply(self) {
        // SAFETY: the set has that size.
        unsafe { libc::sched_setaffinity(self.thread, size_of_val(&self.processors), &self.processors) };
    }
}
