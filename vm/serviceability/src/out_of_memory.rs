//! What the options ask for at the first `OutOfMemoryError`.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use bromo_engine::Thread;
use bromo_engine::execution::crash::{self, expand_process_id};
use bromo_jdk::jdk;

use crate::heap_dump;
use crate::output::print;

const EXIT_STATUS: i32 = 3;

pub(crate) fn react(thread: &mut Thread, message: &str) {
    static HAS_HAPPENED: AtomicBool = AtomicBool::new(false);
    if HAS_HAPPENED.swap(true, Ordering::SeqCst) {
        return;
    }
    let (actions, error) = (&jdk().settings.on_out_of_memory, format!("java.lang.OutOfMemoryError: {message}"));
    heap_dump::automatic::at_out_of_memory(thread, &error);
    for line in &actions.commands {
        run(thread, &error, &expand_process_id(line));
    }
    if actions.crashes {
        print(thread, &format!("Aborting due to {error}\n"));
        crash::abort(&format!("{error}, under -XX:+CrashOnOutOfMemoryError"));
    }
    if actions.exits {
        print(thread, &format!("Terminating due to {error}\n"));
        log::logger().flush();
        bromo_engine::exit_process(thread, EXIT_STATUS);
    }
}

/// The shell gets only what the option gave, and never the error's message.
fn run(thread: &mut Thread, error: &str, line: &str) {
    print(thread, &format!("#\n# {error}\n#   Executing /bin/sh -c \"{line}\"...\n"));
    match thread.blocked(|| Command::new("/bin/sh").arg("-c").arg(line).status()) {
        Ok(status) if status.success() => {}
        Ok(status) => print(thread, &format!("#   The command failed: {status}\n")),
        Err(cause) => print(thread, &format!("#   The shell did not start: {cause}\n")),
    }
}
