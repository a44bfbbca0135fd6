//! Safepoints and handshakes, as the engine's threads take part in them. [`bromo_threads`] has the protocol.

use std::time::{Duration, Instant};

use bromo_runtime::events::SafepointEnded;
use bromo_runtime::without_unwinding;
use bromo_threads::{Control, LockedList, Member, StopTimes, Stopped};

use super::{Thread, ThreadData};
use crate::Vm;

/// A thread whose frames, monitors and roots can be read: the calling one, or one that it has stopped.
pub type StoppedThread<'a> = Stopped<'a, ThreadData>;

/// How often, and for how long, the world has been stopped.
#[derive(Clone, Copy, Default)]
pub struct SafepointStatistics {
    pub count: u64,
    /// The part of `time` that threads took to stop.
    pub time_to_stop: Duration,
    pub time: Duration,
    last_end: Option<Instant>,
}

impl SafepointStatistics {
    /// Adds a safepoint that ends now.
    fn add(&mut self, vm: &Vm, StopTimes { requested, reached }: StopTimes) {
        let end = Instant::now();
        let since_previous = requested - self.last_end.replace(end).unwrap_or(vm.started);
        self.count += 1;
        self.time_to_stop += reached - requested;
        self.time += end - requested;
        vm.events.safepoint_ended.publish(|| SafepointEnded { requested, reached, end, since_previous });
    }
}

// SAFETY: a `Thread` exists only while its record is running, and a registration lists that once.
unsafe impl Member for ThreadData {
    #[inline]
    unsafe fn control(&self) -> Control<'_> {
        Self::control(self)
    }
}

impl ThreadData {
    #[inline]
    pub(crate) fn control(&self) -> Control<'_> {
        let block = &self.block;
        Control { state: &block.state, poll: &block.poll, stack_limit: &block.stack_limit, data: &self.control_data }
    }

    /// Starts running, after any safepoint or handshake that is in progress.
    ///
    /// # Safety
    /// This is the calling thread's record, and it is not running.
    #[inline]
    pub unsafe fn resume<'s>(&'static self) -> Thread<'s> {
        self.control().start_running();
        // SAFETY: the caller's contract, and the state just set.
        unsafe { Thread::assume_running(self) }
    }

    /// Whether the thread is in Java code or the runtime at this moment, and neither blocked nor in native code.
    pub fn is_running(&self) -> bool {
        self.control().is_running()
    }
}

/// Whoever is given a stopped thread may change its frames, as a debugger does, so the next collection looks at them.
fn expect_changes(thread: &StoppedThread) {
    thread.control().set_unchanged(false);
}

/// The right to stop single threads. While it lasts no collection runs, and no thread attaches or detaches.
pub struct Handshakes<'a> {
    own: StoppedThread<'a>,
    list: LockedList<'a, ThreadData>,
}

impl Handshakes<'_> {
    /// Every attached thread, oldest first.
    pub fn threads(&self) -> &[&'static ThreadData] {
        self.list.members()
    }

    /// Runs `operation` while `targets` are stopped. A record that was found earlier may be another thread's by now.
    pub fn with<R>(&self, targets: &[&'static ThreadData], operation: impl FnOnce(&[StoppedThread]) -> R) -> R {
        self.list.handshake(self.own, targets, |stopped| {
            stopped.iter().for_each(expect_changes);
            operation(stopped)
        })
    }

    /// Runs `operation` for each thread that `is_wanted` accepts. None waits for another that is slow to stop.
    pub fn with_each(&self, is_wanted: impl Fn(&ThreadData) -> bool, mut operation: impl FnMut(StoppedThread)) {
        self.list.handshake_each(self.own, is_wanted, |stopped| {
            expect_changes(&stopped);
            operation(stopped);
        });
    }
}

impl Thread<'_> {
    /// Stops running. See [`ThreadData::resume`].
    #[inline]
    pub fn suspend(self) {
        self.control().stop_running();
    }

    /// Runs `work`, which may block or be native code, while safepoints go ahead without this thread.
    #[inline]
    pub fn blocked<R>(&mut self, work: impl FnOnce() -> R) -> R {
        /// A `Thread` is running again even when a panic is caught.
        struct Resume<'a>(Control<'a>);

        impl Drop for Resume<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.start_running();
            }
        }

        self.control().block();
        let _resume = Resume(self.control());
        work()
    }

    #[inline]
    pub(crate) fn is_polled(&self) -> bool {
        self.control().is_polled()
    }

    /// Stops here if a safepoint or a handshake is waiting for this thread.
    #[inline]
    pub fn poll(&mut self) {
        self.control().poll();
    }

    /// This thread, for functions that can look at any stopped one.
    #[inline]
    pub fn as_stopped(&self) -> StoppedThread<'_> {
        // SAFETY: it is the calling thread.
        unsafe { Stopped::assume(self.data()) }
    }

    /// Runs `operation`, which can stop the threads that it is about while the others run on. It cannot allocate.
    pub fn handshake<R>(&mut self, operation: impl FnOnce(&Self, &Handshakes) -> R) -> R {
        let threads = &self.vm.threads;
        let list = self.blocked(|| threads.list.lock());
        without_unwinding(|| operation(self, &Handshakes { own: self.as_stopped(), list }))
    }

    /// Runs `operation` while every other thread is safe. It is given all threads, this one too, and cannot allocate.
    pub fn stop_the_world<R>(&mut self, operation: impl FnOnce(&Self, &[StoppedThread]) -> R) -> R {
        self.stop_all(|thread, all, _| {
            let result = operation(thread, all);
            all.iter().for_each(expect_changes);
            result
        })
    }

    /// The same for an operation that looks at no other thread.
    pub fn at_safepoint<R>(&mut self, operation: impl FnOnce(&Self) -> R) -> R {
        self.stop_all(|thread, _, _| operation(thread))
    }

    /// `operation` changes frames only as a collection does. It is also told when the stop was requested.
    pub(crate) fn stop_all<R>(&mut self, operation: impl FnOnce(&Self, &[StoppedThread], Instant) -> R) -> R {
        let threads = &self.vm.threads;
        let list = self.blocked(|| threads.list.lock());
        let (result, times) = list.stop_all(self.as_stopped(), |all, times| {
            for thread in all {
                thread.thaw_backlog();
            }
            (without_unwinding(|| operation(self, all, times.requested)), times)
        });
        threads.safepoints.lock().add(self.vm, times);
        result
    }
}
