//! Looking into a running VM from outside: the JDK's tools, heap dumps, and what follows an `OutOfMemoryError`.

mod agent;
mod attach;
pub(crate) mod commands;
pub(crate) mod counters;
pub(crate) mod flags;
pub(crate) mod heap_dump;
mod histogram;
mod listener;
pub(crate) mod out_of_memory;

use std::io::Write;
use std::sync::OnceLock;
use std::time::Duration;

use bromo_engine::{StartError, Thread, Vm};

use crate::management::thread_dump::{Extras, thread_dump};
use crate::{jdk, launch};

/// Where the JDK's tools look for a VM's files, whatever `java.io.tmpdir` says.
const SHARED_FOLDER: &str = "/tmp";

/// Requests from tools wait for this.
static BOOTED: OnceLock<()> = OnceLock::new();

pub(crate) fn subscribe(vm: &Vm) {
    vm.subscribe_to_full_collections(heap_dump::automatic::at_full_collection);
    vm.thread_events.out_of_memory.subscribe(|thread, event| out_of_memory::react(thread, &event.message));
}

/// The last step of a boot.
pub(crate) fn start(thread: &mut Thread) -> Result<(), StartError> {
    let settings = &jdk().settings;
    if settings.is_dumping {
        return Ok(());
    }
    BOOTED.get_or_init(|| ());
    // A tool asks for the listener with a signal, which is not handled then.
    if (settings.reduce_signal_usage || settings.listens_from_start) && settings.allows_attach {
        listener::start(thread);
    }
    if let Some(lifetime) = settings.lifetime {
        exit_after(thread, lifetime)
            .map_err(|cause| StartError(format!("cannot start the timer's thread: {cause}")))?;
    }
    let is_agent_configured = settings.properties.iter().any(|(name, _)| name.starts_with("com.sun.management"));
    if !is_agent_configured && !settings.starts_management_agent {
        return Ok(());
    }
    thread.scope(|thread| {
        let started = agent::call(thread, "startAgent", "()V", &[]).map(drop);
        started.map_err(|_| {
            StartError(format!("cannot start the management agent: {}", launch::describe_exception(thread)))
        })
    })
}

/// `-XX:SelfDestructTimer`
fn exit_after(thread: &Thread, lifetime: Duration) -> std::io::Result<()> {
    const STATUS: i32 = 255;
    bromo_engine::threads::spawn(thread.vm.options.stack_size, move || {
        std::thread::sleep(lifetime);
        print_unblocked("VM self-destructed\n");
        bromo_engine::exit_process(&mut Thread::attach_patiently(), STATUS);
    })
}

/// `SIGQUIT` is a tool's request to listen if the tool has left its mark, and otherwise one for a thread dump.
pub(crate) fn answer_quit_signal(thread: &mut Thread) {
    if jdk().settings.allows_attach && thread.blocked(listener::is_requested) {
        return listener::start(thread);
    }
    let wanted = jdk().settings.on_quit;
    let synchronizers = flags::switch("PrintConcurrentLocks", wanted.synchronizers);
    let mut text = thread_dump(thread, Extras { synchronizers, allocation: wanted.allocation });
    if wanted.heap {
        text += &format!("Heap\n{}\n", commands::heap_summary(thread));
    }
    if flags::switch("PrintClassHistogram", wanted.histogram) {
        text += &histogram::histogram(thread, true);
    }
    print(thread, &text);
}

fn print(thread: &mut Thread, text: &str) {
    thread.blocked(|| print_unblocked(text));
}

/// For a thread that holds up no safepoint. A closed stream must not stop the VM.
fn print_unblocked(text: &str) {
    let _ = match jdk().settings.prints_to_stderr {
        true => std::io::stderr().write_all(text.as_bytes()),
        false => std::io::stdout().write_all(text.as_bytes()),
    };
}

/// The main class or jar, and the program's arguments.
pub(crate) fn java_command() -> String {
    jdk().settings.property("sun.java.command").to_string_lossy().into_owned()
}

pub(crate) fn vm_arguments() -> String {
    let all: Vec<_> = jdk().settings.input_arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    all.join(" ")
}

fn own_user() -> libc::uid_t {
    // SAFETY: `geteuid` has no preconditions.
    unsafe { libc::geteuid() }
}
