//! `ThreadSnapshot`: the stack and locks of one thread, virtual or not, for the library's own thread dumps.

use bromo_engine::execution::stack_trace::Activation;
use bromo_engine::threads::{ThreadData, monitor};
use bromo_engine::{Handle, JavaResult, Thread, ThreadStatus};

use super::dump::locate;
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
struct Sighting<'s> {
    status: i32,
    carrier: Option<Handle<'s>>,
    activations: Vec<Activation>,
    elided: Vec<usize>,
    monitors: Vec<Handle<'s>>,
    awaited: Option<Handle<'s>>,
    park_blocker: Option<Handle<'s>>,
}

/// `None` if the thread has ended.
fn sight<'s>(thread: &Thread<'s>, all: &[&'static ThreadData], object: Handle) -> Option<Sighting<'s>> {
    let is_virtual = JavaThread(object).is_virtual(thread);
    let frozen = is_virtual.then(|| thread.frozen_stack(object.read(thread, "cont").object()?)).flatten();
    let mut sighting = match (frozen, locate(thread, all, object)) {
        (None, Some((data, part))) => {
            let (involvement, runner) =
                (monitor::involvement(thread, data, part), thread.load(&data.block.thread_object)?);
            Sighting {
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
            Sighting {
                status: status as i32,
                activations: frozen.activations,
                monitors: frozen.monitors,
                awaited,
                ..Sighting::default()
            }
        }
    };
    sighting.park_blocker = object.get_object(thread, known().fields.thread_park_blocker);
    super::keep_loaded(thread, &sighting.activations);
    Some(sighting).filter(|sighting| sighting.status != ThreadStatus::Terminated as i32)
}

fn new_locks<'s>(thread: &mut Thread<'s>, sighting: &Sighting, is_blocked: bool) -> JavaResult<Handle<'s>> {
    let Sighting { activations, elided, monitors, .. } = sighting;
    let mut locks = Stack { activations, elided, monitors, is_blocked }.locks();
    locks.retain(|&(monitor, _)| !sighting.awaited.is_some_and(|awaited| awaited.is_same(thread, monitor)));
    let class = thread.boot_class("jdk/internal/vm/ThreadSnapshot$ThreadLock")?;
    thread.new_array_from(class, locks, |thread, (monitor, depth)| {
        let lock = thread.new_instance(class)?;
        lock.write(thread, "depth", depth);
        lock.write(thread, "obj", monitor);
        Ok(Some(lock))
    })
}

fn describe<'s>(thread: &mut Thread<'s>, object: Handle, sighting: Sighting) -> JavaResult<Handle<'s>> {
    let is_blocked = sighting.status == ThreadStatus::Blocked as i32;
    let (trace, locks) =
        (super::stack_trace(thread, &sighting.activations)?, new_locks(thread, &sighting, is_blocked)?);
    let snapshot = thread.boot_class("jdk/internal/vm/ThreadSnapshot").and_then(|class| thread.new_instance(class))?;
    let kind = match sighting.awaited {
        None => Blocker::Park,
        Some(_) if is_blocked => Blocker::Lock,
        Some(_) => Blocker::Wait,
    };
    snapshot.write(thread, "name", object.get_object(thread, thread.vm.known().fields.thread_name));
    snapshot.write(thread, "threadStatus", sighting.status);
    snapshot.write(thread, "carrierThread", sighting.carrier);
    snapshot.write(thread, "stackTrace", trace);
    snapshot.write(thread, "locks", locks);
    snapshot.write(thread, "blockerTypeOrdinal", kind as i32);
    snapshot.write(thread, "blockerObject", sighting.awaited.or(sighting.park_blocker));
    Ok(snapshot)
}

exports! {
    fn JVM_CreateThreadSnapshot(thread, object: Handle<'s>) -> Option<Handle<'s>> {
        let sighting = thread.stop_the_world(|thread, all| sight(thread, all, object));
        sighting.map(|sighting| describe(thread, object, sighting)).transpose()
    }
}
