//! The monitors of objects. [`bromo_threads::monitor`] has the protocol.
//!
//! A monitor's owner is the thread that has the object on its lock stack, or among the locks that JNI has entered.

pub(crate) mod lock_stack;
pub mod virtual_waits;

use std::sync::atomic::AtomicU32;
use std::time::Duration;

use bromo_layout::thread::LockEntry;
use bromo_layout::{Cell, FieldOffset, ObjectRef, Slot};
use bromo_threads::deadline_after;
use bromo_threads::monitor::{
    self as protocol, Contender, Monitor, Signal, WaitTable, Waiter, WaiterFor, Waiters, Want,
};

use crate::errors::Error;
use crate::events::{MonitorEvent, MonitorStep};
use crate::monitors::lock_stack::ENTRY_SIZE;
use crate::monitors::virtual_waits::Unmounting;
use crate::stack::stack_trace::Part;
use crate::threads::{StoppedThread, Thread, ThreadData};
use crate::{Handle, HandleScope, JavaResult, ThreadStatus, Thrown};

/// The monitor of an object. It borrows the thread, so the object stays where it is.
#[derive(Clone, Copy)]
pub(crate) struct ObjectMonitor<'a> {
    thread: &'a Thread<'a>,
    object: ObjectRef,
}

impl<'a> ObjectMonitor<'a> {
    pub fn of(thread: &'a Thread<'a>, object: Handle) -> Self {
        // SAFETY: the reference is kept only while the thread is borrowed.
        Self { thread, object: unsafe { object.raw(thread) } }
    }

    fn has_entry(self, entry: &LockEntry) -> bool {
        entry.object.load() == Some(self.object)
    }

    /// Undoes an entry that has been removed. If it was the first of several, another takes its place.
    fn give_up(self, was_recursive: bool) {
        if was_recursive {
            return;
        }
        let jni_locks = self.thread.jni_locks.borrow();
        match self.thread.find_lock(self.object).or_else(|| jni_locks.iter().find(|entry| self.has_entry(entry))) {
            Some(next) => next.is_recursive.set(false),
            None => protocol::release(self),
        }
    }
}

impl AsRef<Signal> for ThreadData {
    fn as_ref(&self) -> &Signal {
        &self.signal
    }
}

impl Monitor for ObjectMonitor<'_> {
    type Platform = ThreadData;
    type Virtual = Cell;

    fn word(&self) -> &AtomicU32 {
        // SAFETY: the low half of the header has the lock bits.
        unsafe { self.object.field(FieldOffset(0)) }
    }

    fn hash(self) -> i32 {
        let slot = Slot::default();
        slot.store(Some(self.object));
        // SAFETY: nothing moves while the thread is borrowed, so any slot serves as a root.
        unsafe { Handle::of_root(&slot) }.identity_hash(self.thread)
    }

    fn table(self) -> &'static WaitTable<ThreadData, Cell> {
        &self.thread.vm.threads.monitors
    }

    fn is_awaited_by(self, waiter: WaiterFor<Self>) -> bool {
        match waiter {
            Waiter::Platform(data) => data.awaited.slot().load() == Some(self.object),
            Waiter::Virtual(root) => virtual_waits::awaited_by(self.thread, root) == Some(self.object),
        }
    }

    fn unblock(self, root: Cell) {
        virtual_waits::unblock(self.thread, root);
    }
}

/// A thread that keeps its carrier, if it has one, while it waits for a monitor.
struct PlatformContender<'a, 's> {
    thread: &'a mut Thread<'s>,
    object: Handle<'a>,
}

impl Contender for PlatformContender<'_, '_> {
    type Platform = ThreadData;

    fn monitor(&self) -> impl Monitor<Platform = ThreadData> {
        ObjectMonitor::of(self.thread, self.object)
    }

