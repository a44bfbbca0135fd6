//! Monitors.
//!
//! A monitor is two bits in the object's header, and its owner is the thread that has the object on its lock stack.
//! Threads that block or wait queue in a side table, found by identity hash. There is nothing to inflate or deflate, so a
//! lock is as cheap after contention as before.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use bromo_layout::thread::LockEntry;
use bromo_layout::{FieldOffset, Header, ObjectRef, Slot};
use parking_lot::{Mutex, MutexGuard};

use super::parking::{deadline_after, has_passed};
use super::{Thread, ThreadData};
use crate::execution::exceptions::Error;
use crate::{Handle, JavaResult, ThreadStatus, Thrown};

const ENTRY_SIZE: u32 = size_of::<LockEntry>() as u32;
const BUCKETS: usize = 64;
/// Rounds of spinning before a thread parks, each twice as long as the last.
const SPIN_ROUNDS: u32 = 8;

struct Waiter {
    /// Its `awaited` is the object.
    thread: &'static ThreadData,
    /// In `Object.wait` and not yet notified. Otherwise it wants the lock.
    awaits_notify: bool,
}

impl Waiter {
    fn is_for(&self, object: ObjectRef, awaits_notify: bool) -> bool {
        self.awaits_notify == awaits_notify && self.thread.awaited.load() == Some(object)
    }
}

pub(super) struct WaitTable([Mutex<VecDeque<Waiter>>; BUCKETS]);

impl Default for WaitTable {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Mutex::default()))
    }
}

fn queue_of(thread: &Thread, object: ObjectRef) -> MutexGuard<'static, VecDeque<Waiter>> {
    thread.vm.threads.monitors.0[crate::objects::identity_hash(thread, object) as usize % BUCKETS].lock()
}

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

/// Takes the lock bit. `was_woken` says that this thread has just been taken off the queue.
///
/// A release clears `PARKED` when it wakes one thread, so that further releases stay on the fast path while that thread
/// gets going. The woken thread then owes the others the bit.
fn acquire(thread: &mut Thread, object: Handle, mut was_woken: bool) {
    let data = thread.data();
    while !spin(object.raw(thread)) {
        let raw = object.raw(thread);
        let mut queue = queue_of(thread, raw);
        let mark_parked = |word| (word & Header::LOCKED != 0).then_some(word | Header::PARKED);
        if lock_word(raw).fetch_update(Ordering::SeqCst, Ordering::SeqCst, mark_parked).is_err() {
            continue;
        }
        enqueue(thread, &mut queue, raw, false);
        drop(queue);
        thread.with_status(ThreadStatus::Blocked, |thread| thread.blocked(|| await_signal(data)));
        was_woken = true;
    }
    if was_woken {
        let raw = object.raw(thread);
        data.awaited.store(None);
        if queue_of(thread, raw).iter().any(|waiter| waiter.is_for(raw, false)) {
            lock_word(raw).fetch_or(Header::PARKED, Ordering::SeqCst);
        }
    }
}

fn enqueue(thread: &Thread, queue: &mut VecDeque<Waiter>, object: ObjectRef, awaits_notify: bool) {
    thread.awaited.store(Some(object));
    thread.is_signalled.store(false, Ordering::Relaxed);
    queue.push_back(Waiter { thread: thread.data(), awaits_notify });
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
    let mut queue = queue_of(thread, object);
    let first = queue.iter().position(|waiter| waiter.is_for(object, false));
    if let Some(waiter) = first.and_then(|index| queue.remove(index)) {
        waiter.thread.is_signalled.store(true, Ordering::Release);
        drop(queue);
        waiter.thread.event.unpark();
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

/// `monitorenter`
pub fn enter(thread: &mut Thread, object: Handle) -> JavaResult<()> {
    let top = thread.block.lock_top.get();
    if top >= thread.block.lock_limit.get() {
        return Err(thread.throw_stack_overflow());
    }
    let entry = take(thread, object);
    thread.block.lock_top.set(top + ENTRY_SIZE);
    let slot = &thread.locks()[(top / ENTRY_SIZE) as usize];
    slot.object.store(entry.object.load());
    slot.is_recursive.set(entry.is_recursive.get());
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
pub fn synchronized<R>(
    thread: &mut Thread,
    object: Handle,
    work: impl FnOnce(&mut Thread) -> JavaResult<R>,
) -> JavaResult<R> {
    enter(thread, object)?;
    let result = work(thread);
    exit_newest(thread, 1);
    result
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

/// `Object.wait`. The thread's entries for the object stay on its lock stack meanwhile.
pub fn wait(thread: &mut Thread, object: Handle, timeout: Option<Duration>) -> JavaResult<()> {
    if !is_held(thread, object) {
        return Err(not_owner(thread));
    }
    thread.check_interrupt(None)?;
    let (data, deadline, raw) = (thread.data(), deadline_after(timeout), object.raw(thread));
    let status = if timeout.is_some() { ThreadStatus::TimedWaiting } else { ThreadStatus::Waiting };
    let was_notified = thread.with_status(status, |thread| {
        enqueue(thread, &mut queue_of(thread, raw), raw, true);
        release(thread, raw);
        while !data.is_signalled.load(Ordering::Acquire) && !thread.is_interrupted() && !has_passed(deadline) {
            thread.blocked(|| data.event.park(deadline));
        }
        let mut queue = queue_of(thread, object.raw(thread));
        let own = queue.iter().position(|waiter| std::ptr::eq(waiter.thread, data));
        own.and_then(|index| queue.remove(index)).is_none_or(|waiter| !waiter.awaits_notify)
    });
    acquire(thread, object, true);
    // A notification must not be lost, so it wins over an interrupt, which stays pending.
    if was_notified { Ok(()) } else { thread.check_interrupt(None) }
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
    for waiter in queue_of(thread, raw).iter_mut().filter(|waiter| waiter.is_for(raw, true)).take(count) {
        waiter.awaits_notify = false;
        waiter.thread.statistics.begin_wait(ThreadStatus::Blocked, &thread.vm.threads.census);
        thread.set_status_of(waiter.thread, ThreadStatus::Blocked);
        lock_word(raw).fetch_or(Header::PARKED, Ordering::SeqCst);
    }
    Ok(())
}

/// What a thread has to do with monitors at one moment.
pub struct Involvement {
    /// The object of each entry on its lock stack, oldest first.
    pub entered: Vec<Handle>,
    pub entered_through_jni: Vec<Handle>,
    /// The monitor that it is blocked or waiting on. It does not own that one, even if it has entered it.
    pub awaited: Option<Handle>,
}

/// `other` is this thread, or the world is stopped.
pub fn involvement(thread: &Thread, other: &ThreadData) -> Involvement {
    let objects = |entries: &[LockEntry]| entries.iter().filter_map(|entry| thread.load(&entry.object)).collect();
    Involvement {
        entered: objects(other.locks()),
        entered_through_jni: objects(&other.jni_locks.borrow()),
        awaited: thread.load(&other.awaited),
    }
}
