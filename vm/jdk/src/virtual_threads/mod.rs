//! Virtual threads. The library schedules them, and the engine moves their frames.

pub(crate) mod continuations;
pub(crate) mod scoped_values;

use bromo_engine::classes::Known;
use bromo_engine::continuations::VirtualThreadLayout;
use bromo_engine::{Handle, JavaResult, Thread, ThreadStatus};
use bromo_jfr::{Event, Kind, Recorder, fields};
use bromo_objects::Field;

use crate::known::NamedFields;
use crate::release;

/// Lets virtual threads leave their carriers for monitors, if this release's can.
fn describe(thread: &mut Thread) -> JavaResult<()> {
    let Some(states) = release().monitor_states else { return Ok(()) };
    let class = thread.boot_class("java/lang/VirtualThread")?;
    let layout = VirtualThreadLayout {
        state: Known::field(class, "state"),
        states,
        is_notified: Known::field(class, "notified"),
        timeout: Known::field(class, "timeout"),
        awaited: Known::field(class, "awaited"),
        is_queued: Known::field(class, "isQueued"),
    };
    thread.vm.continuations.virtual_threads.get_or_init(|| layout);
    Ok(())
}

/// The status of a virtual thread that is not mounted. The library's constants name its states.
pub fn status(thread: &Thread, object: Handle) -> ThreadStatus {
    const STATUSES: [(&str, ThreadStatus); 7] = [
        ("NEW", ThreadStatus::New),
        ("PARKED", ThreadStatus::Parked),
        ("TIMED_PARKED", ThreadStatus::TimedParked),
        ("BLOCKED", ThreadStatus::Blocked),
        ("WAIT", ThreadStatus::Waiting),
        ("TIMED_WAIT", ThreadStatus::TimedWaiting),
        ("TERMINATED", ThreadStatus::Terminated),
    ];
    let class = object.class(thread);
    let (statics, state) = (thread.mirror(class), object.read(thread, "state").int());
    let constant = |name| Field::<i32>::find(class, name).map(|field| statics.get(thread, field));
    let state = state & !constant("SUSPENDED").unwrap_or(0);
    STATUSES
        .into_iter()
        .find(|&(name, _)| constant(name) == Some(state))
        .map_or(ThreadStatus::Runnable, |(_, status)| status)
}

/// Notifications that the VM has no need of, since the engine itself tells of mounts.
macro_rules! unobserved {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() {}
    )*};
}

unobserved! {
    JVM_VirtualThreadStart JVM_VirtualThreadEnd JVM_VirtualThreadMount JVM_VirtualThreadUnmount
    JVM_VirtualThreadHideFrames JVM_VirtualThreadDisableSuspend
}

exports! {
    /// The current thread has blocked its carrier during `operation`.
    fn JVM_VirtualThreadPinnedEvent(thread, operation: Handle<'s>) -> () {
        if let Some(event) = Event::now(Kind::VirtualThreadPinned) {
            let carrier = Recorder::get().zip(thread.java_thread()).map(|(it, object)| it.thread_key(thread, object));
            event.commit(thread, fields! { blockingOperation: &operation.to_text(thread), carrierThread: carrier });
        }
        Ok(())
    }

    /// Waits for threads that a monitor has woken, and links them through their `next` fields.
    fn JVM_TakeVirtualThreadListToUnblock(thread) -> Option<Handle<'s>> {
        let head = thread.new_array_of(thread.vm.known().classes.object, 1)?;
        for root in thread.await_unblocked() {
            thread.scope(|thread| {
                if let Some(woken) = root.get(thread).filter(|woken| woken.read(thread, "onWaitingList").int() == 0) {
                    woken.write(thread, "onWaitingList", true);
                    woken.write(thread, "next", head.element(thread, 0));
                    head.set_element(thread, 0, woken);
                }
            });
            root.free();
        }
        Ok(head.element(thread, 0))
    }
}
