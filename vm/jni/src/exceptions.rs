//! Throwing and handling exceptions.

use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::ClassId;

use super::reporting;
use super::table::Table;
use super::types::Status;

const THREAD_DEATH: Error = Error("java/lang/ThreadDeath");

pub(super) fn install(table: &mut Table) {
    install!(table, Throw, ThrowNew, ExceptionOccurred, ExceptionCheck, ExceptionClear, ExceptionDescribe, FatalError);
}

/// Runs `work`, which may run Java code, with any pending exception put aside. That is pending again afterwards, unless
/// `work` throws. JNI forbids such calls, but libraries make them.
#[inline]
pub(super) fn with_none_pending<'s, R>(
    thread: &mut Thread<'s>,
    work: impl FnOnce(&mut Thread<'s>) -> JavaResult<R>,
) -> JavaResult<R> {
    let earlier = thread.take_exception();
    let result = work(thread)?;
    if let Some(exception) = earlier {
        thread.throw_object(exception);
    }
    Ok(result)
}

fn throw(thread: &mut Thread, exception: Handle) -> JavaResult<Status> {
    if !exception.is_instance_of(thread, thread.vm.known().classes.throwable) {
        return Err(thread.throw(Error::ILLEGAL_ARGUMENT, format_args!("{} is not throwable", exception.class(thread))));
    }
    thread.throw_object(exception);
    Ok(Status)
}

fn describe(thread: &mut Thread, exception: Handle) -> JavaResult<()> {
    let known = thread.vm.known();
    match thread.java_thread().and_then(|current| current.get_object(thread, known.fields.thread_name)) {
        Some(name) => eprint!("Exception in thread \"{}\" ", name.to_text(thread)),
        None => eprint!("Exception "),
    }
    let print = thread.method(known.classes.throwable, "printStackTrace", "()V")?;
    thread.call_virtual(print, &[exception.into()]).map(drop)
}

entries! {
    enter_in_callers_mode:

    fn ExceptionOccurred(thread) -> Option<Handle<'s>> {
        Ok(thread.pending_exception())
    }

    fn ExceptionCheck(thread) -> bool {
        Ok(thread.has_exception())
    }

    fn ExceptionClear(thread) -> () {
        thread.take_exception();
        Ok(())
    }
}

entries! {
    fn Throw(thread, exception: Handle<'s>) -> Status {
        throw(thread, exception)
    }

    fn ThrowNew(thread, class: ClassId, message: Option<&'s [u8]>) -> Status {
        thread.take_exception();
        let exception = match message {
            None => thread.construct(class, "()V", &[])?,
            Some(message) => {
                let message = thread.new_string_from_mutf8(message)?;
                thread.construct(class, "(Ljava/lang/String;)V", &[message.into()])?
            }
        };
        throw(thread, exception)
    }

    fn ExceptionDescribe(thread) -> () {
        let is_silent = thread.is_pending(THREAD_DEATH);
        if let Some(exception) = thread.take_exception().filter(|_| !is_silent)
            && describe(thread, exception).is_err()
        {
            thread.take_exception();
            eprintln!(". Uncaught exception of type {}.", exception.class(thread));
        }
        Ok(())
    }

    fn FatalError(thread, message: Option<&'s [u8]>) -> () {
        reporting::fatal(Some(thread), String::from_utf8_lossy(message.unwrap_or_default()))
    }
}
