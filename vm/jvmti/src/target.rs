//! The thread that a function is about.

use bromo_engine::{Handle, Thread};
use bromo_jdk::stack::{self, Sighting};
use bromo_jdk::{JavaThread, threads, virtual_thread_status};
use bromo_threads::ThreadStatus;

use super::environment::ThreadId;
use super::error::{Code, Outcome, require};

/// A `java.lang.Thread`, virtual or not.
#[derive(Clone, Copy)]
pub(crate) struct Target<'s> {
    pub object: Handle<'s>,
    pub id: ThreadId,
}

impl<'s> Target<'s> {
    pub fn new(thread: &Thread, object: Handle<'s>) -> Self {
        Self { object, id: JavaThread(object).id(thread) }
    }

    /// The virtual thread whose frames the calling thread has, or else that thread itself.
    pub fn current(thread: &Thread<'s>) -> Option<Self> {
        let object = thread.virtual_thread_of(thread.as_stopped()).or_else(|| thread.java_thread_of(thread))?;
        Some(Self::new(thread, object))
    }

    /// Null stands for the current thread.
    pub fn dead_or_alive(thread: &Thread<'s>, object: Option<Handle<'s>>) -> Outcome<Self> {
        let Some(object) = object else { return Self::current(thread).ok_or(Code::INVALID_THREAD) };
        require(object.is_instance_of(thread, thread.vm.known().classes.thread), Code::INVALID_THREAD)?;
        Ok(Self::new(thread, object))
    }

    /// The same for one that is alive.
    pub fn alive(thread: &Thread<'s>, object: Option<Handle<'s>>) -> Outcome<Self> {
        let target = Self::dead_or_alive(thread, object)?;
        require(target.is_alive(thread), Code::THREAD_NOT_ALIVE).map(|()| target)
    }

    /// For the functions in which null stands for no thread.
    pub fn named(thread: &Thread<'s>, object: Option<Handle<'s>>) -> Outcome<Self> {
        Self::alive(thread, Some(object.ok_or(Code::INVALID_THREAD)?))
    }

    fn is_alive(self, thread: &Thread) -> bool {
        if !self.is_virtual(thread) {
            return threads::data_of(thread, self.object).is_some();
        }
        self.is_current(thread)
            || !matches!(virtual_thread_status(thread, self.object), ThreadStatus::New | ThreadStatus::Terminated)
    }

    pub fn is_virtual(self, thread: &Thread) -> bool {
        JavaThread(self.object).is_virtual(thread)
    }

    pub fn is_current(self, thread: &Thread) -> bool {
        Target::current(thread).is_some_and(|current| current.id == self.id)
    }

    /// Runs `look` while the thread stands still.
    pub fn inspect<'t, R>(
        self,
        thread: &mut Thread<'t>,
        look: impl FnOnce(&Thread<'t>, Sighting) -> Outcome<R>,
    ) -> Outcome<R> {
        stack::inspect(thread, self.object, look).ok_or(Code::THREAD_NOT_ALIVE)?
    }
}
