//! Monitors.
//!
//! A monitor is two bits in the object's header, and its owner is the thread that has the object on its lock stack.
//! Threads that block or wait queue in a side table, found by identity hash. There is nothing to inflate or deflate, so a
//! lock is as cheap after contention as before.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use bromo_layout::thread::LockEntry;
use bromo_layout::{FieldOffset, Header, ObjectRef, Slot};

use super::parking::{deadline_after, has_passed};
use super::virtual_waits::{self, Unmounting};
use super::wait_table::{Waiter, Waiters, Want};
use super::{Thread, ThreadData};
use crate::execution::exceptions::Error;
use crate::execution::stack_trace::Part;
use crate::{Handle, JavaResult, ThreadStatus, Thrown};

const ENTRY_SIZE: u32 = size_of::<LockEntry>() as u32;
/// Rounds of spinning before a thread parks, each twice as long as the last.
const SPIN_ROUNDS: u32 = 8;

fn lock_word<'a>(object: ObjectRef) -> &'a AtomicU32 {
    // SAFETY: the low half of the header has the lock bits.
    unsafe { object.field(FieldOffset(0)) }
}

fn try_acquire(object: ObjectRef) -> bool {
    let word = lock_word(object);
    word.load(Ordering::Relaxed) & Header::LOCKED == 0
        && word.fetch_or(Header::LOCKED, Ordering::Acquire) & Header::LOCKED == 0
}

fn spin(object: ObjectRef) -> bool {
    (0..SPIN_ROUNDS).any(|round| {
        try_acquire(object) || {
            (0..1 << round).for_each(|_| std::hint::spin_loop());
            false
        }
    })
}

/// Asks the owner to wake a waiter. It fails if there is no owner any more.
fn mark_parked(object: ObjectRef) -> bool {
    let mark = |word| (word & Header::LOCKED != 0).then_some(word | Header::PARKED);
    lock_word(object).fetch_update(Ordering::SeqCst, Ordering::SeqCst, mark).is_ok()
}

/// A release clears `PARKED` when it wakes one thread, so that further releases stay on the fast path while that thread
/// gets going. Once it has the lock, the woken thread owes the others the bit.
fn pass_on_mark(thread: &Thread, object: ObjectRef) {
    if Waiters::of(thread, object).has(Want::Lock) {
        lock_word(object).fetch_or(Header::PARKED, Ordering::SeqCst);
    }
}

/// Takes the lock bit. `was_woken` says that this thread has just been taken off the queue.
fn acquire(thread: &mut Thread, object: Handle, mut was_woken: bool) {
    let data = thread.data();
    while !spin(object.raw(thread)) {
        let raw = object.raw(thread);
        let mut waiters = Waiters::of(thread, raw);
        if !mark_parked(raw) {
            continue;
        }
        enqueue(thread, &mut waiters, raw, Want::Lock);
        drop(waiters);
        thread.with_status(ThreadStatus::Blocked, |thread| thread.blocked(|| await_signal(data)));
        was_woken = true;
    }
    if was_woken {
        data.awaited.store(None);
        pass_on_mark(thread, object.raw(thread));
    }
}

/// The same for a slow path that can be repeated. It returns false if a virtual thread has left its carrier instead.
fn acquire_or_unmount(thread: &mut Thread, object: Handle, was_woken: bool) -> bool {
    while !spin(object.raw(thread)) {
        let Some(unmounting) = Unmounting::prepare(thread) else {
            acquire(thread, object, was_woken);
            return true;
        };
        let mut waiters = Waiters::of(thread, object.raw(thread));
        if mark_parked(object.raw(thread)) {
            unmounting.enqueue(thread, &mut waiters, object, Want::Lock);
            drop(waiters);
            unmounting.block(thread);
            return false;
        }
        unmounting.cancel();
    }
    if was_woken {
        pass_on_mark(thread, object.raw(thread));
    }
    true
}

fn enqueue(thread: &Thread, waiters: &mut Waiters<'_>, object: ObjectRef, want: Want) {
    thread.awaited.store(Some(object));
    thread.is_signalled.store(false, Ordering::Relaxed);
    waiters.push(want, Waiter::Platform(thread.data()));
}

fn await_signal(data: &ThreadData) {
    while !data.is_signalled.load(Ordering::Acquire) {
        data.event.park(None);
    }
}

