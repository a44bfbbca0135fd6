//! Virtual threads that leave their carriers to wait for a monitor.
//!
//! Such a thread freezes in its slow path, and takes that again whenever the library runs it: when it has been woken,
//! interrupted or timed out, or for no reason. The library's own thread passes wake-ups on to the scheduler.

use std::sync::atomic::{AtomicI32, Ordering, fence};
use std::time::Duration;

use bromo_layout::{Cell, FieldOffset, ObjectRef, Slot, Strength};
use bromo_threads::monitor::{Waiter, Waiters, Want};
use parking_lot::{Condvar, Mutex};

use super::Thread;
use super::monitor::ObjectMonitor;
use crate::Handle;
use crate::continuations::{Freezer, Suspension};
use crate::objects::Global;

/// The fields of `java.lang.VirtualThread` that the engine uses.
pub struct VirtualThreadLayout {
    pub state: FieldOffset,
    pub states: VirtualThreadStates,
    pub is_notified: FieldOffset,
    /// Of a wait, in milliseconds.
    pub timeout: FieldOffset,
    /// Added by the VM: the object whose monitor it waits for, and whether it is in the table of waiters.
    pub awaited: FieldOffset,
    pub is_queued: FieldOffset,
}

/// Each pair has the state in which a thread leaves its carrier, and the one that the library then gives it.
#[derive(Clone, Copy)]
pub struct VirtualThreadStates {
    pub running: i32,
    pub blocking: [i32; 2],
    pub waiting: [i32; 2],
    pub timed_waiting: [i32; 2],
}

/// The threads that have been woken, and of which the library has yet to hear.
#[derive(Default)]
pub(super) struct Unblocked {
    threads: Mutex<Vec<Global>>,
    added: Condvar,
}

fn layout(thread: &Thread) -> &'static VirtualThreadLayout {
    thread.vm.continuations.virtual_threads.get().expect("virtual threads wait only once they have been described")
}

fn in_root<'s>(root: Cell) -> Handle<'s> {
    // SAFETY: a waiter's root is freed only after it has been taken out of the table.
    unsafe { Handle::of_root(root.slot()) }
}

fn state<'a>(thread: &Thread, virtual_thread: Handle) -> &'a AtomicI32 {
    // SAFETY: the field is a volatile int, and the callers reach no safepoint.
    unsafe { virtual_thread.raw(thread).field(layout(thread).state) }
}

fn awaited<'t>(thread: &'t Thread, virtual_thread: Handle) -> &'t Slot {
    virtual_thread.field_slot(thread, layout(thread).awaited)
}

pub(super) fn awaited_by(thread: &Thread, root: Cell) -> Option<ObjectRef> {
    awaited(thread, in_root(root)).load()
}

/// The current virtual thread, ready to leave its carrier. It is good until the next safepoint.
pub(super) struct Unmounting {
    freezer: Freezer,
    root: Cell,
}

impl Unmounting {
    /// `None` if the current thread is not virtual, is pinned, or cannot get the memory.
    pub fn prepare(thread: &mut Thread) -> Option<Self> {
        thread.innermost_mount().filter(|mount| mount.is_virtual_thread)?;
        let running = thread.vm.continuations.virtual_threads.get()?.states.running;
        let current =
            thread.current_thread().filter(|current| Some(current.raw(thread)) != thread.block.thread_object.load())?;
        (state(thread, current).load(Ordering::Relaxed) == running).then_some(())?;
        let Ok(freezer) = Freezer::prepare(thread, Suspension::SlowPath) else {
            thread.take_exception();
            return None;
        };
        Some(Self { freezer: freezer.ok()?, root: Cell::new(Some(current.raw(thread)), Strength::Strong).ok()? })
    }

    pub fn cancel(self) {
        self.root.free();
    }

    /// From here on, the root may be freed by another thread.
    pub fn enqueue(&self, thread: &Thread, mut waiters: Waiters<ObjectMonitor>, object: Handle, want: Want) {
        let (layout, current) = (layout(thread), in_root(self.root));
        current.set_object(thread, layout.awaited, object);
        current.set(thread, layout.is_queued, 1u8);
        if want == Want::Notification {
            current.set(thread, layout.is_notified, 0u8);
        }
        waiters.push(want, Waiter::Virtual(self.root));
    }