    fn begin_awaiting(&self) -> &'static ThreadData {
        self.thread.awaited.set(self.thread, self.object);
        self.thread.data()
    }

    fn end_awaiting(&self) {
        self.thread.awaited.clear();
    }

    fn block(&mut self, want: Want, park: impl FnOnce()) {
        match want {
            Want::Lock => self.thread.with_status(ThreadStatus::Blocked, |thread| thread.blocked(park)),
            Want::Notification => self.thread.blocked(park),
        }
    }
}

fn acquire(thread: &mut Thread, object: Handle, was_woken: bool) {
    protocol::acquire(&mut PlatformContender { thread, object }, was_woken);
    // A thread that was suspended while it waited must not keep others out.
    while thread.is_suspended() {
        thread.awaited.set(thread, object);
        protocol::release(ObjectMonitor::of(thread, object));
        thread.with_status(ThreadStatus::Blocked, Thread::wait_while_suspended);
        thread.awaited.clear();
        protocol::acquire(&mut PlatformContender { thread, object }, false);
    }
}

fn publish(thread: &mut Thread, object: Handle, step: MonitorStep) {
    thread.vm.thread_events.monitor.publish(thread, || MonitorEvent { object, step });
}

/// For a thread that does not have the monitor. Returns whether it has published that another one does.
fn publish_contention(thread: &mut Thread, object: Handle) -> bool {
    let is_contended = thread.vm.thread_events.monitor.has_subscribers() && object.is_locked(thread);
    if is_contended {
        thread.awaited.set(thread, object);
        thread.set_status_of(thread, ThreadStatus::Blocked);
        publish(thread, object, MonitorStep::Contended);
        thread.set_status_of(thread, ThreadStatus::Runnable);
        thread.awaited.clear();
    }
    is_contended
}

/// The same for a slow path that can be repeated. It returns false if a virtual thread has left its carrier instead.
fn acquire_or_unmount(thread: &mut Thread, object: Handle, was_woken: bool) -> bool {
    while !protocol::spin(ObjectMonitor::of(thread, object)) {
        let Some(unmounting) = Unmounting::prepare(thread) else {
            acquire(thread, object, was_woken);
            return true;
        };
        if let Some(waiters) = protocol::prepare_to_block(ObjectMonitor::of(thread, object)) {
            unmounting.enqueue(thread, waiters, object, Want::Lock);
            unmounting.block(thread);
            return false;
        }
        unmounting.cancel();
    }
    if was_woken {
        protocol::restore_parked_bit(ObjectMonitor::of(thread, object));
    }
    true
}

/// `Thread.holdsLock`
pub fn is_held(thread: &Thread, object: Handle) -> bool {
    let monitor = ObjectMonitor::of(thread, object);
    object.is_locked(thread)
        && (thread.find_lock(monitor.object).is_some()
            || thread.jni_locks.borrow().iter().any(|it| monitor.has_entry(it)))
}

/// Acquires the monitor unless the thread has it. `record` then makes its entry, and is told whether it had.
fn take(thread: &mut Thread, object: Handle, record: impl FnOnce(&Thread, bool)) {
    if is_held(thread, object) {
        return record(thread, true);
    }
    let is_contended = publish_contention(thread, object);
    acquire(thread, object, false);
    record(thread, false);
    if is_contended {
        publish(thread, object, MonitorStep::Entered);
    }
}

fn not_owner(thread: &mut Thread) -> Thrown {
    thread.throw(Error::ILLEGAL_MONITOR_STATE, "current thread is not owner")
}

/// `monitorenter`, for the runtime.
pub fn enter(thread: &mut Thread, object: Handle) -> JavaResult<()> {
    thread.reserve_locks(1)?;
    take(thread, object, |thread, is_recursive| thread.push_lock(object, is_recursive));
    Ok(())
}

/// `monitorenter`, for its slow path. `is_repeated` says that a virtual thread has come back to try again.
pub(crate) fn enter_or_unmount(thread: &mut Thread, object: Handle, is_repeated: bool) -> JavaResult<()> {
    thread.reserve_locks(1)?;
    let is_recursive = is_held(thread, object);
    let is_contended = is_repeated || !is_recursive && publish_contention(thread, object);
    if is_recursive || acquire_or_unmount(thread, object, is_repeated) {
        thread.push_lock(object, is_recursive);
        if is_contended {
            publish(thread, object, MonitorStep::Entered);
        }
    }
    Ok(())
}

