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

use bromo_engine::{StartError, Thread};

use crate::management::thread_dump::{Extras, thread_dump};
use crate::{jdk, launch};

/// Where the JDK's tools look for a VM's files, whatever `java.io.tmpdir` says.
const SHARED_FOLDER: &str = "/tmp";

/// Requests from tools wait for this.
static BOOTED: OnceLock<()> = OnceLock::new();

/// The last step of a boot.
pub(crate) fn start(thread: &mut Thread) -> Result<(), StartError> {
    let settings = &jdk().settings;
    if settings.is_dumping {
        return Ok(());
    }
    BOOTED.get_or_init(|| ());
    // A tool asks for the listener with a signal, which is not handled then.
    if settings.reduce_signal_usage && settings.allows_attach {
        listener::start(thread);
    }
    if !settings.properties.iter().any(|(name, _)| name.starts_with("com.sun.management")) {
        return Ok(());
    }
    thread.scope(|thread| {
        let started = agent::call(thread, "startAgent", "()V", &[]).map(drop);
        started.map_err(|_| {
            StartError(format!("cannot start the management agent: {}", launch::describe_exception(thread)))
        })
    })
}

/// `SIGQUIT` is a tool's request to listen if the tool has left its mark, and otherwise one for a thread dump.
pub(crate) fn answer_quit_signal(thread: &mut Thread) {
    if jdk().settings.allows_attach && thread.blocked(listener::is_requested) {
        return listener::start(thread);
    }
    let text = thread_dump(thread, Extras::default()) + "Heap\n" + &commands::heap_summary(thread) + "\n";
    print(thread, &text);
}

/// To standard output, whose being closed must not stop the VM.
fn print(thread: &mut Thread, text: &str) {
    let _ = thread.blocked(|| std::io::stdout().write_all(text.as_bytes()));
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
