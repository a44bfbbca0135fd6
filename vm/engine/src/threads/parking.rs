//! Sleeping, parking and interrupts.

use std::time::{Duration, Instant};

use bromo_threads::{deadline_after, has_passed};

use super::{Thread, ThreadData};
use crate::errors::Error;
use crate::{Handle, JavaResult, ThreadStatus};

impl ThreadData {
    /// Wakes the thread from any wait, after Java code has set its `interrupted` field.
    pub fn interrupt(&self) {
        self.signal.parker.unpark();
        self.permit.unpark();
    }

    /// For the thread itself, while it is safe. It returns after [`wake`](Self::wake) or an interrupt, or earlier.
    pub fn await_wake_up(&self, deadline: Option<Instant>) {
        self.signal.parker.park(deadline);
    }

    pub fn wake(&self) {
        self.signal.parker.unpark();
    }

    pub fn unpark(&self) {
        self.permit.unpark();
    }
}

impl Thread<'_> {
    pub fn is_interrupted(&self) -> bool {
        let interrupted = self.vm.known().fields.thread_interrupted;
        self.java_thread().is_some_and(|object| object.get_boolean(self, interrupted))
    }

    /// Clears a pending interrupt, and returns whether there was one.
    pub fn take_interrupt(&self) -> bool {
        let interrupted = self.java_thread().filter(|_| self.is_interrupted());
        interrupted.inspect(|object| object.set(self, self.vm.known().fields.thread_interrupted, false)).is_some()
    }

    /// The same, but throws `InterruptedException` for it.
    pub(crate) fn check_interrupt(&mut self, message: Option<&str>) -> JavaResult<()> {
        if self.take_interrupt() { Err(self.throw_with(Error::INTERRUPTED, message, None)) } else { Ok(()) }
    }

    pub(crate) fn set_status_of(&self, other: &ThreadData, status: ThreadStatus) {
        if other.block.thread_object.load().is_some() {
            // SAFETY: `other` is attached, so its slot is a root.
            self.vm.library.set_thread_status(self, unsafe { Handle::of_root(&other.block.thread_object) }, status);
        }
    }

    /// Shows `status` to other threads while `wait` runs.
    pub(crate) fn with_status<R>(&mut self, status: ThreadStatus, wait: impl FnOnce(&mut Self) -> R) -> R {
        self.statistics.begin_wait(status, &self.vm.threads.counts);
        self.set_status_of(self, status);
        let result = wait(self);
        self.statistics.end_wait();
        self.set_status_of(self, ThreadStatus::Runnable);
        result
    }

    /// `Thread.sleep`
    pub fn sleep(&mut self, time: Duration) -> JavaResult<()> {
        let (data, deadline) = (self.data(), deadline_after(Some(time)));
        self.with_status(ThreadStatus::Sleeping, |thread| {
            while !thread.is_interrupted() && !has_passed(deadline) {
                thread.blocked(|| data.signal.parker.park(deadline));
            }
        });
        self.check_interrupt(Some("sleep interrupted"))
    }

    /// `Unsafe.park`
    pub fn park(&mut self, timeout: Option<Duration>) {
        let data = self.data();
        if data.permit.try_take() || self.is_interrupted() || timeout == Some(Duration::ZERO) {
            return;
        }
        let status = if timeout.is_some() { ThreadStatus::TimedParked } else { ThreadStatus::Parked };
        self.with_status(status, |thread| thread.blocked(|| data.permit.park(deadline_after(timeout))));
    }
}
