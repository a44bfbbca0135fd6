//! Hearing of what the VM does, for the agents. A channel gets a subscriber only once an agent wants its events.

use std::ffi::CString;
use std::sync::atomic::{AtomicU64, Ordering};

use bromo_engine::events::{MonitorEvent, MonitorStep};
use bromo_engine::{Handle, Thread, Vm};
use bromo_layout::Address;

use super::deferred;
use super::event::Event;
use super::posting::{Word, listeners, post};
use super::target::Target;

/// For an event that is being enabled.
pub(crate) fn follow(thread: &mut Thread, event: Event) {
    use Event::*;
    static FOLLOWED: AtomicU64 = AtomicU64::new(0);
    let family = match event {
        MonitorWaited | MonitorContendedEnter | MonitorContendedEntered => MonitorWait,
        CompiledMethodUnload | DynamicCodeGenerated => CompiledMethodLoad,
        other => other,
    };
    if FOLLOWED.fetch_or(family.bit(), Ordering::Relaxed) & family.bit() != 0 {
        return;
    }
    let (vm, events) = (thread.vm, &thread.vm.thread_events);
    match family {
        ClassLoad => _ = events.class_defined.subscribe(|thread, event| post_class(thread, ClassLoad, event.class)),
        ClassPrepare => {
            _ = events.class_linked.subscribe(|thread, event| post_class(thread, ClassPrepare, event.class))
        }
        MonitorWait => _ = events.monitor.subscribe(post_monitor),
        CompiledMethodLoad => deferred::follow_code(vm),
        GarbageCollectionStart => _ = vm.events.pause_started.subscribe(|_| post_in_pause(GarbageCollectionStart)),
        GarbageCollectionFinish => _ = vm.events.pause_ended.subscribe(|_| post_in_pause(GarbageCollectionFinish)),
        ResourceExhausted => follow_exhaustion(vm),
        SampledObjectAlloc => {
            events
                .allocation_sampled
                .subscribe(|thread, sample| post_allocation(thread, SampledObjectAlloc, sample.object));
            thread.restart_sampling();
        }
        VmObjectAlloc => {
            events.allocated_natively.subscribe(|thread, event| post_allocation(thread, VmObjectAlloc, event.object));
        }
        _ => {}
    }
}

fn post_class(thread: &mut Thread, event: Event, class: bromo_layout::ClassId) {
    // SAFETY: that is the last argument of both events about classes.
    unsafe { post(thread, event, &[thread.mirror(class).into()]) };
}

fn post_monitor(thread: &mut Thread, &MonitorEvent { object, step }: &MonitorEvent) {
    let (event, detail) = match step {
        MonitorStep::Contended => (Event::MonitorContendedEnter, 0),
        MonitorStep::Entered => (Event::MonitorContendedEntered, 0),
        MonitorStep::Waiting(limit) => (Event::MonitorWait, limit.unwrap_or_default().as_millis() as i64),
        MonitorStep::Waited { has_timed_out } => (Event::MonitorWaited, has_timed_out.into()),
    };
    // SAFETY: these are the arguments of a wait, and contention has only the first.
    unsafe { post(thread, event, &[object.into(), detail.into()]) };
}

fn post_allocation(thread: &mut Thread, event: Event, object: Handle) {
    let details = [object.into(), thread.mirror(object.class(thread)).into(), object.size(thread).0.into()];
    // SAFETY: these are the arguments of both events about allocations.
    unsafe { post(thread, event, &details) };
}

/// The callbacks may use only the functions that do not enter the VM.
fn post_in_pause(event: Event) {
    for listener in listeners(event, None, |_| true) {
        // SAFETY: the events about collections have no arguments.
        unsafe { listener.call_directly(&[]) };
    }
}

fn follow_exhaustion(vm: &Vm) {
    const THROWS: usize = 1;
    const OF_HEAP: usize = 2;
    const OF_THREADS: usize = 4;
    fn post_exhaustion(thread: &mut Thread, flags: usize, message: &str) {
        let message = CString::new(message).unwrap_or_default();
        for listener in listeners(Event::ResourceExhausted, Target::current(thread).map(|it| it.id), |_| true) {
            let arguments = [Word::Jni, flags.into(), Address::NULL.into(), Address::of(message.as_ptr()).into()];
            // SAFETY: these are the callback's arguments.
            unsafe { listener.call(thread, &arguments) };
        }
    }
    vm.thread_events
        .thread_refused
        .subscribe(|thread, event| post_exhaustion(thread, THROWS | OF_THREADS, event.message));
    vm.thread_events.out_of_memory.subscribe(|thread, event| {
        post_exhaustion(
            thread,
            if event.message == "Java heap space" { THROWS | OF_HEAP } else { THROWS },
            &event.message,
        );
    });
}

/// A user has asked for a thread dump, and agents may add their own.
pub fn request_data_dump(thread: &mut Thread) {
    for listener in listeners(Event::DataDumpRequest, None, |_| true) {
        // SAFETY: this event has no arguments.
        unsafe { listener.call(thread, &[]) };
    }
}
