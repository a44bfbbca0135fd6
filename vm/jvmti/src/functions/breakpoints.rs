//! Breakpoints and watches, which are probes at the instructions that they are about.

use std::sync::Once;

use bromo_classfile::bytecode::{self, Instruction, op};
use bromo_engine::Thread;
use bromo_engine::stack::stack_trace::{Activation, Part};
use bromo_layout::{Bci, BodyId, ClassId, ClassState, FieldId, MethodId};

use crate::environment::{self, Jvmti, Watch};
use crate::error::{Code, Outcome, require};
use crate::ids;
use crate::probes::Probes;

fn key(body: BodyId, location: i64) -> Outcome<(MethodId, Bci)> {
    let is_in_code = |&bci: &Bci| (bci as usize) < ids::as_declared(&body).code.len();
    Ok((body.method, Bci::try_from(location).ok().filter(is_in_code).ok_or(Code::INVALID_LOCATION)?))
}

/// The bodies of a class that have frames, though a redefinition has replaced them. They stay in memory in this scope.
fn replaced_bodies(thread: &mut Thread, class: ClassId) -> Vec<BodyId> {
    if class.version.load().is_none() {
        return Vec::new();
    }
    thread.stop_the_world(|thread, stopped| {
        let bodies = stopped.iter().flat_map(|&other| thread.activations_of(other, Part::All)).map(|place| place.body);
        let replaced: foldhash::HashSet<_> = bodies.filter(|body| body.class == class && body.is_obsolete()).collect();
        replaced.into_iter().inspect(|&body| _ = thread.hold_body(body)).collect()
    })
}

fn places_in(body: BodyId, is_wanted: impl Fn(Bci, Instruction) -> bool) -> impl Iterator<Item = Activation> {
    let wanted =
        bytecode::instructions(body.code.items()).filter(move |&(bci, instruction)| is_wanted(bci, instruction));
    wanted.map(move |(bci, _)| Activation { body, bci })
}

pub fn set(thread: &mut Thread, environment: Jvmti, body: BodyId, location: i64) -> Outcome {
    let key @ (method, wanted) = key(body, location)?;
    require(!environment.state.lock().breakpoints.contains_key(&key), Code::DUPLICATE)?;
    // An obsolete method has no breakpoints.
    if ids::is_obsolete(&body) {
        return Ok(());
    }
    let mut bodies = replaced_bodies(thread, body.class);
    bodies.retain(|other| other.method == method && !ids::is_obsolete(other));
    bodies.push(thread.vm.body_to_run(method).ok_or(Code::OUT_OF_MEMORY)?);
    let places = bodies.into_iter().flat_map(|body| places_in(body, move |bci, _| body.original_bci(bci) == wanted));
    let probes = Probes::add(thread, places.collect(), thread.mirror(body.class))?;
    environment.state.lock().breakpoints.entry(key).or_default().append(probes);
    Ok(())
}

pub fn clear(thread: &mut Thread, environment: Jvmti, body: BodyId, location: i64) -> Outcome {
    let probes = environment.state.lock().breakpoints.remove(&key(body, location)?);
    probes.ok_or(Code::NOT_FOUND).map(|probes| probes.remove(thread))
}

/// The instructions of a class that may reach the field. Which field one does reach is found out as it runs.
fn accesses(thread: &Thread, class: ClassId, Watch { field, is_for_writes }: Watch) -> Vec<Activation> {
    let is_access = |body: BodyId, instruction: Instruction| match (instruction, is_for_writes) {
        (Instruction::GetField(index) | Instruction::GetStatic(index), false)
        | (Instruction::PutField(index) | Instruction::PutStatic(index), true) => {
            let member = body.pool.member(index);
            (member.name, member.descriptor) == (field.name, field.descriptor)
        }
        _ => false,
    };
    let places = |body| places_in(body, move |_, instruction| is_access(body, instruction));
    let has_field_instruction =
        |body: BodyId| body.code.iter().any(|byte| (op::GETSTATIC..=op::PUTFIELD).contains(byte));
    // Only verified code can be trusted to name fields.
    let methods = class.declared_methods().filter(|_| class.state() >= ClassState::Linked);
    let methods =
        methods.filter(|method| has_field_instruction(method.body()) && places(method.body()).next().is_some());
    methods.filter_map(|method| thread.vm.body_to_run(method)).flat_map(places).collect()
}

/// The classes stay loaded until the next safepoint.
fn extend_watch(thread: &mut Thread, environment: Jvmti, watch: Watch, classes: &[ClassId]) -> Outcome {
    let places: Vec<_> = classes.iter().flat_map(|&class| accesses(thread, class, watch)).collect();
    let probes = Probes::add(thread, places, thread.mirror(watch.field.class))?;
    match environment.state.lock().watches.get_mut(&watch) {
        Some(earlier) => earlier.append(probes),
        None => probes.remove(thread),
    }
    Ok(())
}

fn extend_all_watches(thread: &mut Thread, class: ClassId) {
    for environment in environment::all() {
        // A watch that is cleared meanwhile no longer keeps its field loaded.
        let hold = |watch: &&Watch| _ = thread.mirror(watch.field.class);
        let watches: Vec<_> = environment.state.lock().watches.keys().inspect(hold).copied().collect();
        for watch in watches {
            if !accesses(thread, class, watch).is_empty() && extend_watch(thread, environment, watch, &[class]).is_err()
            {
                log::warn!(target: "jvmti", "There is no memory to watch {} in {class}", watch.field);
            }
        }
    }
}

pub fn set_watch<const IS_FOR_WRITES: bool>(thread: &mut Thread, environment: Jvmti, field: FieldId) -> Outcome {
    static SUBSCRIPTION: Once = Once::new();
    SUBSCRIPTION.call_once(|| {
        thread.vm.thread_events.class_linked.subscribe(|thread, linked| extend_all_watches(thread, linked.class));
        bromo_jni::tool_interface::report_fields();
    });
    let watch = Watch { field, is_for_writes: IS_FOR_WRITES };
    match environment.state.lock().watches.entry(watch) {
        std::collections::hash_map::Entry::Occupied(_) => return Err(Code::DUPLICATE),
        vacant => _ = vacant.or_default(),
    }
    extend_watch(thread, environment, watch, &thread.loaded_classes())
}

pub fn clear_watch<const IS_FOR_WRITES: bool>(thread: &mut Thread, environment: Jvmti, field: FieldId) -> Outcome {
    let probes = environment.state.lock().watches.remove(&Watch { field, is_for_writes: IS_FOR_WRITES });
    probes.ok_or(Code::NOT_FOUND).map(|probes| probes.remove(thread))
}

/// A redefinition clears the breakpoints of its class, and leaves the watches.
pub fn note_redefined(thread: &mut Thread, class: ClassId) {
    for environment in environment::all() {
        let breakpoints = &mut environment.state.lock().breakpoints;
        breakpoints.extract_if(|(method, _), _| method.class() == class).for_each(|(_, probes)| probes.remove(thread));
    }
    extend_all_watches(thread, class);
}