fn release(thread: &Thread, object: ObjectRef) {
    if lock_word(object).fetch_and(!(Header::LOCKED | Header::PARKED), Ordering::SeqCst) & Header::PARKED == 0 {
        return;
    }
    let mut waiters = Waiters::of(thread, object);
    match waiters.pop(Want::Lock) {
        Some(Waiter::Platform(other)) => {
            other.is_signalled.store(true, Ordering::Release);
            drop(waiters);
            other.event.unpark();
        }
        Some(Waiter::Virtual(root)) => virtual_waits::unblock(thread, root),
        None => {}
    }
}

fn owns(thread: &ThreadData, object: ObjectRef) -> bool {
    let is_entry = |entry: &LockEntry| entry.object.load() == Some(object);
    object.header().has(Header::LOCKED)
        && (thread.locks().iter().rev().any(is_entry) || thread.jni_locks.borrow().iter().any(is_entry))
}

/// `Thread.holdsLock`
pub fn is_held(thread: &Thread, object: Handle) -> bool {
    owns(thread, object.raw(thread))
}

/// Acquires the monitor unless the thread has it, and returns the entry that records this.
fn take(thread: &mut Thread, object: Handle) -> LockEntry {
    let is_recursive = is_held(thread, object);
    if !is_recursive {
        acquire(thread, object, false);
    }
    let entry = LockEntry { object: Slot::default(), is_recursive: u32::from(is_recursive).into() };
    entry.object.store(Some(object.raw(thread)));
    entry
}

/// Undoes an entry that has been removed. If it was the first of several, another takes its place.
fn give_up(thread: &Thread, object: ObjectRef, was_recursive: bool) {
    if was_recursive {
        return;
    }
    let jni_locks = thread.jni_locks.borrow();
    match thread.locks().iter().chain(jni_locks.iter()).find(|entry| entry.object.load() == Some(object)) {
        Some(heir) => heir.is_recursive.set(0),
        None => release(thread, object),
    }
}

fn not_owner(thread: &mut Thread) -> Thrown {
    thread.throw(Error::ILLEGAL_MONITOR_STATE, "current thread is not owner")
}

fn push_entry(thread: &Thread, object: Handle, is_recursive: bool) {
    let top = thread.block.lock_top.get();
    thread.block.lock_top.set(top + ENTRY_SIZE);
    let entry = &thread.locks()[(top / ENTRY_SIZE) as usize];
    entry.object.store(Some(object.raw(thread)));
    entry.is_recursive.set(is_recursive.into());
}

/// `monitorenter`, for the runtime.
pub fn enter(thread: &mut Thread, object: Handle) -> JavaResult<()> {
    thread.reserve_locks(1)?;
    let entry = take(thread, object);
    push_entry(thread, object, entry.is_recursive.get() != 0);
    Ok(())
}

/// `monitorenter`, for its slow path. `is_repeated` says that a virtual thread has come back to try again.
pub(crate) fn enter_or_unmount(thread: &mut Thread, object: Handle, is_repeated: bool) -> JavaResult<()> {
    thread.reserve_locks(1)?;
    let is_recursive = is_held(thread, object);
    if is_recursive || acquire_or_unmount(thread, object, is_repeated) {
        push_entry(thread, object, is_recursive);
    }
    Ok(())
}

/// `monitorexit`. It reaches a safepoint only to throw.
pub fn exit(thread: &mut Thread, object: Handle) -> JavaResult<()> {
    let (raw, locks) = (object.raw(thread), thread.locks());
    let Some(index) = locks.iter().rposition(|entry| entry.object.load() == Some(raw)) else {
        return Err(not_owner(thread));
    };
    let was_recursive = locks[index].is_recursive.get() != 0;
    for pair in locks[index..].windows(2) {
        pair[0].object.store(pair[1].object.load());
        pair[0].is_recursive.set(pair[1].is_recursive.get());
    }
    thread.block.lock_top.set(thread.block.lock_top.get() - ENTRY_SIZE);
    give_up(thread, raw, was_recursive);
    Ok(())
}

