//! The functions about an environment itself: its capabilities, events, storage and memory.

use bromo_engine::{Handle, Thread, Vm};
use bromo_layout::Address;

use crate::arguments::{CText, Pointer};
use crate::capabilities::{Capabilities, Capability};
use crate::environment::{Jvmti, VERSION_INTERFACE};
use crate::error::{Code, Outcome, require};
use crate::event::Event;
use crate::results::{self, Text};
use crate::target::Target;
use crate::{debugger, deferred, subscriptions};

pub fn allocate(size: i64) -> Outcome<Address> {
    match usize::try_from(size).map_err(|_| Code::ILLEGAL_ARGUMENT)? {
        0 => Ok(Address::NULL),
        size => Ok(Address::of(results::allocate(size)?.as_ptr())),
    }
}

pub fn deallocate(memory: Pointer<u8>) -> Outcome {
    memory.free();
    Ok(())
}

pub fn phase(environment: Jvmti) -> Outcome<i32> {
    Ok(environment.phase() as i32)
}

pub fn version() -> Outcome<i32> {
    Ok(VERSION_INTERFACE | (bromo_jdk::jdk().settings.release as i32) << 16)
}

pub fn error_name(code: i32) -> Outcome<Text> {
    Text::new(Code(code).name().ok_or(Code::ILLEGAL_ARGUMENT)?)
}

/// Locations are indices into bytecode.
pub fn location_format() -> Outcome<i32> {
    Ok(1)
}

/// There are no extension functions or events.
pub fn extensions() -> Outcome<Vec<Address>> {
    Ok(Vec::new())
}

pub fn set_extension_callback() -> Outcome {
    Err(Code::ILLEGAL_ARGUMENT)
}

pub fn storage(environment: Jvmti) -> Outcome<Address> {
    Ok(environment.state.lock().storage)
}

pub fn set_storage(environment: Jvmti, data: Address) -> Outcome {
    environment.state.lock().storage = data;
    Ok(())
}

pub fn dispose(thread: &mut Thread, environment: Jvmti) -> Outcome {
    let state = environment.dispose();
    state.breakpoints.into_values().chain(state.watches.into_values()).for_each(|probes| probes.remove(thread));
    environment.tags.lock().clear(thread);
    debugger::update_all(thread);
    Ok(())
}

pub fn potential_capabilities() -> Outcome<Capabilities> {
    Ok(Capabilities::offered(Vm::get()))
}

pub fn capabilities(environment: Jvmti) -> Outcome<Capabilities> {
    Ok(environment.state.lock().capabilities)
}

pub fn add_capabilities(thread: &mut Thread, environment: Jvmti, wanted: Pointer<Capabilities>) -> Outcome {
    const FOR_THREADS: Capabilities = Capabilities::of(&[Capability::Suspend, Capability::VirtualThreads]);
    let wanted = wanted.first()?;
    require(Capabilities::offered(thread.vm).has_all(wanted), Code::NOT_AVAILABLE)?;
    if wanted.has_any(Capabilities::FOR_DEBUGGING) {
        thread.compile_for_debugging();
    }
    if wanted.has_any(Capabilities::FOR_DEBUGGING.with(FOR_THREADS)) {
        debugger::install(thread);
    }
    if wanted.has(Capability::Tags) {
        deferred::sweep_tags_after_pauses(thread.vm);
    }
    let held = &mut environment.state.lock().capabilities;
    *held = held.with(wanted);
    Ok(())
}

pub fn relinquish_capabilities(environment: Jvmti, unwanted: Pointer<Capabilities>) -> Outcome {
    let held = &mut environment.state.lock().capabilities;
    *held = held.without(unwanted.first()?);
    Ok(())
}

pub fn set_callbacks(thread: &mut Thread, environment: Jvmti, callbacks: Pointer<Address>, size: i32) -> Outcome {
    require(size >= 0, Code::ILLEGAL_ARGUMENT)?;
    deferred::post_freed_objects(thread);
    let given = if callbacks.is_null() { &[] } else { callbacks.items(size / size_of::<Address>() as i32)? };
    environment.state.lock().callbacks = given.to_vec();
    if environment.state.lock().capabilities.has_any(Capabilities::FOR_DEBUGGING) {
        debugger::update_all(thread);
    }
    Ok(())
}

/// Without an `object`, it is for all threads.
pub fn set_event_mode<'s>(
    thread: &mut Thread<'s>,
    environment: Jvmti,
    mode: i32,
    event: i32,
    object: Option<Handle<'s>>,
) -> Outcome {
    let target = object.map(|object| Target::alive(thread, Some(object))).transpose()?;
    let (event, is_enabled) = (Event::numbered(event).ok_or(Code::INVALID_EVENT_TYPE)?, mode == 1);
    require(target.is_none() || !event.is_global(), Code::ILLEGAL_ARGUMENT)?;
    if is_enabled {
        require(event.capabilities().iter().all(|&needed| environment.can(needed)), Code::MUST_POSSESS_CAPABILITY)?;
        subscriptions::follow(thread, event);
    } else if event == Event::ObjectFree {
        deferred::post_freed_objects(thread);
    }
    let change = |set: &mut _| *set = if is_enabled { *set | event.bit() } else { *set & !event.bit() };
    environment.change_events(|state| match target {
        None => change(&mut state.enabled),
        Some(target) => {
            change(state.enabled_by_thread.entry(target.id).or_default());
            state.enabled_by_thread.retain(|_, set| *set != 0);
        }
    });
    match target {
        _ if !event.changes_mode() => {}
        Some(target) => debugger::update(thread, target),
        None => debugger::update_all(thread),
    }
    Ok(())
}

pub fn generate_events(thread: &mut Thread, environment: Jvmti, event: i32) -> Outcome {
    match Event::numbered(event) {
        Some(Event::CompiledMethodLoad) => {
            require(environment.can(Capability::CompiledMethods), Code::MUST_POSSESS_CAPABILITY)?;
            deferred::replay_methods(thread, environment);
        }
        Some(Event::DynamicCodeGenerated) => deferred::replay_stubs(thread, environment),
        _ => return Err(Code::ILLEGAL_ARGUMENT),
    }
    Ok(())
}

/// An agent wraps a native method by renaming it with a prefix, and C code still knows it by its old name.
pub fn set_prefixes(environment: Jvmti, count: i32, prefixes: Pointer<CText>) -> Outcome {
    let given = if count == 0 { &[] } else { prefixes.items(count)? };
    environment.state.lock().prefixes = given.iter().map(|it| it.bytes().map(Box::from)).collect::<Outcome<_>>()?;
    Ok(())
}

pub fn set_prefix(environment: Jvmti, prefix: CText) -> Outcome {
    environment.state.lock().prefixes = prefix.bytes().into_iter().map(Box::from).collect();
    Ok(())
}
