//! Joining and leaving the list of threads.

use std::ffi::c_void;
use std::io;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use bromo_os::thread::EndHook;
use bromo_threads::Stack;

use super::thread::{CURRENT, patiently};
use super::{Thread, ThreadData};
use crate::{Handle, Vm, panics};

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
        if !object.is_instance_of(thread, thread.vm.known().classes.thread) {
            panics::refuse("only a java.lang.Thread can be registered");
        }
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

    /// Makes it the calling thread. It is running when this returns.
    ///
    /// # Panics
    /// If the calling thread is attached already.
    pub fn attach(self) -> Thread<'static> {
        if ThreadData::current().is_some() {
            panics::refuse("this thread is attached already");
        }
        self.attach_on(patiently(Stack::current))
    }

    pub(super) fn attach_on(self, stack: Stack) -> Thread<'static> {
        self.0.statistics.start();
        CURRENT.set(Some(self.0));
        static AT_END: LazyLock<io::Result<EndHook>> = LazyLock::new(|| EndHook::new(detach_at_end));
        // Profilers look for the record among the values of the keys, and watch for it being set.
        if !AT_END.as_ref().is_ok_and(|hook| hook.arm(bromo_layout::Address::of(self.0)).is_ok()) {
            log::debug!(target: "os+thread", "A thread will stay attached if it ends without detaching");
        }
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
        data.block.tlab.lift_limit();
        data.vm.collector.detach(&data.block);
        list.remove(data);
        data.vm.threads.spare.lock().push(data);
    }
}

/// A thread that has dropped its [`Thread`] is still running, so every safepoint would wait for it. One that ends in
/// native code holds up none, and JNI lets its own destructors detach it.
extern "C" fn detach_at_end(_: *mut c_void) {
    if let Some(data) = ThreadData::current().filter(|data| data.is_running()) {
        // SAFETY: the thread's frames and thread-local values are gone, and with them every other `Thread` and scope.
        data.vm.library.exit_thread(unsafe { Thread::assume_running(data) });
    }
}
