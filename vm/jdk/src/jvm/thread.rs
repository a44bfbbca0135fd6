//! The natives of `java.lang.Thread`.

use std::time::Duration;

use bromo_engine::execution::exceptions::Error;
use bromo_engine::threads::monitor;
use bromo_engine::{Handle, ThreadStatus};

use crate::{known, threads};

#[unsafe(no_mangle)]
extern "C" fn JVM_Yield() {
    std::thread::yield_now();
}

exports! {
    fn JVM_StartThread(thread, object: Handle) -> () {
        threads::start(thread, object)
    }

    fn JVM_CurrentThread(thread) -> Option<Handle> {
        Ok(thread.java_thread())
    }

    fn JVM_GetAllThreads(thread) -> Handle {
        let all = threads::all(thread);
        thread.new_array_from(known().classes.thread, all, |_, object| Ok(Some(object)))
    }

    fn JVM_Sleep(thread, _class: Handle, millis: i64) -> () {
        let millis = u64::try_from(millis).map_err(|_| thread.throw(Error::ILLEGAL_ARGUMENT, "timeout value is negative"))?;
        if millis == 0 {
            thread.blocked(std::thread::yield_now);
        }
        thread.sleep(Duration::from_millis(millis))
    }

    fn JVM_Interrupt(thread, object: Handle) -> () {
        threads::data_of(thread, object).into_iter().for_each(|other| other.interrupt());
        Ok(())
    }

    fn JVM_HoldsLock(thread, _class: Handle, object: Handle) -> bool {
        Ok(monitor::is_held(thread, object))
    }

    /// As under HotSpot on Linux, the system is not told.
    fn JVM_SetThreadPriority(thread, object: Handle, priority: i32) -> () {
        object.set(thread, known().fields.thread_priority, priority);
        Ok(())
    }

    fn JVM_SetNativeThreadName(thread, object: Handle) -> () {
        if thread.java_thread().is_some_and(|own| own.is_same(thread, object)) {
            threads::name_natively(thread, object);
        }
        Ok(())
    }

    fn JVM_StopThread(thread, object: Handle, exception: Handle) -> () {
        if thread.java_thread().is_some_and(|own| own.is_same(thread, object)) {
            return Err(thread.throw_object(exception));
        }
        if object.get::<i32>(thread, known().fields.thread_status) == ThreadStatus::New as i32 {
            object.set(thread, known().fields.thread_is_stillborn, 1u8);
        }
        thread.stop_thread(object, exception);
        Ok(())
    }

    fn JVM_SuspendThread(thread, object: Handle) -> () {
        thread.suspend_thread(object);
        Ok(())
    }

    fn JVM_ResumeThread(thread, object: Handle) -> () {
        threads::data_of(thread, object).into_iter().for_each(|other| other.end_suspension());
        Ok(())
    }
}