/// `monitorexit`. It reaches a safepoint only to throw.
pub fn exit(thread: &mut Thread, object: Handle) -> JavaResult<()> {
    let monitor = ObjectMonitor::of(thread, object);
    let Some(index) = thread.locks().iter().rposition(|entry| monitor.has_entry(entry)) else {
        return Err(not_owner(thread));
    };
    monitor.give_up(thread.remove_lock(index));
    Ok(())
}

/// Exits the newest `count` monitors on the lock stack.
pub(crate) fn exit_newest(thread: &Thread, count: usize) {
    for index in (0..thread.locks().len()).rev().take(count) {
        let (object, was_recursive) = (thread.locks()[index].object.load(), thread.remove_lock(index));
        if let Some(object) = object {
            ObjectMonitor { thread, object }.give_up(was_recursive);
        }
    }
}

/// Runs `work` as the body of `synchronized (object)`.
pub fn synchronized<'s, R>(
    thread: &mut Thread<'s>,
    object: Handle,
    work: impl FnOnce(&mut Thread<'s>) -> JavaResult<R>,
) -> JavaResult<R> {
    enter(thread, object)?;
    let result = work(thread);
    exit_newest(thread, 1);
    result
}

/// As [`synchronized`], for a monitor that no frame accounts for. It stays off the lock stack, as those of JNI do.
pub(crate) fn synchronized_without_frame<'s, R>(
    thread: &mut Thread<'s>,
    object: Handle,
    work: impl FnOnce(&mut Thread<'s>) -> JavaResult<R>,
) -> JavaResult<R> {
    enter_unstructured(thread, object);
    let result = work(thread);
    exit_unstructured(thread, object).and(result)
}

/// JNI's `MonitorEnter`
pub fn enter_unstructured(thread: &mut Thread, object: Handle) {
    take(thread, object, |thread, is_recursive| {
        let (entry, object) = (LockEntry::default(), ObjectMonitor::of(thread, object).object);
        // Generated code releases the monitor with a frame's first entry, which this one may outlast and so takes over.
        let takes_over =
            is_recursive && thread.find_lock(object).is_some_and(|first| !first.is_recursive.replace(true));
        entry.set(Some(object), is_recursive && !takes_over);
        thread.jni_locks.borrow_mut().push(entry);
    });
}

/// JNI's `MonitorExit`
pub fn exit_unstructured(thread: &mut Thread, object: Handle) -> JavaResult<()> {
    let monitor = ObjectMonitor::of(thread, object);
    let index = thread.jni_locks.borrow().iter().rposition(|entry| monitor.has_entry(entry));
    let Some(index) = index else { return Err(not_owner(thread)) };
    let entry = thread.jni_locks.borrow_mut().remove(index);
    monitor.give_up(entry.is_recursive.get());
    Ok(())
}

pub(crate) fn release_jni_locks(thread: &mut Thread) {
    for entry in thread.jni_locks.take() {
        if let Some(object) = entry.object.load().filter(|_| !entry.is_recursive.get()) {
            protocol::release(ObjectMonitor { thread, object });
        }
    }
}