/// Exits the newest `count` monitors on the lock stack.
pub(crate) fn exit_newest(thread: &Thread, count: usize) {
    for _ in 0..count {
        let Some(entry) = thread.locks().last() else { return };
        thread.block.lock_top.set(thread.block.lock_top.get() - ENTRY_SIZE);
        if let Some(object) = entry.object.load() {
            give_up(thread, object, entry.is_recursive.get() != 0);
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
    let entry = take(thread, object);
    thread.jni_locks.borrow_mut().push(entry);
}

/// JNI's `MonitorExit`
pub fn exit_unstructured(thread: &mut Thread, object: Handle) -> JavaResult<()> {
    let raw = object.raw(thread);
    let index = thread.jni_locks.borrow().iter().rposition(|entry| entry.object.load() == Some(raw));
    let index = index.ok_or_else(|| not_owner(thread))?;
    let entry = thread.jni_locks.borrow_mut().remove(index);
    give_up(thread, raw, entry.is_recursive.get() != 0);
    Ok(())
}

pub(super) fn release_jni_locks(thread: &mut Thread) {
    for entry in thread.jni_locks.take().into_iter().filter(|entry| entry.is_recursive.get() == 0) {
        entry.object.load().into_iter().for_each(|object| release(thread, object));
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
        thread.check_interrupt(None)?;
        if let Some(unmounting) = Unmounting::prepare(thread) {
            unmounting.enqueue(thread, &mut Waiters::of(thread, object.raw(thread)), object, Want::Notification);
            release(thread, object.raw(thread));
            unmounting.wait(thread, timeout);
            return Ok(());
        }
        wait_in_place(thread, object, timeout)
    };
    // A notification must not be lost, so it wins over an interrupt, which stays pending.
    if was_notified { Ok(()) } else { thread.check_interrupt(None) }
}

/// Lets go of a monitor, however often it has been entered, while `wait` blocks. No interrupt or notification ends that.
pub(crate) fn released_during(thread: &mut Thread, object: Handle, wait: impl FnOnce()) -> JavaResult<()> {
    if !is_held(thread, object) {
        return Err(not_owner(thread));
    }
    thread.awaited.store(Some(object.raw(thread)));
    release(thread, object.raw(thread));
    thread.blocked(wait);
    acquire(thread, object, false);
    thread.awaited.store(None);
    Ok(())
}

/// Returns whether the thread was notified.
fn wait_in_place(thread: &mut Thread, object: Handle, timeout: Option<Duration>) -> bool {
    let (data, deadline, raw) = (thread.data(), deadline_after(timeout), object.raw(thread));
    let status = if timeout.is_some() { ThreadStatus::TimedWaiting } else { ThreadStatus::Waiting };
    let was_notified = thread.with_status(status, |thread| {
        enqueue(thread, &mut Waiters::of(thread, raw), raw, Want::Notification);
        release(thread, raw);
        while !data.is_signalled.load(Ordering::Acquire) && !thread.is_interrupted() && !has_passed(deadline) {
            thread.blocked(|| data.event.park(deadline));
        }
        let mut waiters = Waiters::of(thread, object.raw(thread));
        let is_own = |waiter| matches!(waiter, Waiter::Platform(other) if std::ptr::eq(other, data));
        data.is_signalled.load(Ordering::Acquire)
            || waiters.remove(Want::Lock, is_own).is_some()
            || waiters.remove(Want::Notification, is_own).is_none()
    });
    acquire(thread, object, true);
    was_notified
}

/// `Object.notify` for a `count` of one. The threads are not woken yet, but moved to the queue for the lock.
pub fn notify(thread: &mut Thread, object: Handle, count: usize) -> JavaResult<()> {
    if !is_held(thread, object) {
        return Err(not_owner(thread));
    }
    let raw = object.raw(thread);
    if !crate::objects::has_identity_hash(raw) {
        return Ok(());
    }
    let mut waiters = Waiters::of(thread, raw);
    for _ in 0..count {
        let Some(waiter) = waiters.pop(Want::Notification) else { break };
        match waiter {
            Waiter::Platform(other) => {
                other.statistics.begin_wait(ThreadStatus::Blocked, &thread.vm.threads.census);
                thread.set_status_of(other, ThreadStatus::Blocked);
            }
            Waiter::Virtual(root) => virtual_waits::note_notified(thread, root),
        }
        waiters.push(Want::Lock, waiter);
        lock_word(raw).fetch_or(Header::PARKED, Ordering::SeqCst);
    }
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

/// `other` is this thread, or the world is stopped.
pub fn involvement<'s>(thread: &Thread<'s>, other: &ThreadData, part: Part) -> Involvement<'s> {
    let objects = |entries: &[LockEntry]| entries.iter().filter_map(|entry| thread.load(&entry.object)).collect();
    let border = other.virtual_mount().map(|mount| (mount.lock_base / ENTRY_SIZE) as usize);
    let entered = match (part, border.and_then(|border| other.locks().split_at_checked(border))) {
        (Part::Carrier, Some((own, _))) => own,
        (Part::Current, Some((_, carried))) => carried,
        _ => other.locks(),
    };
    Involvement {
        entered: objects(entered),
        entered_through_jni: objects(&other.jni_locks.borrow()),
        awaited: thread.load(&other.awaited),
    }
}