    pub fn block(self, thread: &Thread) {
        self.leave(thread, layout(thread).states.blocking);
    }

    pub fn wait(self, thread: &Thread, timeout: Option<Duration>) {
        let layout = layout(thread);
        let millis = timeout.map_or(0, |timeout| timeout.as_millis() as i64);
        if let Some(current) = thread.current_thread() {
            current.set(thread, layout.timeout, millis);
        }
        self.leave(thread, if timeout.is_some() { layout.states.timed_waiting } else { layout.states.waiting });
    }

    fn leave(self, thread: &Thread, [leaving, _]: [i32; 2]) {
        if let Some(current) = thread.current_thread() {
            state(thread, current).store(leaving, Ordering::SeqCst);
        }
        self.freezer.freeze(thread);
    }
}

/// If the current slow path is being repeated, takes the thread out of any queue and returns the object that it awaits.
#[inline]
pub(crate) fn take_up<'s>(thread: &Thread<'s>) -> Option<Handle<'s>> {
    std::mem::take(&mut thread.mounts.borrow_mut().last_mut()?.is_repeating).then_some(())?;
    let (layout, current) = (layout(thread), thread.current_thread()?);
    let object = thread.load(awaited(thread, current))?;
    let mut waiters = Waiters::of(ObjectMonitor::of(thread, object));
    if current.get::<u8>(thread, layout.is_queued) != 0 {
        let is_own = |waiter| matches!(waiter, Waiter::Virtual(root) if in_root(root).is_same(thread, current));
        if let Some(Waiter::Virtual(root)) =
            waiters.remove(Want::Notification, is_own).or_else(|| waiters.remove(Want::Lock, is_own))
        {
            root.free();
        }
        current.set(thread, layout.is_queued, 0u8);
    }
    current.set_object(thread, layout.awaited, None);
    Some(object)
}

pub(super) fn was_notified(thread: &Thread) -> bool {
    thread.current_thread().is_some_and(|current| current.get::<u8>(thread, layout(thread).is_notified) != 0)
}

/// A thread that is still leaving its carrier, or has been told to go on, sees to its own state.
pub(super) fn note_notified(thread: &Thread, root: Cell) {
    let (layout, waiter) = (layout(thread), in_root(root));
    waiter.set(thread, layout.is_notified, 1u8);
    fence(Ordering::SeqCst);
    let VirtualThreadStates { blocking: [_, blocked], waiting: [_, waits], timed_waiting: [_, waits_for_time], .. } =
        layout.states;
    let block = |old| (old == waits || old == waits_for_time).then_some(blocked);
    let _ = state(thread, waiter).fetch_update(Ordering::SeqCst, Ordering::SeqCst, block);
}

/// For a waiter that has just been taken out of the table, which is still locked.
pub(super) fn unblock(thread: &Thread, root: Cell) {
    in_root(root).set(thread, layout(thread).is_queued, 0u8);
    let unblocked = &thread.vm.threads.unblocked;
    unblocked.threads.lock().push(Global(root));
    unblocked.added.notify_one();
}

impl<'s> Thread<'s> {
    /// Waits until virtual threads have been woken. The caller frees the roots.
    pub fn await_unblocked(&mut self) -> Vec<Global> {
        let unblocked = &self.vm.threads.unblocked;
        self.blocked(|| {
            let mut threads = unblocked.threads.lock();
            unblocked.added.wait_while(&mut threads, |threads| threads.is_empty());
            std::mem::take(&mut *threads)
        })
    }

    /// The object whose monitor a virtual thread has left its carrier for.
    pub fn awaited_by_virtual(&self, virtual_thread: Handle) -> Option<Handle<'s>> {
        self.vm.continuations.virtual_threads.get().and_then(|_| self.load(awaited(self, virtual_thread)))
    }
}
