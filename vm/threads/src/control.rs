//! The words through which one thread is stopped.
//!
//! A thread is either *running*, and polls, or *safe*: blocked or in native code, with its frames walkable. To stop it,
//! another sets its `poll` and waits until it is safe. To start running, a thread publishes its state and then reads its
//! `poll`, so one of the two always sees the other. A thread that has *blocked* has a full fence between the two steps.
//! For any other the fence is asymmetric, since threads return from native code far more often than they are stopped.

use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use bromo_layout::ThreadBlock;
use bromo_os::Address;

use crate::parker::Parker;
use crate::sync::{AtomicU32, AtomicUsize, back_off, light_fence, tries};

/// The bits of `poll`. The thread must stay safe, for a safepoint or for a handshake.
pub(crate) const SAFEPOINT: u32 = 1;
pub(crate) const HANDSHAKE: u32 = 2;
const HELD: u32 = SAFEPOINT | HANDSHAKE;
/// It has parked for that, and must be woken.
const PARKED: u32 = 4;
/// It has something to do itself, such as to throw an exception.
const REQUEST: u32 = 8;

/// Most handshakes end sooner than a parked thread wakes. A thread that parked for each could be starved by a series.
const HANDSHAKE_SPINS: u32 = tries(1000);

/// The part of a thread's [`Control`] that generated code does not read.
#[derive(Default)]
pub struct ControlData {
    /// What `stack_limit` is when it does not stand in for a poll.
    real_stack_limit: AtomicUsize,
    parker: Parker,
}

/// One thread's state and poll. The three words are those of its [`ThreadBlock`].
#[derive(Clone, Copy)]
pub struct Control<'a> {
    pub state: &'a AtomicU32,
    pub poll: &'a AtomicU32,
    pub stack_limit: &'a AtomicUsize,
    pub data: &'a ControlData,
}

/// For the thread itself.
impl Control<'_> {
    /// Starts running, once no other thread holds this one.
    #[inline]
    pub fn start_running(self) {
        if self.state.load(Relaxed) & ThreadBlock::BLOCKED != 0 {
            self.state.swap(ThreadBlock::RUNNING, SeqCst);
        } else {
            self.state.store(ThreadBlock::RUNNING, Relaxed);
            light_fence();
        }
        self.poll();
    }

    /// Becomes safe. It wakes nobody, which keeps native calls cheap.
    #[inline]
    pub fn stop_running(self) {
        self.state.store(ThreadBlock::SAFE, Release);
    }

    /// The same for a wait. It is then cheaper to stop, and dearer to start.
    #[inline]
    pub fn block(self) {
        self.state.store(ThreadBlock::BLOCKED, Release);
    }

    /// Whether the thread is wanted at a safepoint or for a handshake, or has a request.
    #[inline]
    pub fn is_polled(self) -> bool {
        self.poll.load(SeqCst) != 0
    }

    /// Stays safe here for as long as another thread holds this one.
    #[inline]
    pub fn poll(self) {
        if self.is_held() {
            self.wait_while_held();
        }
    }

    #[cold]
    fn wait_while_held(self) {
        let mark_parked = |poll| (poll & HELD != 0).then_some(poll | PARKED);
        while self.is_held() {
            self.block();
            for _ in (0..HANDSHAKE_SPINS).take_while(|_| self.poll.load(Relaxed) & HANDSHAKE != 0) {
                std::hint::spin_loop();
            }
            while self.poll.fetch_update(SeqCst, SeqCst, mark_parked).is_ok() {
                self.data.parker.park(None);
            }
            self.state.swap(ThreadBlock::RUNNING, SeqCst);
        }
    }

    #[inline]
    pub fn has_request(self) -> bool {
        self.poll.load(Relaxed) & REQUEST != 0
    }

    /// The thread is running.
    pub fn clear_request(self) {
        self.disarm(REQUEST);
    }

    /// The lowest address that Java frames may take.
    #[inline]
    pub fn stack_limit(self) -> Address {
        Address(self.data.real_stack_limit.load(Relaxed))
    }

    /// The thread is running.
    pub fn set_stack_limit(self, limit: Address) {
        let old = self.data.real_stack_limit.swap(limit.0, SeqCst);
        // If this fails a poll is pending, and the real limit is put back after it.
        let _ = self.stack_limit.compare_exchange(old, limit.0, SeqCst, SeqCst);
    }
}

/// For other threads too.
impl Control<'_> {
    #[inline]
    pub fn is_running(self) -> bool {
        self.state.load(SeqCst) == ThreadBlock::RUNNING
    }

    /// If so once its poll is armed, the thread will see that without a heavy fence.
    pub(crate) fn is_blocked(self) -> bool {
        self.state.load(SeqCst) & ThreadBlock::BLOCKED != 0
    }

    /// Whether it has not run since [`set_unchanged`](Self::set_unchanged).
    pub fn is_unchanged(self) -> bool {
        self.state.load(SeqCst) & ThreadBlock::UNCHANGED != 0
    }

    /// It is stopped. This does nothing to the calling thread, or to one that is just finding out that it is held.
    pub fn set_unchanged(self, is_unchanged: bool) {
        let flag = if is_unchanged { ThreadBlock::UNCHANGED } else { 0 };
        let change = |state| {
            (state != ThreadBlock::RUNNING && state & ThreadBlock::UNCHANGED != flag)
                .then_some(state ^ ThreadBlock::UNCHANGED)
        };
        let _ = self.state.fetch_update(SeqCst, SeqCst, change);
    }

    /// Has the thread's polls fire until it clears the request. It is the calling thread, or is stopped.
    pub fn raise_request(self) {
        self.arm(REQUEST);
    }

    #[inline]
    pub(crate) fn is_held(self) -> bool {
        self.poll.load(SeqCst) & HELD != 0
    }

    /// Prologues poll through the stack limit.
    pub(crate) fn arm(self, bit: u32) {
        self.poll.fetch_or(bit, SeqCst);
        self.stack_limit.store(usize::MAX, SeqCst);
    }

    /// The limit is put back first, since a failed check with no poll pending is taken for an overflow.
    /// Returns what `poll` was.
    fn disarm(self, bits: u32) -> u32 {
        self.stack_limit.store(self.stack_limit().0, SeqCst);
        if self.poll.load(SeqCst) & !bits != 0 {
            self.stack_limit.store(usize::MAX, SeqCst);
        }
        self.poll.fetch_and(!bits, SeqCst)
    }

    /// For a thread whose poll has been armed. Most get there within microseconds.
    pub(crate) fn await_safe(self) {
        let mut attempt = 0;
        while self.is_running() {
            back_off(attempt);
            attempt = attempt.saturating_add(1);
        }
    }

    /// Lets a thread that is safe go on. Returns whether the caller must also [`wake`](Self::wake) it.
    pub(crate) fn release(self) -> bool {
        self.disarm(HELD | PARKED) & PARKED != 0
    }

    pub(crate) fn wake(self) {
        self.data.parker.unpark();
    }
}
