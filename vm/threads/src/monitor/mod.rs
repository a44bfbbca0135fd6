//! The monitor protocol.
//!
//! A monitor is two bits in a word of its object: [`Header::LOCKED`], and [`Header::PARKED`], which asks the owner to wake
//! a thread when it lets go. Threads that block or wait queue in a side table, found by identity hash. There is nothing
//! to inflate or deflate, so a lock is as cheap after contention as before. The caller keeps track of owners.

mod wait_table;

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::Instant;

use bromo_layout::Header;
pub use wait_table::{WaitTable, Waiter, Waiters, Want};

use crate::parker::Parker;
use crate::sync::{AtomicBool, AtomicU32, tries};

/// Rounds of spinning before a thread parks, each twice as long as the last.
const SPIN_ROUNDS: u32 = tries(8);

/// The monitor of one object, for as long as that does not move.
pub trait Monitor: Copy {
    /// The record of a platform thread.
    type Platform: AsRef<Signal> + 'static;
    /// A virtual thread that has left its carrier.
    type Virtual: Copy + 'static;

    fn word(&self) -> &AtomicU32;

    /// The same for the life of the object. Several objects may share one.
    fn hash(self) -> i32;

    fn table(self) -> &'static WaitTable<Self::Platform, Self::Virtual>;

    fn is_awaited_by(self, waiter: WaiterFor<Self>) -> bool;

    /// For a waiter that has just been taken out of the table, which is still locked.
    fn unblock(self, waiter: Self::Virtual);
}

pub type WaiterFor<M> = Waiter<<M as Monitor>::Platform, <M as Monitor>::Virtual>;

/// A platform thread that is after one monitor. The object may move whenever the thread blocks.
pub trait Contender {
    type Platform: AsRef<Signal> + 'static;

    fn monitor(&self) -> impl Monitor<Platform = Self::Platform>;

    /// Notes that the thread awaits this monitor, for [`Monitor::is_awaited_by`], and returns its record.
    fn begin_awaiting(&self) -> &'static Self::Platform;

    fn end_awaiting(&self);

    /// Runs `park` while the thread is safe.
    fn block(&mut self, want: Want, park: impl FnOnce());
}

/// How a platform thread learns that it is its turn to try for a lock.
#[derive(Default)]
pub struct Signal {
    is_set: AtomicBool,
    /// An interrupt gives it a permit too.
    pub parker: Parker,
}

impl Signal {
    fn is_set(&self) -> bool {
        self.is_set.load(Acquire)
    }
}

fn try_lock(word: &AtomicU32) -> bool {
    word.load(Relaxed) & Header::LOCKED == 0 && word.fetch_or(Header::LOCKED, Acquire) & Header::LOCKED == 0
}

/// Tries for the lock for about as long as parking would take.
pub fn spin(monitor: impl Monitor) -> bool {
    for round in 0..SPIN_ROUNDS {
        if try_lock(monitor.word()) {
            return true;
        }
        for _ in 0..1 << round {
            std::hint::spin_loop();
        }
    }
    false
}

/// Asks the owner to wake a waiter, which the caller then adds to the result. `None` if there is no owner any more.
pub fn prepare_to_block<M: Monitor>(monitor: M) -> Option<Waiters<M>> {
    let waiters = Waiters::of(monitor);
    let mark = |word| (word & Header::LOCKED != 0).then_some(word | Header::PARKED);
    monitor.word().fetch_update(SeqCst, SeqCst, mark).is_ok().then_some(waiters)
}

/// A release clears `PARKED` when it wakes one thread, so that further releases stay on the fast path while that thread
/// gets going. Once it has the lock, the woken thread owes the others the bit.
pub fn restore_parked_bit(monitor: impl Monitor) {
    if Waiters::of(monitor).has(Want::Lock) {
        monitor.word().fetch_or(Header::PARKED, SeqCst);
    }
}

fn enqueue<C: Contender>(
    contender: &C,
    mut waiters: Waiters<impl Monitor<Platform = C::Platform>>,
    want: Want,
) -> &'static C::Platform {
    let own = contender.begin_awaiting();
    own.as_ref().is_set.store(false, Relaxed);
    waiters.push(want, Waiter::Platform(own));
    own
}

/// Takes a lock that the thread does not own. `was_woken` says that it has just been taken off the queue.
pub fn acquire(contender: &mut impl Contender, mut was_woken: bool) {
    while !spin(contender.monitor()) {
        let Some(waiters) = prepare_to_block(contender.monitor()) else { continue };
        let signal = enqueue(contender, waiters, Want::Lock).as_ref();
        contender.block(Want::Lock, || {
            while !signal.is_set() {
                signal.parker.park(None);
            }
        });
        was_woken = true;
    }
    if was_woken {
        contender.end_awaiting();
        restore_parked_bit(contender.monitor());
    }
}

/// Lets go of a lock that the thread owns.
pub fn release(monitor: impl Monitor) {
    if monitor.word().fetch_and(!(Header::LOCKED | Header::PARKED), SeqCst) & Header::PARKED == 0 {
        return;
    }
    let mut waiters = Waiters::of(monitor);
    match waiters.pop(Want::Lock) {
        Some(Waiter::Platform(other)) => {
            other.as_ref().is_set.store(true, Release);
            drop(waiters);
            other.as_ref().parker.unpark();
        }
        Some(Waiter::Virtual(other)) => monitor.unblock(other),
        None => {}
    }
}

/// Lets go of the lock and waits for a notification, until `deadline` or until `should_give_up` says so. Returns whether
/// the thread was notified. It then takes the lock again with [`acquire`], as one that was woken.
pub fn await_notification<C: Contender>(
    contender: &mut C,
    deadline: Option<Instant>,
    should_give_up: impl Fn(&C) -> bool,
) -> bool {
    let own = enqueue(contender, Waiters::of(contender.monitor()), Want::Notification);
    let signal = own.as_ref();
    release(contender.monitor());
    while !signal.is_set() && !should_give_up(contender) && !crate::parker::has_passed(deadline) {
        contender.block(Want::Notification, || signal.parker.park(deadline));
    }
    let mut waiters = Waiters::of(contender.monitor());
    signal.is_set() || waiters.remove_platform(Want::Lock, own) || !waiters.remove_platform(Want::Notification, own)
}

/// Moves up to `count` threads to the queue for the lock, which the caller owns. They wake as it is released.
pub fn notify<M: Monitor>(monitor: M, count: usize, mut on_notified: impl FnMut(WaiterFor<M>)) {
    let mut waiters = Waiters::of(monitor);
    for _ in 0..count {
        let Some(waiter) = waiters.pop(Want::Notification) else { break };
        on_notified(waiter);
        waiters.push(Want::Lock, waiter);
        monitor.word().fetch_or(Header::PARKED, SeqCst);
    }
}
