//! Exceptions, as Rust code throws and catches them.

use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

use bromo_layout::{Bytes, ClassId, LoaderId};
use bromo_objects::Root;

use crate::errors::Error;
use crate::events::OutOfMemory;
use crate::{Handle, HandleScope, JavaResult, Thread, Thrown, Value};

/// As on HotSpot, so many errors get a stack trace even though the heap has no room for one.
const ERRORS_FROM_RESERVE: u32 = 4;

impl<'s> Thread<'s> {
    #[inline]
    pub fn has_exception(&self) -> bool {
        self.exception.is_set()
    }

    pub fn pending_exception(&self) -> Option<Handle<'s>> {
        self.exception.get(self)
    }

    pub fn take_exception(&mut self) -> Option<Handle<'s>> {
        self.pending_exception().inspect(|_| self.exception.clear())
    }

    /// Whether the pending exception is an instance of `error`.
    pub fn is_pending(&self, error: Error) -> bool {
        let is_error = |class: ClassId| class.loader == LoaderId::BOOT && class.name.is(error.0);
        self.exception.slot().load().is_some_and(|exception| exception.class().ancestry().any(is_error))
    }

    /// Takes the pending exception if it is an instance of `error`, and otherwise lets it go on.
    pub fn catch(&mut self, thrown: Thrown, error: Error) -> JavaResult<Handle<'s>> {
        self.is_pending(error).then(|| self.take_exception()).flatten().ok_or(thrown)
    }

    /// Given an object that is no `Throwable`, it throws `ClassCastException`.
    pub fn throw_object(&mut self, exception: Handle) -> Thrown {
        if !exception.is_instance_of(self, self.vm.known().classes.throwable) {
            return self.throw(Error::CLASS_CAST, format_args!("{} is not a Throwable", exception.class(self)));
        }
        self.exception.set(self, exception);
        Thrown
    }

    #[cold]
    pub fn throw(&mut self, error: Error, message: impl fmt::Display) -> Thrown {
        self.throw_with(error, Some(&message.to_string()), None)
    }

    #[cold]
    pub fn throw_null_pointer(&mut self) -> Thrown {
        self.throw_with(Error::NULL_POINTER, None, None)
    }

    /// If the exception cannot be made, what went wrong with that is thrown instead.
    #[cold]
    pub fn throw_with(&mut self, error: Error, message: Option<&str>, cause: Option<Handle>) -> Thrown {
        if self.java_thread().is_none() && !self.vm.classes.modules.is_base_defined() {
            crate::fatal(format_args!(
                "the VM could not start: {}: {}",
                error.0.replace('/', "."),
                message.unwrap_or("")
            ));
        }
        self.exception.clear();
        self.scope(|thread| {
            let Ok(exception) = thread.new_exception(error, message) else { return Thrown };
            if cause.is_some() {
                exception.set_object(thread, thread.vm.known().fields.throwable_cause, cause);
            }
            thread.throw_object(exception)
        })
    }

    pub fn new_exception(&mut self, error: Error, message: Option<&str>) -> JavaResult<Handle<'s>> {
        let class = self.boot_class(error.0)?;
        let Some(message) = message else { return self.construct(class, "()V", &[]) };
        let message = Value::from(self.new_string(message)?);
        self.construct(class, "(Ljava/lang/String;)V", &[message])
    }

    pub(crate) fn throw_class_file_error(&mut self, error: &bromo_classfile::Error) -> Thrown {
        self.throw(Error(error.kind().class_name()), error.message())
    }

    /// An error with a stack trace, made without running any Java code.
    fn new_error_directly(&mut self, class: ClassId, message: Option<&str>) -> JavaResult<Handle<'s>> {
        let error = self.allocate(class, Bytes(class.instance_size as usize))?;
        let message = message.map(|message| self.new_string(message)).transpose()?;
        error.set_object(self, self.vm.known().fields.throwable_message, message);
        Ok(error)
    }

    fn throw_directly(&mut self, class: ClassId, message: Option<&str>) -> Thrown {
        self.scope(|thread| {
            thread.vm.library.note_exhaustion(thread);
            let Ok(error) = thread.new_error_directly(class, message) else { return Thrown };
            // An error without a trace is better than the error that taking one may raise.
            let _ = thread.vm.library.fill_in_stack_trace(thread, error);
            thread.throw_object(error)
        })
    }

    #[cold]
    pub fn throw_stack_overflow(&mut self) -> Thrown {
        self.throw_directly(self.vm.known().classes.stack_overflow_error, None)
    }

    #[cold]
    pub fn throw_out_of_memory(&mut self, message: &str) -> Thrown {
        let Some(known) = self.vm.known.get().filter(|known| !known.spare_error.is_empty()) else {
            crate::fatal(format_args!("the VM could not start for lack of memory: {message}"));
        };
        self.vm.thread_events.out_of_memory.publish(self, || OutOfMemory { message: message.to_owned() });
        if self.is_out_of_memory.replace(true) {
            self.exception.set(self, self.load_cell(known.spare_error));
            return Thrown;
        }
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let throw = |thread: &mut Self| thread.throw_directly(known.classes.out_of_memory_error, Some(message));
        let is_early = COUNT.load(Ordering::Relaxed) < ERRORS_FROM_RESERVE;
        COUNT.fetch_add(is_early.into(), Ordering::Relaxed);
        let thrown = if is_early { self.with_heap_reserve(throw) } else { throw(self) };
        self.is_out_of_memory.set(false);
        thrown
    }

    pub(crate) fn prepare_spare_error(&mut self) -> JavaResult<()> {
        let known = self.vm.known();
        let error = self.new_error_directly(known.classes.out_of_memory_error, Some("Java heap space"))?;
        // SAFETY: the cell is a strong one, and only this fills it.
        unsafe { Root::of(known.spare_error.slot()) }.set(self, error);
        known.spare_error.note_store();
        Ok(())
    }
}
