//! The VM's own output: thread dumps and notices, on standard output unless an option says otherwise.

use std::io::Write;

use bromo_engine::Thread;
use bromo_jdk::jdk;

pub(crate) fn print(thread: &mut Thread, text: &str) {
    thread.blocked(|| print_unblocked(text));
}

/// For a thread that holds up no safepoint. A closed stream must not stop the VM.
pub(crate) fn print_unblocked(text: &str) {
    let _ = match jdk().settings.prints_to_stderr {
        true => std::io::stderr().write_all(text.as_bytes()),
        false => std::io::stdout().write_all(text.as_bytes()),
    };
}
