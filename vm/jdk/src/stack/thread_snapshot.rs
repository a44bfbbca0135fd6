//! `ThreadSnapshot`: the stack and locks of one thread, virtual or not, for the library's own thread dumps.

use bromo_engine::stack::stack_trace::{Activation, Part};
use bromo_engine::{Handle, JavaResult, Thread, ThreadStatus, debugging};

use super::inspection::{Monitors, Sighting, inspect};
use super::lock_depths::Stack;
use crate::JavaThread;
use crate::known::NamedFields;

/// In the order of `BlockerLockType`.
#[derive(Clone, Copy)]
enum Blocker {
    Park,
    Lock,
    Wait,
}

struct Observation<'s> {
    status: i32,
    carrier: Option<Handle<'s>>,
    activations: Vec<Activation>,
    monitors: Monitors<'s>,
    park_blocker: Option<Handle<'s>>,
}

fn observe<'s>(thread: &Thread<'s>, sighting: Sighting) -> Observation<'s> {
    let carrier = match sighting.stack {
        debugging::Stack::Stopped(runner, Part::Current) => thread.java_thread_of(&runner),
        _ => None,
    };
    Observation {
        status: sighting.status,
        carrier,
        activations: sighting.activations(thread, usize::MAX),
        monitors: sighting.monitors(thread),
        park_blocker: JavaThread(sighting.object).park_blocker(thread),
    }
}

fn new_locks<'s>(thread: &mut Thread<'s>, observation: &Observation, is_blocked: bool) -> JavaResult<Handle<'s>> {
    let Observation { activations, monitors, .. } = observation;
    let mut locks = Stack { activations, elided: &monitors.elided, monitors: &monitors.entered, is_blocked }.locks();
    locks.retain(|&(monitor, _)| !monitors.awaited.is_some_and(|awaited| awaited.is_same(thread, monitor)));
    let class = thread.boot_class("jdk/internal/vm/ThreadSnapshot$ThreadLock")?;
    thread.new_array_from(class, locks, |thread, (monitor, depth)| {
        let lock = thread.new_instance(class)?;
        lock.write(thread, "depth", depth);
        lock.write(thread, "obj", monitor);
        Ok(Some(lock))
    })
}

fn describe<'s>(thread: &mut Thread<'s>, object: Handle, observation: Observation) -> JavaResult<Handle<'s>> {
    let is_blocked = observation.status == ThreadStatus::Blocked as i32;
    let (trace, locks) =
        (super::stack_trace(thread, &observation.activations)?, new_locks(thread, &observation, is_blocked)?);
    let snapshot = thread.boot_class("jdk/internal/vm/ThreadSnapshot").and_then(|class| thread.new_instance(class))?;
    let kind = match observation.monitors.awaited {
        None => Blocker::Park,
        Some(_) if is_blocked => Blocker::Lock,
        Some(_) => Blocker::Wait,
    };
    snapshot.write(thread, "name", object.get_object(thread, thread.vm.known().fields.thread_name));
    snapshot.write(thread, "threadStatus", observation.status);
    snapshot.write(thread, "carrierThread", observation.carrier);
    snapshot.write(thread, "stackTrace", trace);
    snapshot.write(thread, "locks", locks);
    snapshot.write(thread, "blockerTypeOrdinal", kind as i32);
    snapshot.write(thread, "blockerObject", observation.monitors.awaited.or(observation.park_blocker));
    Ok(snapshot)
}

exports! {
    fn JVM_CreateThreadSnapshot(thread, object: Handle<'s>) -> Option<Handle<'s>> {
        inspect(thread, object, observe).map(|observation| describe(thread, object, observation)).transpose()
    }
}
