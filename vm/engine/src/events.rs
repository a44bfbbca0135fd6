//! The events whose subscribers get the thread. All others are in [`bromo_runtime::events`].

use std::sync::Arc;

use bromo_runtime::events::{Subscribers, Subscription};

use crate::Thread;

/// The thread has its `java.lang.Thread`, and is about to run it; or it has been attached.
#[derive(Clone, Copy, Debug)]
pub struct ThreadStarted;

/// The thread has run its last Java code, and is still alive.
#[derive(Clone, Copy, Debug)]
pub struct ThreadEnded;

/// The thread is about to throw an `OutOfMemoryError`. Subscribers must not allocate in the Java heap.
#[derive(Clone, Debug)]
pub struct OutOfMemory {
    pub message: String,
}

/// Published where the thread may reach a safepoint, and holds no lock of the VM.
#[derive(Default)]
pub struct ThreadEvents {
    pub thread_started: ThreadChannel<ThreadStarted>,
    pub thread_ended: ThreadChannel<ThreadEnded>,
    pub out_of_memory: ThreadChannel<OutOfMemory>,
}

type Subscriber<E> = dyn Fn(&mut Thread, &E) + Send + Sync;

/// A [`Channel`](bromo_runtime::events::Channel) that lends the publishing thread to each subscriber.
pub struct ThreadChannel<E>(Subscribers<Subscriber<E>>);

impl<E> ThreadChannel<E> {
    /// `subscriber` may block or run Java code, but must leave no exception pending.
    pub fn subscribe(&self, subscriber: impl Fn(&mut Thread, &E) + Send + Sync + 'static) -> Subscription {
        self.0.add(Arc::new(subscriber))
    }

    /// An event that is being published meanwhile may still reach the subscriber.
    pub fn unsubscribe(&self, subscription: Subscription) {
        self.0.remove(subscription);
    }

    /// Without a subscriber this is one load and a branch, and `event` is not called.
    #[inline]
    pub fn publish(&self, thread: &mut Thread, event: impl FnOnce() -> E) {
        if !self.0.is_empty() {
            let event = event();
            self.0.for_each(|subscriber| subscriber(thread, &event));
        }
    }
}

impl<E> Default for ThreadChannel<E> {
    fn default() -> Self {
        Self(Subscribers::new())
    }
}
