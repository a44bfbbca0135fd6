//! Starting all that this crate offers, around the boot of the class library.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bromo_engine::events::ThreadStarted;
use bromo_engine::{StartError, Thread, Vm};
use bromo_jdk::management::agent;
use bromo_jdk::{jdk, launch};

use crate::attach::{self, listener};
use crate::management::gc_statistics;
use crate::output::print_unblocked;
use crate::services::Serviceability;
use crate::{compilation_output, heap_dump, logs, native_memory, out_of_memory};

/// Subscribes the logs to the VM's events, unless that has been done. [`Vm::start_with`] can call it before the first
/// event.
pub fn subscribe(vm: &'static Vm) -> Result<(), StartError> {
    static HAS_SUBSCRIBED: AtomicBool = AtomicBool::new(false);
    if HAS_SUBSCRIBED.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    logs::follow_configuration();
    compilation_output::subscribe(vm)
}

/// Runs the class library's start-up, and then starts agents and whatever else the settings ask for. The calling thread
/// becomes the one called "main".
pub fn boot(thread: &mut Thread) -> Result<(), StartError> {
    let vm = thread.vm;
    subscribe(vm)?;
    gc_statistics::subscribe(vm);
    vm.subscribe_to_full_collections(heap_dump::automatic::at_full_collection);
    vm.thread_events.out_of_memory.subscribe(|thread, event| out_of_memory::react(thread, &event.message));
    bromo_jni::tool_interface::install(&bromo_jvmti::Interface);
    bromo_jdk::services::install(&Serviceability);

    bromo_jvmti::load_agents(thread)?;
    bromo_jdk::boot(thread)?;
    bromo_jvmti::enter_live_phase();
    if !jdk().settings.is_dumping {
        attach::note_boot();
    }
    bromo_jvmti::start_agents(thread);

    vm.thread_events.thread_started.publish(thread, || ThreadStarted);
    if jdk().settings.is_dumping { Ok(()) } else { start_services(thread) }
}

fn start_services(thread: &mut Thread) -> Result<(), StartError> {
    let settings = &jdk().settings;
    listener::remove_stale_socket();
    thread.scope(crate::recording::start)?;
    if settings.prints_native_memory {
        native_memory::print_at_exit(thread.vm);
    }
    // A tool asks for the listener with a signal, which is not handled then.
    if (settings.reduce_signal_usage || settings.listens_from_start) && settings.allows_attach {
        listener::start(thread);
    }
    if let Some(lifetime) = settings.lifetime {
        exit_after(thread, lifetime)
            .map_err(|cause| StartError(format!("cannot start the timer's thread: {cause}")))?;
    }
    let is_agent_configured = settings.properties.iter().any(|(name, _)| name.starts_with("com.sun.management"));
    if is_agent_configured || settings.starts_management_agent {
        thread.scope(start_management_agent)?;
    }
    Ok(())
}

fn start_management_agent(thread: &mut Thread) -> Result<(), StartError> {
    match agent::call(thread, agent::Request::Start) {
        Ok(_) => Ok(()),
        Err(_) => Err(StartError(format!("cannot start the management agent: {}", launch::describe_exception(thread)))),
    }
}

/// `-XX:SelfDestructTimer`
fn exit_after(thread: &Thread, lifetime: Duration) -> std::io::Result<()> {
    const STATUS: i32 = 255;
    bromo_threads::spawn(thread.vm.options.stack_size, move || {
        std::thread::sleep(lifetime);
        print_unblocked("VM self-destructed\n");
        bromo_engine::exit_process(&mut Thread::attach_patiently(), STATUS);
    })
}
