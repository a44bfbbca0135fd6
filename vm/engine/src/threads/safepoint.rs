//! Stopping threads.
//!
//! A thread is either *running*, and polls, or *safe*: blocked or in native code, with its frames walkable. To stop the
//! world, a thread sets every `poll` and waits until all others are safe. To start running, a thread publishes its state
//! and then reads its `poll`, so one of the two always sees the other.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use bromo_layout::{Address, ThreadBlock};
use bromo_runtime::events::SafepointEnded;
use parking_lot::{Condvar, Mutex};

use super::{Thread, ThreadData};
use crate::Vm;

const SAFE: u32 = ThreadBlock::SAFE;
const RUNNING: u32 = ThreadBlock::RUNNING;

/// The bits of `poll`: the world is being stopped, and there is a [request](super::requests) for this thread.
const WORLD: u32 = 1;
pub(super) const REQUEST: u32 = 2;

/// Where threads wait for the world to start again.
#[derive(Default)]
pub(super) struct Gate {
    pub lock: Mutex<()>,
    pub opened: Condvar,
}

/// How often, and for how long, the world has been stopped.
#[derive(Clone, Copy, Default)]
pub struct SafepointTally {
    pub count: u64,
    /// The part of `time` that threads took to stop.
    pub time_to_stop: Duration,
    pub time: Duration,
    last_end: Option<Instant>,
}

impl SafepointTally {
    /// Adds a safepoint that ends now.
    fn add(&mut self, vm: &Vm, asked: Instant, reached: Instant) {
        let now = Instant::now();
        let since_previous = asked - self.last_end.replace(now).unwrap_or(vm.started);
        self.count += 1;
        self.time_to_stop += reached - asked;
        self.time += now - asked;
        vm.events.safepoint_ended.publish(|| SafepointEnded { requested: asked, reached, end: now, since_previous });
    }
}

impl ThreadData {
    /// Starts running, after any safepoint that is in progress.
    ///
    /// # Safety
    /// This is the calling thread's record, and it is not running.
    #[inline]
    pub unsafe fn resume<'s>(&'static self) -> Thread<'s> {
        self.block.state.swap(RUNNING, Ordering::SeqCst);
        if self.block.poll.load(Ordering::SeqCst) != 0 {
            self.wait_for_world();
        }
        // SAFETY: the caller's contract, and the state just set.
        unsafe { Thread::assume_running(self) }
    }

    pub fn is_running(&self) -> bool {
        self.block.state.load(Ordering::SeqCst) == RUNNING
    }

    /// Prologues poll through the stack limit.
    pub(super) fn arm_poll(&self, bit: u32) {
        self.block.poll.fetch_or(bit, Ordering::SeqCst);
        self.block.stack_limit.store(usize::MAX, Ordering::SeqCst);
    }

    /// The limit is put back first, since a failed check with no poll pending is taken for an overflow.
    pub(super) fn disarm_poll(&self, bit: u32) {
        self.block.stack_limit.store(self.stack_limit().0, Ordering::SeqCst);
        if self.block.poll.load(Ordering::SeqCst) & !bit != 0 {
            self.block.stack_limit.store(usize::MAX, Ordering::SeqCst);
        }
        self.block.poll.fetch_and(!bit, Ordering::SeqCst);
    }

    #[cold]
    fn wait_for_world(&self) {
        let gate = &self.vm.threads.gate;
        let is_stopped = || self.block.poll.load(Ordering::SeqCst) & WORLD != 0;
        while is_stopped() {
            self.block.state.store(SAFE, Ordering::Release);
            gate.opened.wait_while(&mut gate.lock.lock(), |()| is_stopped());
            self.block.state.swap(RUNNING, Ordering::SeqCst);
        }
    }
}

impl Thread<'_> {
    /// Stops running. See [`ThreadData::resume`].
    #[inline]
    pub fn suspend(self) {
        self.block.state.store(SAFE, Ordering::Release);
    }

    /// Runs `work`, which may block or be native code, while safepoints go ahead without this thread.
    #[inline]
    pub fn blocked<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.block.state.store(SAFE, Ordering::Release);
        let result = work();
        // SAFETY: this thread stopped running just above.
        *self = unsafe { self.data().resume() };
        result
    }

    #[inline]
    pub(crate) fn is_polled(&self) -> bool {
        self.block.poll.load(Ordering::SeqCst) != 0
    }

    /// Stops here if the world is being stopped.
    #[inline]
    pub fn poll(&mut self) {
        if self.is_polled() {
            self.wait_for_world();
        }
    }

    /// Runs `operation` while every other thread is safe. It is given all threads, this one too, and must not allocate.
    pub fn stop_the_world<R>(&mut self, operation: impl FnOnce(&Self, &[&'static ThreadData]) -> R) -> R {
        let threads = &self.vm.threads;
        let list = self.blocked(|| threads.list.lock());
        let others = || list.iter().filter(|&&other| !std::ptr::eq(other, self.data()));
        let asked = Instant::now();
        for other in others() {
            other.arm_poll(WORLD);
        }
        others().for_each(|other| wait_until_safe(other));
        let reached = Instant::now();
        list.iter().for_each(|thread| thread.thaw_backlog());
        let result = operation(self, &list);
        let gate = threads.gate.lock.lock();
        for other in others() {
            other.disarm_poll(WORLD);
        }
        drop(gate);
        threads.gate.opened.notify_all();
        threads.safepoints.lock().add(self.vm, asked, reached);
        result
    }
}

/// For generated code that has set its state to running, and then found its `poll` set.
pub(crate) extern "C" fn await_world(block: Address) {
    // SAFETY: generated code passes its own thread's block.
    unsafe { ThreadData::from_block(block) }.wait_for_world();
}

/// Threads do not announce that they are safe, which keeps native calls cheap. Most get there within microseconds.
fn wait_until_safe(thread: &ThreadData) {
    for attempt in (0u64..).take_while(|_| thread.is_running()) {
        match attempt {
            0..100 => std::hint::spin_loop(),
            100..200 => std::thread::yield_now(),
            _ => std::thread::sleep(Duration::from_micros(20)),
        }
    }
}
