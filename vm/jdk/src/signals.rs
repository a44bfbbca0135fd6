//! Signals that Java code handles, such as those that start a shutdown.
//!
//! A handler may do next to nothing, so it writes the number to a pipe. The thread that reads it joins the VM only when
//! the first signal comes, or when it is time for its other jobs: to publish the counters, and to sample archived code.

use std::ffi::{CStr, c_char, c_int};
use std::io::{self, PipeReader, PipeWriter, Read};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use bromo_engine::compilation::Sampler;
use bromo_engine::{JavaResult, Thread, Vm};
use bromo_os::Address;
use bromo_os::signal::{self, Action, Signal};

use crate::services::{self, PeriodicTask};
use crate::{jdk, threads};

/// How `jdk.internal.misc.Signal` names handlers.
const DEFAULT: isize = 0;
const IGNORE: isize = 1;
const JAVA: isize = 2;
const REFUSED: isize = -1;

const SETTLING_TIME: Duration = Duration::from_millis(20);

static PIPE: OnceLock<Option<(PipeReader, PipeWriter)>> = OnceLock::new();
/// The process whose thread reads the pipe. A forked child has the pipe and the handlers, but not that thread.
static READING_PROCESS: AtomicU32 = AtomicU32::new(0);

fn pipe() -> Option<&'static (PipeReader, PipeWriter)> {
    let open = || {
        READING_PROCESS.store(std::process::id(), Ordering::Relaxed);
        io::pipe().ok()
    };
    PIPE.get_or_init(open).as_ref()
}

/// A handler has nobody to report an error to.
extern "C" fn on_signal(signal: Signal) {
    let Some(Some((_, writer))) = PIPE.get() else { return };
    if READING_PROCESS.load(Ordering::Relaxed) == std::process::id() {
        let _ = signal::write_to_pipe(signal, writer);
    } else if is_for_shutdown(signal) {
        // The signal ends the process when this returns.
        let _ = signal.reset().and_then(|()| signal.raise());
    }
}

fn own_handler() -> Address {
    Address::of(on_signal as *const ())
}

fn is_ignored(signal: Signal) -> bool {
    signal.action().is_ok_and(|action| action.handler() == Action::IGNORE)
}

/// Tells whether one has come. A wait that is interrupted only ends early.
fn await_signal(reader: &PipeReader, limit: Duration) -> bool {
    signal::await_pipe(reader, limit).unwrap_or(false)
}

/// Starts the thread that waits for signals. Once the run has proved not to be a short one, it wakes the dormant threads.
pub(crate) fn start() {
    let Some((reader, _)) = pipe().filter(|_| !jdk().settings.is_dumping) else { return wake_dormant_now() };
    if !jdk().settings.reduce_signal_usage {
        // SAFETY: the handler only writes to the pipe.
        if let Err(cause) = unsafe { Signal::QUIT.set_action(Action::plain(own_handler())) } {
            log::warn!(target: "os", "SIGQUIT cannot be handled: {cause}");
        }
    }
    let spawned = bromo_threads::startup_tasks::run_last(Vm::get().options.stack_size, move || {
        if let Err(cause) = signal::unblock(&[Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM]) {
            log::warn!(target: "os", "signals cannot be unblocked: {cause}");
        }
        await_signal(reader, SETTLING_TIME);
        serve(reader);
    });
    spawned.unwrap_or_else(|_| wake_dormant_now());
}

/// For when there is no thread to do it later.
fn wake_dormant_now() {
    if !threads::wake_dormant() {
        bromo_engine::fatal("the VM could not start: the system has no threads for the class library");
    }
}

/// Wakes what it can, and tells when there is next something to do. The program may have taken all threads for now.
fn next_deadline(task: Option<&dyn PeriodicTask>, sampler: &Sampler) -> Option<Instant> {
    let retry = (!threads::wake_dormant()).then(|| Instant::now() + SETTLING_TIME);
    retry.into_iter().chain(task.and_then(PeriodicTask::due)).chain(sampler.due()).min()
}

/// The next signal, or `None` at the deadline.
fn next(mut reader: &PipeReader, deadline: Option<Instant>) -> io::Result<Option<Signal>> {
    if deadline.is_some_and(|deadline| !await_signal(reader, deadline.saturating_duration_since(Instant::now()))) {
        return Ok(None);
    }
    let mut number = [0];
    reader.read_exact(&mut number).map(|()| Some(Signal(number[0].into())))
}

fn serve(reader: &PipeReader) {
    let mut task = services::get().map(|services| services.periodic_task());
    let mut sampler = Sampler::default();
    let mut event = next(reader, next_deadline(task.as_deref(), &sampler));
    let mut thread = Thread::attach_patiently();
    while let Ok(signal) = event {
        if let Some(signal) = signal {
            thread.scope(|thread| dispatch(thread, signal));
        }
        if let Some(task) = &mut task {
            task.run_if_due(&mut thread);
        }
        sampler.sample_if_due(&mut thread);
        event = thread.blocked(|| next(reader, next_deadline(task.as_deref(), &sampler)));
    }
    threads::exit(thread);
}

fn call_handler(thread: &mut Thread, signal: Signal) -> JavaResult<()> {
    threads::attach_service(thread, "Signal Dispatcher")?;
    let class = thread.boot_class("jdk/internal/misc/Signal")?;
    thread.call_static(class, "dispatch", "(I)V", &[signal.0.into()]).map(drop)
}

fn dispatch(thread: &mut Thread, signal: Signal) {
    // As on HotSpot, a handler can be installed and takes the signal, but is never called.
    if jdk().settings.reduce_signal_usage {
        return;
    }
    if signal == Signal::QUIT {
        if let Some(services) = services::get() {
            services.answer_quit_signal(thread);
        }
    } else if call_handler(thread, signal).is_err() {
        log::warn!(target: "os", "signal {} was not handled: {}", signal.0, crate::launch::describe_exception(thread));
    }
}

fn is_for_shutdown(signal: Signal) -> bool {
    matches!(signal, Signal::HUP | Signal::INT | Signal::TERM)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RegisterSignal(signal: Signal, handler: isize) -> isize {
    let is_reserved = matches!(signal, Signal::FPE | Signal::ILL | Signal::SEGV | Signal::QUIT);
    if is_reserved || is_for_shutdown(signal) && jdk().settings.reduce_signal_usage || pipe().is_none() {
        return REFUSED;
    }
    // As under `nohup`.
    if is_for_shutdown(signal) && is_ignored(signal) {
        return IGNORE;
    }
    const _: () = assert!(DEFAULT as usize == Action::DEFAULT.0 && IGNORE as usize == Action::IGNORE.0);
    let handler = if handler == JAVA { own_handler() } else { Address(handler as usize) };
    // SAFETY: the library passes only the VM's handler, or one that this function has returned before.
    match unsafe { signal.set_action(Action::plain(handler)) } {
        Ok(old) if old.handler() == own_handler() => JAVA,
        Ok(old) => old.handler().0 as isize,
        Err(_) => REFUSED,
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RaiseSignal(signal: Signal) -> u8 {
    let is_off = jdk().settings.reduce_signal_usage || is_ignored(signal);
    (!(is_for_shutdown(signal) && is_off) && signal.raise().is_ok()).into()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_FindSignal(name: *const c_char) -> c_int {
    // SAFETY: libjava passes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    Signal::named(name).map_or(-1, |signal| signal.0)
}
