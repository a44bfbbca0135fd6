//! Virtual threads that leave their carriers to wait for a monitor.
//!
//! Such a thread freezes in its slow path, and takes that again whenever the library runs it: when it has been woken,
//! interrupted or timed out, or for no reason. The library's own thread passes wake-ups on to the scheduler.

use std::sync::atomic::{AtomicI32, Ordering, fence};
use std::time::Duration;

use bromo_layout::{Cell, ObjectRef, Strength};
use bromo_objects::Global;
use bromo_threads::monitor::{Waiter, Waiters, Want};
use parking_lot::{Condvar, Mutex};

use super::ObjectMonitor;
use crate::continuations::{Freezer, Suspension, VirtualThreadLayout, VirtualThreadStates};
use crate::threads::Thread;
use crate::{Handle, HandleScope};

/// The threads that have been woken, and of which the library has yet to hear.
#[derive(Default)]
pub(crate) struct Unblocked {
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

fn state<'a>(thread: &'a Thread, virtual_thread: Handle) -> &'a AtomicI32 {
    virtual_thread.atomic(thread, layout(thread).state)
}

/// For a comparison that makes no handle.
pub(super) fn awaited_by(thread: &Thread, root: Cell) -> Option<ObjectRef> {
    // SAFETY: waiters are virtual threads, and the caller reaches no safepoint.
    unsafe { in_root(root).slot_at(thread, layout(thread).awaited.offset()) }.load()
}

/// The current virtual thread, ready to leave its carrier. It is good until the next safepoint.
pub(super) struct Unmounting {
    freezer: Freezer,
    root: Cell,
}

impl Unmounting {
    /// `None` if the current thread is not virtual, is pinned, or cannot get the memory.
    pub fn prepare(thread: &mut Thread) -> Option<Self> {
        thread.innermost_mount()?.virtual_thread?;
        let running = thread.vm.continuations.virtual_threads.get()?.states.running;
        let current = thread.current_thread().filter(|current| !thread.thread_object().holds(thread, *current))?;
        (state(thread, current).load(Ordering::Relaxed) == running).then_some(())?;
        let Ok(freezer) = Freezer::prepare(thread, Suspension::SlowPath) else {
            thread.take_exception();
            return None;
        };
        Some(Self { freezer: freezer.ok()?, root: thread.new_cell(Some(current), Strength::Strong).ok()? })
    }

    pub fn cancel(self) {
        // SAFETY: the root has not been put in the table.
        unsafe { self.root.free() };
    }

    /// From here on, the root may be freed by another thread.
    pub fn enqueue(&self, thread: &Thread, mut waiters: Waiters<ObjectMonitor>, object: Handle, want: Want) {
        let (layout, current) = (layout(thread), in_root(self.root));
        current.set_object(thread, layout.awaited, object);
        current.set(thread, layout.is_queued, true);
        if want == Want::Notification {
            current.set(thread, layout.is_notified, false);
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
    let object = current.get_object(thread, layout.awaited)?;
    let mut waiters = Waiters::of(ObjectMonitor::of(thread, object));
    if current.get_boolean(thread, layout.is_queued) {
        let is_own = |waiter| matches!(waiter, Waiter::Virtual(root) if in_root(root).is_same(thread, current));
        if let Some(Waiter::Virtual(root)) =
            waiters.remove(Want::Notification, is_own).or_else(|| waiters.remove(Want::Lock, is_own))
        {
            // SAFETY: whoever takes a waiter out of the table owns its root.
            unsafe { root.free() };
        }
        current.set(thread, layout.is_queued, false);
    }
    current.set_object(thread, layout.awaited, None);
    Some(object)
}

pub(super) fn was_notified(thread: &Thread) -> bool {
    thread.current_thread().is_some_and(|current| current.get_boolean(thread, layout(thread).is_notified))
}

/// A thread that is still leaving its carrier, or has been told to go on, sees to its own state.
pub(super) fn note_notified(thread: &Thread, root: Cell) {
    let (layout, waiter) = (layout(thread), in_root(root));
    waiter.set(thread, layout.is_notified, true);
    fence(Ordering::SeqCst);
    let VirtualThreadStates { blocking: [_, blocked], waiting: [_, waits], timed_waiting: [_, waits_for_time], .. } =
        layout.states;
    let block = |old| (old == waits || old == waits_for_time).then_some(blocked);
    let _ = state(thread, waiter).fetch_update(Ordering::SeqCst, Ordering::SeqCst, block);
}

/// For a waiter that has just been taken out of the table, which is still locked.
pub(super) fn unblock(thread: &Thread, root: Cell) {
    in_root(root).set(thread, layout(thread).is_queued, false);
    let unblocked = &thread.vm.threads.unblocked;
    // SAFETY: whoever takes a waiter out of the table owns its root.
    unblocked.threads.lock().push(unsafe { Global::from_cell(root) });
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
        self.vm.continuations.virtual_threads.get().and_then(|layout| virtual_thread.get_object(self, layout.awaited))
    }
}
