//! The natives of `java.lang.Thread`.

use std::time::Duration;

use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread, ThreadStatus, monitors};
use bromo_jfr::{Kind, Span, fields};

use crate::{JavaThread, known, release, threads};

fn sleep(thread: &mut Thread, time: i64, unit: fn(u64) -> Duration) -> JavaResult<()> {
    let time = u64::try_from(time).map_err(|_| thread.throw(Error::ILLEGAL_ARGUMENT, "timeout value is negative"))?;
    if time == 0 {
        thread.blocked(std::thread::yield_now);
    }
    let span = Span::begin(Kind::ThreadSleep);
    let result = thread.sleep(unit(time));
    if let Some(event) = span.and_then(Span::end) {
        event.commit(thread, fields! { time: unit(time).as_millis() as u64 });
    }
    result
}

#[unsafe(no_mangle)]
extern "C" fn JVM_Yield() {
    std::thread::yield_now();
}

exports! {
    fn JVM_StartThread(thread, object: Handle<'s>) -> () {
        threads::start(thread, object)
    }

    fn JVM_CurrentThread(thread) -> Option<Handle<'s>> {
        Ok(thread.current_thread())
    }

    fn JVM_CurrentCarrierThread(thread) -> Option<Handle<'s>> {
        Ok(thread.java_thread())
    }

    fn JVM_SetCurrentThread(thread, _carrier: Handle<'s>, current: Handle<'s>) -> () {
        thread.set_current_thread(Some(current));
        Ok(())
    }

    fn JVM_GetNextThreadIdOffset(thread) -> usize {
        threads::new_id_counter(thread).map(|counter| bromo_layout::Address::of(counter).0)
    }

    fn JVM_GetAllThreads(thread) -> Handle<'s> {
        let all = threads::all(thread);
        thread.new_object_array(known().classes.thread, all)
    }

    fn JVM_Sleep(thread, _class: Handle<'s>, time: i64) -> () {
        sleep(thread, time, if release().sleeps_in_nanoseconds { Duration::from_nanos } else { Duration::from_millis })
    }

    fn JVM_SleepNanos(thread, _class: Handle<'s>, time: i64) -> () {
        sleep(thread, time, Duration::from_nanos)
    }

    fn JVM_Interrupt(thread, object: Handle<'s>) -> () {
        if let Some(other) = threads::data_of(thread, object) { other.interrupt(); }
        Ok(())
    }

    fn JVM_HoldsLock(thread, _class: Handle<'s>, object: Handle<'s>) -> bool {
        Ok(monitors::is_held(thread, object))
    }

    /// As under HotSpot on Linux, the system is not told.
    fn JVM_SetThreadPriority(thread, object: Handle<'s>, priority: i32) -> () {
        JavaThread(object).set_priority(thread, priority);
        Ok(())
    }

    fn JVM_SetNativeThreadName(thread, object: Handle<'s>) -> () {
        if thread.java_thread().is_some_and(|own| own.is_same(thread, object)) {
            threads::name_natively(thread, object);
        }
        Ok(())
    }

    fn JVM_StopThread(thread, object: Handle<'s>, exception: Handle<'s>) -> () {
        if thread.java_thread().is_some_and(|own| own.is_same(thread, object)) {
            return Err(thread.throw_object(exception));
        }
        let is_new = JavaThread(object).status(thread) == ThreadStatus::New as i32;
        if let Some(is_stillborn) = known().thread_is_stillborn.filter(|_| is_new) {
            object.set(thread, is_stillborn, true);
        }
        if let Some(target) = threads::data_of(thread, object) {
            thread.stop_thread(target, object, exception);
        }
        Ok(())
    }

    fn JVM_SuspendThread(thread, object: Handle<'s>) -> () {
        if let Some(target) = threads::data_of(thread, object) {
            thread.suspend_thread(target, object);
        }
        Ok(())
    }

    fn JVM_ResumeThread(thread, object: Handle<'s>) -> () {
        if let Some(other) = threads::data_of(thread, object) { other.end_suspension(); }
        Ok(())
    }
}
