//! Joining and leaving the list of threads.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use bromo_threads::Stack;

use super::thread::{CURRENT, patiently};
use super::{Thread, ThreadData};
use crate::{Handle, Vm};

/// A thread that the VM counts as alive, and that no thread of the system is running yet. It is safe, and has no frames.
pub struct ThreadRegistration(&'static ThreadData);

impl ThreadRegistration {
    /// The caller is not running.
    pub(super) fn new() -> io::Result<Self> {
        static SERIAL: AtomicUsize = AtomicUsize::new(1);
        let vm = Vm::get();
        let spare = vm.threads.spare.lock().pop();
        let data = spare.map_or_else(|| ThreadData::allocate(vm), Ok)?;
        data.mutator.seed_hashes(SERIAL.fetch_add(1, Ordering::Relaxed) as u64);
        data.permit.try_take();
        data.statistics.reset();
        data.block.jni_functions.set(vm.library.jni_functions());
        let mut list = vm.threads.list.lock();
        vm.collector.attach(&data.block);
        list.add(data);
        Ok(Self(data))
    }

    /// For `object`, a `java.lang.Thread`.
    pub fn of(thread: &mut Thread, object: Handle) -> io::Result<Self> {
        assert!(object.is_instance_of(thread, thread.vm.known().classes.thread));
        let registration = thread.blocked(Self::new)?;
        thread.vm.threads.counts.note(false, true);
        registration.stand_for(thread, Some(object));
        Ok(registration)
    }

    fn stand_for(&self, thread: &Thread, object: Option<Handle>) {
        self.0.thread_object().set(thread, object);
        self.0.current_thread_root().set(thread, object);
    }

    pub fn data(&self) -> &'static ThreadData {
        self.0
    }

    /// Makes it the calling thread, which is not attached. It is running when this returns.
    pub fn attach(self) -> Thread<'static> {
        self.attach_on(patiently(Stack::current))
    }

    pub(super) fn attach_on(self, stack: Stack) -> Thread<'static> {
        self.0.statistics.start();
        CURRENT.set(Some(self.0));
        // SAFETY: the memory is this record's, and is withdrawn when the thread detaches.
        if let Err(cause) = unsafe { bromo_os::signal::offer_stack(self.0.signal_stack()) } {
            log::debug!(target: "os+thread", "Signal handlers will run on the thread's own stack: {cause}");
        }
        // SAFETY: the record is this thread's, and was not running.
        let thread = unsafe { self.0.resume() };
        thread.set_stack(stack);
        thread
    }

    /// For when the system has no thread to give.
    pub fn withdraw(self, thread: &mut Thread) {
        thread.vm.threads.counts.note(true, false);
        self.stand_for(thread, None);
        thread.blocked(|| Self::unregister(self.0));
    }

    /// The record has no roots left, and the caller is not running.
    pub(super) fn unregister(data: &'static ThreadData) {
        let mut list = data.vm.threads.list.lock();
        data.vm.threads.counts.inherit(&data.statistics.allocated, &data.block.tlab);
        data.vm.collector.detach(&data.block);
        list.remove(data);
        data.vm.threads.spare.lock().push(data);
    }
}
