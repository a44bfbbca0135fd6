//! The threads that wait for monitors, found by the identity hash of the object.

use std::collections::VecDeque;

use bromo_layout::{Cell, ObjectRef};
use parking_lot::{Mutex, MutexGuard};

use super::{Thread, ThreadData, virtual_waits};
use crate::Map;

const BUCKETS: usize = 64;

#[derive(Clone, Copy)]
pub(super) enum Waiter {
    /// Its `awaited` is the object.
    Platform(&'static ThreadData),
    /// A virtual thread that has left its carrier, in a root of its own.
    Virtual(Cell),
}

/// What a thread waits for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Want {
    Lock,
    Notification,
}

/// Of the objects with one hash.
#[derive(Default)]
struct Queues {
    /// Platform threads go before virtual ones, which may need one of them as a carrier.
    for_lock: [VecDeque<Waiter>; 2],
    for_notification: VecDeque<Waiter>,
}

impl Queues {
    fn of(&mut self, want: Want) -> &mut [VecDeque<Waiter>] {
        if want == Want::Lock { &mut self.for_lock } else { std::slice::from_mut(&mut self.for_notification) }
    }

    fn is_empty(&self) -> bool {
        self.for_notification.is_empty() && self.for_lock.iter().all(VecDeque::is_empty)
    }
}

pub(super) struct WaitTable([Mutex<Map<i32, Queues>>; BUCKETS]);

impl Default for WaitTable {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Mutex::default()))
    }
}

/// The waiters of one object, which no other thread can change while this lasts.
pub(super) struct Waiters<'a> {
    thread: &'a Thread<'a>,
    object: ObjectRef,
    hash: i32,
    bucket: MutexGuard<'static, Map<i32, Queues>>,
}

impl<'a> Waiters<'a> {
    pub fn of(thread: &'a Thread<'a>, object: ObjectRef) -> Self {
        let hash = crate::objects::identity_hash(thread, object);
        Self { thread, object, hash, bucket: thread.vm.threads.monitors.0[hash as usize % BUCKETS].lock() }
    }

    fn is_for_object(&self) -> impl Fn(Waiter) -> bool + use<'a> {
        let (thread, object) = (self.thread, self.object);
        move |waiter| match waiter {
            Waiter::Platform(data) => data.awaited.load() == Some(object),
            Waiter::Virtual(root) => virtual_waits::awaited_by(thread, root) == Some(object),
        }
    }

    pub fn push(&mut self, want: Want, waiter: Waiter) {
        let queues = self.bucket.entry(self.hash).or_default().of(want);
        queues[usize::from(want == Want::Lock && matches!(waiter, Waiter::Virtual(_)))].push_back(waiter);
    }

    pub fn has(&mut self, want: Want) -> bool {
        let is_for_object = self.is_for_object();
        self.bucket
            .get_mut(&self.hash)
            .is_some_and(|queues| queues.of(want).iter().flatten().copied().any(is_for_object))
    }

    /// Takes out the one whose turn it is.
    pub fn pop(&mut self, want: Want) -> Option<Waiter> {
        self.remove(want, self.is_for_object())
    }

    /// Takes out the first that `is_wanted` accepts.
    pub fn remove(&mut self, want: Want, is_wanted: impl Fn(Waiter) -> bool) -> Option<Waiter> {
        let queues = self.bucket.get_mut(&self.hash)?;
        let take = |queue: &mut VecDeque<Waiter>| queue.remove(queue.iter().copied().position(&is_wanted)?);
        let found = queues.of(want).iter_mut().find_map(take)?;
        if queues.is_empty() {
            self.bucket.remove(&self.hash);
        }
        Some(found)
    }
}
