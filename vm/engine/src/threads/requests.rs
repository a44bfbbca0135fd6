//! What a thread is made to do from outside its own code: stop with an exception, stay suspended, or report a fault.
//!
//! It does so only where Java code polls or a native method returns, since there it holds none of the VM's locks.

use std::sync::atomic::{AtomicBool, Ordering};

use bromo_layout::Slot;

use super::safepoint::REQUEST;
use super::{Thread, ThreadData};
use crate::execution::exceptions::Error;
use crate::{Handle, JavaResult};

#[derive(Default)]
pub(crate) struct Requests {
    pub exception: Slot,
    is_suspended: AtomicBool,
    has_memory_fault: AtomicBool,
}

impl ThreadData {
    /// For the thread's own signal handler, while it is running.
    pub(crate) fn note_memory_fault(&self) {
        self.requests.has_memory_fault.store(true, Ordering::SeqCst);
        self.arm_poll(REQUEST);
    }

    #[inline]
    pub(crate) fn has_request(&self) -> bool {
        self.block.poll.load(Ordering::Relaxed) & REQUEST != 0
    }

    pub fn is_suspended(&self) -> bool {
        self.requests.is_suspended.load(Ordering::SeqCst)
    }

    /// `Thread.resume`
    pub fn end_suspension(&self) {
        let gate = &self.vm.threads.gate;
        let _lock = gate.lock.lock();
        self.requests.is_suspended.store(false, Ordering::SeqCst);
        gate.opened.notify_all();
    }

    /// For a running thread that no longer has a `java.lang.Thread`, and so gets no more.
    pub(super) fn drop_requests(&self) {
        self.requests.exception.store(None);
        self.requests.is_suspended.store(false, Ordering::SeqCst);
        self.requests.has_memory_fault.store(false, Ordering::SeqCst);
        self.disarm_poll(REQUEST);
    }
}

impl Thread<'_> {
    /// `Thread.stop`: has another thread throw `exception`. It is interrupted too, to end any wait.
    pub fn stop_thread(&mut self, java_thread: Handle, exception: Handle) {
        self.request(java_thread, |thread, other| {
            other.requests.exception.store(Some(exception.raw(thread)));
            java_thread.set(thread, thread.vm.known().fields.thread_interrupted, 1u8);
            other.interrupt();
        });
    }

    /// `Thread.suspend`
    pub fn suspend_thread(&mut self, java_thread: Handle) {
        self.request(java_thread, |_, other| other.requests.is_suspended.store(true, Ordering::SeqCst));
    }

    /// It does nothing to a thread that has ended.
    fn request(&mut self, java_thread: Handle, make: impl FnOnce(&Self, &ThreadData)) {
        self.stop_the_world(|thread, all| {
            if let Some(other) =
                all.iter().find(|other| other.block.thread_object.load() == Some(java_thread.raw(thread)))
            {
                make(thread, other);
                other.arm_poll(REQUEST);
            }
        });
    }

    #[cold]
    pub(crate) fn answer_requests(&mut self) -> JavaResult<()> {
        let (requests, gate) = (&self.data().requests, &self.vm.threads.gate);
        let is_suspended = || requests.is_suspended.load(Ordering::SeqCst);
        while is_suspended() {
            self.blocked(|| gate.opened.wait_while(&mut gate.lock.lock(), |()| is_suspended()));
        }
        self.disarm_poll(REQUEST);
        let has_memory_fault = requests.has_memory_fault.swap(false, Ordering::SeqCst);
        match self.load(&requests.exception) {
            Some(exception) => {
                requests.exception.store(None);
                Err(self.throw_object(exception))
            }
            None if has_memory_fault => {
                self.take_exception();
                Err(self.throw(Error::INTERNAL, "a fault occurred in a recent unsafe memory access operation"))
            }
            None => Ok(()),
        }
    }
}