/// `Object.wait`, for a native method that does nothing else, since a virtual thread may come back to repeat it.
/// The thread's entries for the object stay on its lock stack meanwhile.
pub fn wait(thread: &mut Thread, object: Handle, timeout: Option<Duration>) -> JavaResult<()> {
    let was_notified = if virtual_waits::take_up(thread).is_some() {
        if !acquire_or_unmount(thread, object, true) {
            return Ok(());
        }
        virtual_waits::was_notified(thread)
    } else {
        if !is_held(thread, object) {
            return Err(not_owner(thread));
        }
        publish(thread, object, MonitorStep::Waiting(timeout));
        if thread.is_interrupted() {
            publish(thread, object, MonitorStep::Waited { has_timed_out: false });
        }
        thread.check_interrupt(None)?;
        if let Some(unmounting) = Unmounting::prepare(thread) {
            unmounting.enqueue(thread, Waiters::of(ObjectMonitor::of(thread, object)), object, Want::Notification);
            protocol::release(ObjectMonitor::of(thread, object));
            unmounting.wait(thread, timeout);
            return Ok(());
        }
        wait_in_place(thread, object, timeout)
    };
    let has_timed_out = !was_notified && timeout.is_some() && !thread.is_interrupted();
    publish(thread, object, MonitorStep::Waited { has_timed_out });
    // A notification must not be lost, so it wins over an interrupt, which stays pending.
    if was_notified { Ok(()) } else { thread.check_interrupt(None) }
}

/// Lets go of a monitor, however often it has been entered, while `wait` blocks. No interrupt or notification ends that.
pub(crate) fn released_during(thread: &mut Thread, object: Handle, wait: impl FnOnce()) -> JavaResult<()> {
    if !is_held(thread, object) {
        return Err(not_owner(thread));
    }
    thread.awaited.set(thread, object);
    protocol::release(ObjectMonitor::of(thread, object));
    thread.blocked(wait);
    acquire(thread, object, false);
    thread.awaited.clear();
    Ok(())
}

/// Returns whether the thread was notified.
fn wait_in_place(thread: &mut Thread, object: Handle, timeout: Option<Duration>) -> bool {
    let status = if timeout.is_some() { ThreadStatus::TimedWaiting } else { ThreadStatus::Waiting };
    let was_notified = thread.with_status(status, |thread| {
        let contender = &mut PlatformContender { thread, object };
        protocol::await_notification(contender, deadline_after(timeout), |contender| contender.thread.is_interrupted())
    });
    acquire(thread, object, true);
    was_notified
}

/// `Object.notify` for a `count` of one. The threads are not woken yet, but moved to the queue for the lock.
pub fn notify(thread: &mut Thread, object: Handle, count: usize) -> JavaResult<()> {
    if !is_held(thread, object) {
        return Err(not_owner(thread));
    }
    if object.existing_hash(thread).is_none() {
        return Ok(());
    }
    protocol::notify(ObjectMonitor::of(thread, object), count, |waiter| match waiter {
        Waiter::Platform(other) => {
            other.statistics.begin_wait(ThreadStatus::Blocked, &thread.vm.threads.counts);
            thread.set_status_of(other, ThreadStatus::Blocked);
        }
        Waiter::Virtual(root) => virtual_waits::note_notified(thread, root),
    });
    Ok(())
}

/// What a thread has to do with monitors at one moment.
pub struct Involvement<'s> {
    /// The object of each entry on its lock stack, oldest first.
    pub entered: Vec<Handle<'s>>,
    pub entered_through_jni: Vec<Handle<'s>>,
    /// The monitor that it is blocked or waiting on. It does not own that one, even if it has entered it.
    pub awaited: Option<Handle<'s>>,
}

/// The monitors of a stopped thread.
pub fn involvement<'s>(thread: &Thread<'s>, other: StoppedThread, part: Part) -> Involvement<'s> {
    let objects = |entries: &[LockEntry]| entries.iter().filter_map(|entry| thread.load(&entry.object)).collect();
    let border = other.virtual_mount().map(|mount| mount.lock_base as usize / ENTRY_SIZE);
    let entered = match (part, border.and_then(|border| other.locks().split_at_checked(border))) {
        (Part::Carrier, Some((own, _))) => own,
        (Part::Current, Some((_, carried))) => carried,
        _ => other.locks(),
    };
    Involvement {
        entered: objects(entered),
        entered_through_jni: objects(&other.jni_locks.borrow()),
        awaited: other.awaited.get(thread),
    }
}
