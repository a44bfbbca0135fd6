//! `ThreadSnapshot`: the stack and locks of one thread, virtual or not, for the library's own thread dumps.

use bromo_engine::stack::stack_trace::Activation;
use bromo_engine::threads::StoppedThread;
use bromo_engine::{Handle, JavaResult, Thread, ThreadStatus, monitors};

use super::dump::{part_of, runner_of};
use super::lock_depths::Stack;
use crate::known::NamedFields;
use crate::{JavaThread, known, virtual_threads};

/// In the order of `BlockerLockType`.
#[derive(Clone, Copy)]
enum Blocker {
    Park,
    Lock,
    Wait,
}

#[derive(Default)]
struct Observation<'s> {
    status: i32,
    carrier: Option<Handle<'s>>,
    activations: Vec<Activation>,
    elided: Vec<usize>,
    monitors: Vec<Handle<'s>>,
    awaited: Option<Handle<'s>>,
    park_blocker: Option<Handle<'s>>,
}

/// `None` if the thread has ended. Whichever thread has its frames is among `stopped`.
fn observe<'s>(thread: &Thread<'s>, stopped: &[StoppedThread], object: Handle) -> Option<Observation<'s>> {
    let is_virtual = JavaThread(object).is_virtual(thread);
    // SAFETY: the thread that could run the continuation is stopped, or the library holds it back.
    let frozen = is_virtual.then(|| unsafe { thread.frozen_stack(object.read(thread, "cont").object()?) }).flatten();
    let runner = stopped.iter().find_map(|&runner| Some((runner, part_of(thread, runner, object)?)));
    let mut observation = match (frozen, runner) {
        (None, Some((data, part))) => {
            let (involvement, runner) = (monitors::involvement(thread, data, part), thread.java_thread_of(&data)?);
            Observation {
                status: JavaThread(runner).status(thread),
                carrier: Some(runner).filter(|_| is_virtual),
                activations: thread.activations_of(data, part),
                elided: thread.elided_monitors_of(data, part),
                monitors: involvement.entered,
                awaited: involvement.awaited,
                park_blocker: None,
            }
        }
        _ if !is_virtual => return None,
        (frozen, _) => {
            let (status, frozen) = (virtual_threads::status(thread, object), frozen.unwrap_or_default());
            let awaited = thread.awaited_by_virtual(object);
            Observation {
                status: status as i32,
                activations: frozen.activations,
                monitors: frozen.monitors,
                awaited,
                ..Observation::default()
            }
        }
    };
    observation.park_blocker = object.get_object(thread, known().fields.thread_park_blocker);
    super::keep_loaded(thread, &observation.activations);
    Some(observation).filter(|observation| observation.status != ThreadStatus::Terminated as i32)
}

/// Any carrier may take up a virtual thread that is not mounted, so only a stopped world keeps its frames in place.
fn take<'s>(thread: &mut Thread<'s>, object: Handle) -> Option<Observation<'s>> {
    let on_runner = thread.handshake(|thread, handshakes| {
        handshakes.with(&[runner_of(thread, object)?], |runner| {
            part_of(thread, runner[0], object).and_then(|_| observe(thread, runner, object))
        })
    });
    if on_runner.is_some() || !JavaThread(object).is_virtual(thread) {
        return on_runner;
    }
    thread.stop_the_world(|thread, all| observe(thread, all, object))
}

fn new_locks<'s>(thread: &mut Thread<'s>, observation: &Observation, is_blocked: bool) -> JavaResult<Handle<'s>> {
    let Observation { activations, elided, monitors, .. } = observation;
    let mut locks = Stack { activations, elided, monitors, is_blocked }.locks();
    locks.retain(|&(monitor, _)| !observation.awaited.is_some_and(|awaited| awaited.is_same(thread, monitor)));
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
    let kind = match observation.awaited {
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
    snapshot.write(thread, "blockerObject", observation.awaited.or(observation.park_blocker));
    Ok(snapshot)
}

exports! {
    fn JVM_CreateThreadSnapshot(thread, object: Handle<'s>) -> Option<Handle<'s>> {
        take(thread, object).map(|observation| describe(thread, object, observation)).transpose()
    }
}
