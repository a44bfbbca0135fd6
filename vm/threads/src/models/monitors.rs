//! Entering, leaving, waiting and notifying.

use std::convert::Infallible;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use bromo_layout::Header;
use loom::thread::spawn;

use super::{Guarded, check, leak};
use crate::monitor::{self, Contender, Monitor, Signal, WaitTable, WaiterFor, Want};
use crate::sync::{AtomicBool, AtomicU32};

#[derive(Default)]
struct Object {
    word: AtomicU32,
    table: WaitTable<Record, Infallible>,
    field: Guarded,
}

#[derive(Default)]
struct Record {
    signal: Signal,
    is_interrupted: AtomicBool,
}

impl AsRef<Signal> for Record {
    fn as_ref(&self) -> &Signal {
        &self.signal
    }
}

impl Monitor for &'static Object {
    type Platform = Record;
    type Virtual = Infallible;

    fn word(&self) -> &AtomicU32 {
        &self.word
    }

    fn hash(self) -> i32 {
        1
    }

    fn table(self) -> &'static WaitTable<Record, Infallible> {
        &self.table
    }

    fn is_awaited_by(self, _: WaiterFor<Self>) -> bool {
        true
    }

    fn unblock(self, waiter: Infallible) {
        match waiter {}
    }
}

#[derive(Clone, Copy)]
struct Thread {
    record: &'static Record,
    object: &'static Object,
}

impl Contender for Thread {
    type Platform = Record;

    fn monitor(&self) -> impl Monitor<Platform = Record> {
        self.object
    }

    fn begin_awaiting(&self) -> &'static Record {
        self.record
    }

    fn end_awaiting(&self) {}

    fn block(&mut self, _: Want, park: impl FnOnce()) {
        park();
    }
}

impl Thread {
    fn new(object: &'static Object) -> Self {
        Self { record: leak(), object }
    }

    /// It leaves as generated code does, with the runtime as the slow path.
    fn synchronized<R>(mut self, work: impl FnOnce(Self) -> R) -> R {
        monitor::acquire(&mut self, false);
        let result = work(self);
        if self.object.word.compare_exchange(Header::LOCKED, 0, SeqCst, Relaxed).is_err() {
            monitor::release(self.object);
        }
        result
    }

    fn wait(mut self) -> bool {
        let is_interrupted = |thread: &Self| thread.record.is_interrupted.load(Relaxed);
        let was_notified = monitor::await_notification(&mut self, None, is_interrupted);
        monitor::acquire(&mut self, true);
        was_notified
    }

    /// Returns how many threads it has notified.
    fn notify(self, count: usize) -> usize {
        let mut notified = 0;
        monitor::notify(self.object, count, |_| notified += 1);
        notified
    }

    fn interrupt(self) {
        self.record.is_interrupted.store(true, Relaxed);
        self.record.signal.parker.unpark();
    }
}

#[test]
fn three_threads_enter_one_at_a_time_and_none_is_left_parked() {
    check(3, || {
        let object = leak();
        let add = move || Thread::new(object).synchronized(|_| object.field.add_one());
        let others = [spawn(add), spawn(add)];
        add();
        for other in others {
            other.join().unwrap();
        }
        assert_eq!((object.field.get(), object.word.load(Relaxed)), (3, 0));
    });
}

#[test]
fn every_waiter_hears_a_notification_of_all() {
    check(2, || {
        let object: &Object = leak();
        let await_change = move || {
            Thread::new(object).synchronized(|thread| {
                if object.field.get() == 0 {
                    assert!(thread.wait());
                }
                object.field.add_one();
            });
        };
        let waiters = [spawn(await_change), spawn(await_change)];
        Thread::new(object).synchronized(|thread| {
            object.field.add_one();
            thread.notify(usize::MAX);
        });
        for waiter in waiters {
            waiter.join().unwrap();
        }
        assert_eq!(object.field.get(), 3);
    });
}

#[test]
fn an_interrupt_never_swallows_a_notification() {
    check(2, || {
        let object = leak();
        let waiter = Thread::new(object);
        let waiting = spawn(move || waiter.synchronized(Thread::wait));
        let interrupting = spawn(move || waiter.interrupt());
        let notified = Thread::new(object).synchronized(|thread| thread.notify(1));
        interrupting.join().unwrap();
        assert_eq!(waiting.join().unwrap(), notified == 1);
    });
}
