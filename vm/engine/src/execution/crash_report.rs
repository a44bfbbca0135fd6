//! The report of a crash. The process is already broken, so each part is written out before the next is tried.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

use bromo_arch::SavedRegisters;
use bromo_layout::{Address, Bci, BodyId, Bytes};
use bromo_os::signal::{self, Signal};
use bromo_os::thread::{self, KernelId};
use bromo_os::{library, process};
use corosensei::stack::DefaultStack;

use crate::code::code_at;
use crate::stack::frames::{self, Activity, Frame, FrameKind, FramePointer};
use crate::threads::ThreadData;
use crate::{CrashActions, CrashReport, Vm, compilation};

/// How many frames go to the file, and how many of them to standard error too.
const REPORTED_FRAMES: usize = 1000;
const PRINTED_FRAMES: usize = 30;
/// How many numbered names are tried when the file exists.
const SPARE_NAMES: usize = 100;
/// How long a second thread that crashes lets the first go on writing.
const PATIENCE: Duration = Duration::from_secs(10);
const TIME_LIMIT: Duration = Duration::from_secs(60);
const STACK_SIZE: Bytes = Bytes::kib(256);

/// Replaces `%p` with the process's id, and `%%` with `%`.
pub fn expand_process_id(pattern: &str) -> String {
    let id = std::process::id().to_string();
    pattern.split("%%").map(|part| part.replace("%p", &id)).collect::<Vec<_>>().join("%")
}

/// The first of the candidates that can be made. An existing file is never replaced.
fn create_file() -> Option<(File, PathBuf)> {
    let wanted = Vm::try_get().map(|vm| vm.options.error_file.as_str()).filter(|pattern| !pattern.is_empty());
    wanted.into_iter().chain(["hs_err_pid%p.log", "/tmp/hs_err_pid%p.log"]).find_map(|pattern| {
        let name = expand_process_id(pattern);
        let numbered = (1..=SPARE_NAMES).map(|number| format!("{name}.{number}"));
        std::iter::once(name.clone()).chain(numbered).find_map(|path| {
            let file = File::options().write(true).create_new(true).mode(0o600).open(&path).ok()?;
            Some((file, std::path::absolute(&path).unwrap_or(path.into())))
        })
    })
}

struct Report {
    whole: Option<Box<dyn Write>>,
    /// Whether the main points go to standard error too.
    has_summary: bool,
}

impl Report {
    fn record(&mut self, text: &str) {
        if let Some(output) = &mut self.whole {
            let _ = writeln!(output, "{text}");
        }
    }

    fn announce(&mut self, text: &str) {
        self.record(text);
        if self.has_summary {
            let _ = writeln!(io::stderr(), "{text}");
        }
    }
}

/// Only the first crash is reported.
pub(super) fn write(cause: &str, fault: Option<&SavedRegisters>) {
    static REPORTER: AtomicI32 = AtomicI32::new(0);
    let kernel_id = thread::current_id();
    match REPORTER.compare_exchange(0, kernel_id, Ordering::SeqCst, Ordering::SeqCst) {
        Ok(_) => {}
        Err(first) if first == kernel_id => return,
        Err(_) => return std::thread::sleep(PATIENCE),
    }
    // The crash may have left a lock held, and the process must end even so.
    if Signal::ALRM.reset().is_ok() {
        signal::set_alarm(TIME_LIMIT);
    }
    // The signal stack that Rust gives its own threads has only a few kilobytes.
    match DefaultStack::new(STACK_SIZE.0) {
        Ok(stack) => corosensei::on_stack(stack, || report_and_act(cause, fault, kernel_id)),
        Err(_) => report_and_act(cause, fault, kernel_id),
    }
}

#[inline(never)]
fn report_and_act(cause: &str, fault: Option<&SavedRegisters>, kernel_id: KernelId) {
    crate::exit::remove_all();
    let usual = CrashActions::default();
    let actions = Vm::try_get().map_or(&usual, |vm| &vm.options.on_crash);
    if actions.report != CrashReport::None {
        write_report(actions.report, cause, fault, kernel_id);
        // A command, such as a debugger, may take as long as it likes.
        signal::set_alarm(Duration::ZERO);
        for line in &actions.commands {
            run(&expand_process_id(line));
        }
    }
    if actions.avoids_core_dump {
        process::exit_immediately(1);
    }
}

/// The shell gets only what the option gave.
fn run(line: &str) {
    let _ = writeln!(io::stderr(), "#   Executing /bin/sh -c \"{line}\" ...");
    if let Err(cause) = Command::new("/bin/sh").arg("-c").arg(line).status() {
        let _ = writeln!(io::stderr(), "#   The shell did not start: {cause}");
    }
}

