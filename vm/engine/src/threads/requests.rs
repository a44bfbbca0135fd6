//! What a thread is made to do from outside its own code: stop with an exception, stay suspended, or report a fault.
//!
//! It does so only where Java code polls or a native method returns, since there it holds none of the VM's locks.

use std::sync::atomic::{AtomicBool, Ordering};

use bromo_objects::Root;

use super::{Thread, ThreadData};
use crate::errors::Error;
use crate::{Handle, JavaResult};

pub(crate) struct Requests {
    pub exception: Root,
    is_suspended: AtomicBool,
    has_memory_fault: AtomicBool,
}

impl Requests {
    pub fn new(exception: Root) -> Self {
        Self { exception, is_suspended: false.into(), has_memory_fault: false.into() }
    }
}

impl ThreadData {
    /// For the thread's own signal handler, while it is running.
    pub(crate) fn note_memory_fault(&self) {
        self.requests.has_memory_fault.store(true, Ordering::SeqCst);
        self.control().raise_request();
    }

    #[inline]
    pub fn has_request(&self) -> bool {
        self.control().has_request()
    }

    /// By `Thread.suspend`, or by a debugger.
    pub fn is_suspended(&self) -> bool {
        self.is_suspended_by_program() || self.debugging.is_suspended()
    }

    pub fn is_suspended_by_program(&self) -> bool {
        self.requests.is_suspended.load(Ordering::SeqCst)
    }

    /// `Thread.resume`
    pub fn end_suspension(&self) {
        self.requests.is_suspended.store(false, Ordering::SeqCst);
        self.signal.parker.unpark();
    }

    /// For a running thread that no longer has a `java.lang.Thread`, and so gets no more.
    pub(super) fn drop_requests(&self) {
        self.requests.exception.clear();
        self.requests.is_suspended.store(false, Ordering::SeqCst);
        self.requests.has_memory_fault.store(false, Ordering::SeqCst);
        self.control().clear_request();
    }
}

impl Thread<'_> {
    /// `Thread.stop`: has `target`, whose object is `java_thread`, throw `exception`. It is interrupted too, to end any wait.
    pub fn stop_thread(&mut self, target: &'static ThreadData, java_thread: Handle, exception: Handle) {
        self.request(target, java_thread, |thread| {
            target.requests.exception.set(thread, exception);
            java_thread.set(thread, thread.vm.known().fields.thread_interrupted, true);
            target.interrupt();
        });
    }

    /// `Thread.suspend`
    pub fn suspend_thread(&mut self, target: &'static ThreadData, java_thread: Handle) {
        self.request(target, java_thread, |_| target.requests.is_suspended.store(true, Ordering::SeqCst));
    }

    /// It does nothing to a thread that has ended.
    fn request(&mut self, target: &'static ThreadData, java_thread: Handle, make: impl FnOnce(&Self)) {
        self.handshake(|thread, handshakes| {
            handshakes.with(&[target], |_| {
                if target.thread_object().holds(thread, java_thread) {
                    make(thread);
                    target.control().raise_request();
                }
            });
        });
    }

    /// It may be called wherever the thread can reach a safepoint, and holds none of the VM's locks.
    pub fn wait_while_suspended(&mut self) {
        let (data, requests) = (self.data(), &self.data().requests);
        while data.is_suspended() {
            self.blocked(|| data.signal.parker.park(None));
        }
        if data.has_request() && !requests.exception.is_set() && !requests.has_memory_fault.load(Ordering::SeqCst) {
            self.end_request();
        }
    }

    /// A debugger sees every call of a thread whose polls stay armed.
    fn end_request(&self) {
        if !self.debugging.sees_calls() {
            self.control().clear_request();
        }
    }

    #[cold]
    pub(crate) fn answer_requests(&mut self) -> JavaResult<()> {
        let requests = &self.data().requests;
        self.wait_while_suspended();
        self.end_request();
        let has_memory_fault = requests.has_memory_fault.swap(false, Ordering::SeqCst);
        match requests.exception.get(self) {
            Some(exception) => {
                requests.exception.clear();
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
