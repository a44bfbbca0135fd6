//! The threads that wait for monitors, found by the identity hash of the object.

use std::collections::{HashMap, VecDeque};

use foldhash::fast::FixedState;

use super::{Monitor, WaiterFor};
use crate::sync::{Mutex, MutexGuard};

const BUCKETS: usize = if cfg!(test) { 2 } else { 64 };

pub enum Waiter<P: 'static, V> {
    Platform(&'static P),
    Virtual(V),
}

impl<P, V: Copy> Clone for Waiter<P, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P, V: Copy> Copy for Waiter<P, V> {}

/// What a thread waits for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Want {
    Lock,
    Notification,
}

/// Of the objects with one hash.
struct Queues<W> {
    /// Platform threads go before virtual ones, which may need one of them as a carrier.
    for_lock: [VecDeque<W>; 2],
    for_notification: VecDeque<W>,
}

impl<W> Queues<W> {
    fn new() -> Self {
        Self { for_lock: Default::default(), for_notification: VecDeque::new() }
    }

    fn of(&mut self, want: Want) -> &mut [VecDeque<W>] {
        if want == Want::Lock { &mut self.for_lock } else { std::slice::from_mut(&mut self.for_notification) }
    }

    fn is_empty(&self) -> bool {
        self.for_notification.is_empty() && self.for_lock.iter().all(VecDeque::is_empty)
    }
}

type Bucket<W> = HashMap<i32, Queues<W>, FixedState>;

pub struct WaitTable<P: 'static, V>([Mutex<Bucket<Waiter<P, V>>>; BUCKETS]);

impl<P, V> Default for WaitTable<P, V> {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Mutex::default()))
    }
}

/// The waiters of one monitor, which no other thread can change while this lasts.
pub struct Waiters<M: Monitor> {
    monitor: M,
    hash: i32,
    bucket: MutexGuard<'static, Bucket<WaiterFor<M>>>,
}

impl<M: Monitor> Waiters<M> {
    pub fn of(monitor: M) -> Self {
        let hash = monitor.hash();
        Self { monitor, hash, bucket: monitor.table().0[hash as usize % BUCKETS].lock() }
    }

    pub fn push(&mut self, want: Want, waiter: WaiterFor<M>) {
        let queues = self.bucket.entry(self.hash).or_insert_with(Queues::new).of(want);
        queues[usize::from(want == Want::Lock && matches!(waiter, Waiter::Virtual(_)))].push_back(waiter);
    }

    pub(super) fn has(&mut self, want: Want) -> bool {
        let Some(queues) = self.bucket.get_mut(&self.hash) else { return false };
        queues.of(want).iter().flatten().any(|&waiter| self.monitor.is_awaited_by(waiter))
    }

    /// Takes out the one whose turn it is.
    pub(super) fn pop(&mut self, want: Want) -> Option<WaiterFor<M>> {
        let monitor = self.monitor;
        self.remove(want, |waiter| monitor.is_awaited_by(waiter))
    }

    /// Returns whether the thread was there.
    pub(super) fn remove_platform(&mut self, want: Want, thread: &M::Platform) -> bool {
        self.remove(want, |waiter| matches!(waiter, Waiter::Platform(other) if std::ptr::eq(other, thread))).is_some()
    }

    /// Takes out the first that `is_wanted` accepts.
    pub fn remove(&mut self, want: Want, is_wanted: impl Fn(WaiterFor<M>) -> bool) -> Option<WaiterFor<M>> {
        let queues = self.bucket.get_mut(&self.hash)?;
        let take = |queue: &mut VecDeque<WaiterFor<M>>| queue.remove(queue.iter().copied().position(&is_wanted)?);
        let found = queues.of(want).iter_mut().find_map(take)?;
        if queues.is_empty() {
            self.bucket.remove(&self.hash);
        }
        Some(found)
    }
}
