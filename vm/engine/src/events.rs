//! The events whose subscribers get the thread. All others are in [`bromo_runtime::events`].

use std::sync::Arc;
use std::time::Duration;

use bromo_layout::ClassId;
use bromo_objects::Handle;
use bromo_runtime::events::{Event, Subscribers, Subscription};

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

/// The system has no room for a thread that this one has tried to start.
#[derive(Clone, Copy, Debug)]
pub struct ThreadRefused {
    pub message: &'static str,
}

/// A thread is about to end the process, or to destroy the VM. The shutdown hooks have run, and other threads still do.
#[derive(Clone, Copy, Debug)]
pub struct VmExiting;

/// The class has been defined, and its loader has it. Array classes have no events.
#[derive(Clone, Copy, Debug)]
pub struct ClassDefined {
    pub class: ClassId,
}

/// The class has been linked. No other thread initialises it before the subscribers have returned.
#[derive(Clone, Copy, Debug)]
pub struct ClassLinked {
    pub class: ClassId,
}

/// The thread has allocated the object. No constructor has run.
#[derive(Clone, Copy)]
pub struct Allocated<'a> {
    pub object: Handle<'a>,
}

/// What the thread is doing with the monitor of `object`. A virtual thread may change its carrier between two steps.
#[derive(Clone, Copy)]
pub struct MonitorEvent<'a> {
    pub object: Handle<'a>,
    pub step: MonitorStep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MonitorStep {
    /// It wants the monitor, and another thread has it.
    Contended,
    /// It has got it after that.
    Entered,
    /// `Object.wait`, with its time limit.
    Waiting(Option<Duration>),
    /// It has the monitor again.
    Waited { has_timed_out: bool },
}

/// A step in the life of the current thread, which is a virtual one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VirtualThreadEvent {
    /// It is mounted for the first time, and has no frames yet.
    Started,
    /// It is mounted again. Its frames are still in the heap.
    Mounted,
    /// Its frames have moved to the heap, and it is about to leave its carrier.
    Unmounted,
    /// Its last frame has returned.
    Ended,
}

macro_rules! owned_events {
    ($($event:ty),*) => {$(
        impl Event for $event {
            type Borrowed<'a> = Self;
        }
    )*};
}

owned_events!(ThreadStarted, ThreadEnded, ThreadRefused, VirtualThreadEvent);
owned_events!(OutOfMemory, VmExiting, ClassDefined, ClassLinked);

impl Event for Allocated<'static> {
    type Borrowed<'a> = Allocated<'a>;
}

impl Event for MonitorEvent<'static> {
    type Borrowed<'a> = MonitorEvent<'a>;
}

/// Published where the thread may reach a safepoint, and holds no lock of the VM.
#[derive(Default)]
pub struct ThreadEvents {
    pub thread_started: ThreadChannel<ThreadStarted>,
    pub thread_ended: ThreadChannel<ThreadEnded>,
    pub thread_refused: ThreadChannel<ThreadRefused>,
    pub virtual_thread: ThreadChannel<VirtualThreadEvent>,
    pub out_of_memory: ThreadChannel<OutOfMemory>,
    pub vm_exiting: ThreadChannel<VmExiting>,
    pub class_defined: ThreadChannel<ClassDefined>,
    pub class_linked: ThreadChannel<ClassLinked>,
    /// By a native method, as for reflection or a clone. Optimised code may do that work itself, unseen.
    pub allocated_natively: ThreadChannel<Allocated<'static>>,
    /// See [`Thread::set_sampling_interval`].
    pub allocation_sampled: ThreadChannel<Allocated<'static>>,
    pub monitor: ThreadChannel<MonitorEvent<'static>>,
}

type Subscriber<E> = dyn for<'a> Fn(&mut Thread, &<E as Event>::Borrowed<'a>) + Send + Sync;

/// A [`Channel`](bromo_runtime::events::Channel) that lends the publishing thread to each subscriber.
pub struct ThreadChannel<E: Event>(Subscribers<Subscriber<E>>);

impl<E: Event> ThreadChannel<E> {
    /// `subscriber` may block or run Java code, but must leave no exception pending.
    pub fn subscribe(
        &self,
        subscriber: impl for<'a> Fn(&mut Thread, &E::Borrowed<'a>) + Send + Sync + 'static,
    ) -> Subscription {
        self.0.add(Arc::new(subscriber))
    }

    /// An event that is being published meanwhile may still reach the subscriber.
    pub fn unsubscribe(&self, subscription: Subscription) {
        self.0.remove(subscription);
    }

    #[inline]
    pub fn has_subscribers(&self) -> bool {
        !self.0.is_empty()
    }

    /// Without a subscriber this is one load and a branch, and `event` is not called.
    #[inline]
    pub fn publish<'a>(&self, thread: &mut Thread, event: impl FnOnce() -> E::Borrowed<'a>) {
        if self.has_subscribers() {
            self.deliver(thread, &event());
        }
    }

    #[cold]
    #[inline(never)]
    fn deliver(&self, thread: &mut Thread, event: &E::Borrowed<'_>) {
        self.0.for_each(|subscriber| thread.scope(|thread| subscriber(thread, event)));
    }
}

impl<E: Event> Default for ThreadChannel<E> {
    fn default() -> Self {
        Self(Subscribers::new())
    }
}