fn write_report(destination: CrashReport, cause: &str, fault: Option<&SavedRegisters>, kernel_id: KernelId) {
    let (whole, path): (Option<Box<dyn Write>>, _) = match destination {
        CrashReport::Stdout => (Some(Box::new(io::stdout())), None),
        CrashReport::Stderr => (Some(Box::new(io::stderr())), None),
        _ => create_file().map(|(file, path)| (Box::new(file) as _, path)).unzip(),
    };
    let mut report = Report { whole, has_summary: destination != CrashReport::Stderr };
    report.announce(&format!("bromo has crashed: {cause}."));
    if let Some(path) = path {
        let _ = writeln!(io::stderr(), "The report is in:\n# {}", path.display());
    }
    describe_process(&mut report, kernel_id);
    if let Some(fault) = fault {
        describe_fault(&mut report, fault);
    }
    if let Some(thread) = ThreadData::current() {
        report.announce("\nJava frames:");
        let mut count = 0;
        for_each_java_frame(thread, fault, |text| {
            count += 1;
            let line = format!("\tat {text}");
            if count <= PRINTED_FRAMES { report.announce(&line) } else { report.record(&line) }
        });
    }
    report.record(&format!("\nMemory map:\n{}", read_text("/proc/self/maps")));
    report.record(&format!("Native frames:\n{}", std::backtrace::Backtrace::force_capture()));
}

fn read_text(path: &str) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
}

fn describe_process(report: &mut Report, kernel_id: KernelId) {
    report.record(&format!("\nVersion: bromo {}", env!("CARGO_PKG_VERSION")));
    report.record(&format!("Command line: {}", read_text("/proc/self/cmdline").replace('\0', " ").trim_end()));
    let uptime = Vm::try_get().map(|vm| vm.started.elapsed()).unwrap_or_default();
    report.record(&format!("Process: {}, after {:.3} s", std::process::id(), uptime.as_secs_f64()));
    // Its Java name lies in the heap, which may be moving.
    report.record(&format!("Thread: {kernel_id}, {:?}", thread::name(kernel_id).unwrap_or_default()));
}

fn describe_fault(report: &mut Report, fault: &SavedRegisters) {
    if let Some(place) = native_place(fault.pc()) {
        report.announce(&format!("Native code: {place}"));
    }
    report.record("\nRegisters:");
    for (name, value) in fault.named() {
        report.record(&format!("\t{name:>3} = {value:#018x}"));
    }
}

/// The library and the function that hold `pc`, if any does.
fn native_place(pc: Address) -> Option<String> {
    // SAFETY: the thread was running code in that library, so a sound program is not unloading it.
    let place = unsafe { library::locate(pc) }?;
    Some(format!("[{}+{:#x}] {}", place.file.display(), place.offset.0, place.symbol.unwrap_or_default()))
}

fn describe(body: BodyId, bci: Bci, tier: &str) -> String {
    let place = match (body.source_file(), body.line_at(bci)) {
        _ if body.flags.is_native() => "Native Method".into(),
        (Some(file), Some(line)) => format!("{file}:{line}"),
        _ => format!("bytecode {bci}"),
    };
    format!("{}.{}({place}){tier}", body.class, body.method.name)
}

/// Reads only the calling thread's frames, and no object.
fn for_each_java_frame(thread: &ThreadData, fault: Option<&SavedRegisters>, mut visit: impl FnMut(String)) {
    let is_generated = |pc| compilation::is_generated(pc);
    let newest = match fault.filter(|fault| is_generated(fault.pc())) {
        Some(fault) => {
            let (pc, pointer) = (fault.pc(), FramePointer(fault.frame_pointer()));
            let frame = Frame { pointer, callee: pointer, activity: Activity::Calling };
            visit(match code_at(pc) {
                Some(code) => {
                    let (class, name, offset) = (code.method.class(), code.method.name, pc - code.start.address());
                    format!("{class}.{name}(offset {:#x}), optimised, or a method inlined there", offset.0)
                }
                None => describe(frame.body(), frame.bci(), ", or a stub that it called"),
            });
            Some(frame.caller())
        }
        None => frames::walk(thread).next(),
    };
    for frame in frames::walk_from(newest).take(REPORTED_FRAMES) {
        match frame.kind() {
            FrameKind::Entry => {}
            FrameKind::Unoptimized => visit(describe(frame.body(), frame.bci(), "")),
            FrameKind::Optimized(code, offset) => {
                let scopes = code.safepoint(offset).scopes();
                scopes.for_each(|scope| visit(describe(scope.body, scope.bci, ", optimised")));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_doubled_percent_sign_is_plain() {
        assert_eq!(expand_process_id("%p-%%p-100%"), format!("{}-%p-100%", std::process::id()));
    }
}
