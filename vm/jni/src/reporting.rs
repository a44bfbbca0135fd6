//! Telling the user what native code has done wrong, on standard output and with the Java frames.

use std::fmt::Display;
use std::io::Write;

use bromo_engine::Thread;
use bromo_engine::stack::stack_trace::Activation;

fn describe(Activation { body, bci }: Activation) -> String {
    let place = match (body.class.attributes.and_then(|attributes| attributes.source_file), body.line_at(bci)) {
        _ if body.flags.is_native() => "Native Method".into(),
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (Some(file), None) => file.to_string(),
        (None, _) => "Unknown Source".into(),
    };
    format!("\tat {}.{}({place})\n", body.class, body.method.name)
}

fn print(thread: Option<&Thread>, severity: &str, message: impl Display) {
    let frames: String = thread.into_iter().flat_map(Thread::activations).map(describe).collect();
    // A closed stream must not stop the program.
    let _ = std::io::stdout().write_all(format!("{severity} in native method: {message}\n{frames}").as_bytes());
}

pub(crate) fn warn(thread: &Thread, message: impl Display) {
    print(Some(thread), "WARNING", message);
}

pub(crate) fn fatal(thread: Option<&Thread>, message: impl Display) -> ! {
    print(thread, "FATAL ERROR", message);
    std::process::abort()
}
