//! Signals that Java code handles, such as those that start a shutdown.
//!
//! A handler may do next to nothing, so it writes the number to a pipe. The thread that reads it joins the VM only when
//! the first signal comes, or when it is time for its other jobs: to publish the counters, and to sample archived code.

use std::ffi::{CStr, c_char, c_int};
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use bromo_engine::compilation::Sampler;
use bromo_engine::{JavaResult, Thread, Vm};

use crate::operating::counters::Publisher;
use crate::{jdk, operating, threads};

/// How `jdk.internal.misc.Signal` names handlers.
const DEFAULT: isize = 0;
const IGNORE: isize = 1;
const JAVA: isize = 2;
const REFUSED: isize = -1;

const SETTLING_TIME: Duration = Duration::from_millis(20);

const NAMES: [(&str, c_int); 33] = {
    use libc::*;
    [
        ("HUP", SIGHUP),
        ("INT", SIGINT),
        ("QUIT", SIGQUIT),
        ("ILL", SIGILL),
        ("TRAP", SIGTRAP),
        ("ABRT", SIGABRT),
        ("IOT", SIGIOT),
        ("BUS", SIGBUS),
        ("FPE", SIGFPE),
        ("KILL", SIGKILL),
        ("USR1", SIGUSR1),
        ("SEGV", SIGSEGV),
        ("USR2", SIGUSR2),
        ("PIPE", SIGPIPE),
        ("ALRM", SIGALRM),
        ("TERM", SIGTERM),
        ("STKFLT", SIGSTKFLT),
        ("CHLD", SIGCHLD),
        ("CONT", SIGCONT),
        ("STOP", SIGSTOP),
        ("TSTP", SIGTSTP),
        ("TTIN", SIGTTIN),
        ("TTOU", SIGTTOU),
        ("URG", SIGURG),
        ("XCPU", SIGXCPU),
        ("XFSZ", SIGXFSZ),
        ("VTALRM", SIGVTALRM),
        ("PROF", SIGPROF),
        ("WINCH", SIGWINCH),
        ("IO", SIGIO),
        ("POLL", SIGPOLL),
        ("PWR", SIGPWR),
        ("SYS", SIGSYS),
    ]
};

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

extern "C" fn on_signal(signal: c_int) {
    let Some(Some((_, writer))) = PIPE.get() else { return };
    if READING_PROCESS.load(Ordering::Relaxed) == std::process::id() {
        // SAFETY: `write` may be called in a handler, provided that `errno` is put back.
        unsafe {
            let errno = *libc::__errno_location();
            libc::write(writer.as_raw_fd(), [signal as u8].as_ptr().cast(), 1);
            *libc::__errno_location() = errno;
        }
    } else if is_for_shutdown(signal) {
        exchange_handler(signal, Some(libc::SIG_DFL));
        // SAFETY: `raise` may be called in a handler. The signal ends the process when this returns.
        unsafe { libc::raise(signal) };
    }
}

/// Installs `handler`, or with `None` only asks. Returns the old one.
fn exchange_handler(signal: c_int, handler: Option<libc::sighandler_t>) -> Option<libc::sighandler_t> {
    // SAFETY: zero is a valid `sigaction`, and a handler is ours or one that the system had before.
    unsafe {
        let (mut new, mut old): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        (new.sa_sigaction, new.sa_flags) = (handler.unwrap_or_default(), libc::SA_RESTART);
        let new = handler.map_or(std::ptr::null(), |_| &raw const new);
        (libc::sigaction(signal, new, &mut old) == 0).then_some(old.sa_sigaction)
    }
}

fn own_handler() -> libc::sighandler_t {
    on_signal as *const () as usize
}

/// Tells whether one has come.
fn await_signal(reader: &PipeReader, limit: Duration) -> bool {
    let mut request = libc::pollfd { fd: reader.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: it is one valid request.
    unsafe { libc::poll(&mut request, 1, limit.as_micros().div_ceil(1000) as c_int) > 0 }
}

/// Starts the thread that waits for signals. Once the run has proved not to be a short one, it wakes the dormant threads.
pub(crate) fn start() {
    let Some((reader, _)) = pipe().filter(|_| !jdk().settings.is_dumping) else { return wake_dormant_now() };
    if !jdk().settings.reduce_signal_usage {
        exchange_handler(libc::SIGQUIT, Some(own_handler()));
    }
    let spawned = bromo_engine::threads::spawn_as_last_errand(Vm::get().options.stack_size, move || {
        bromo_engine::execution::crash::unblock(&[libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM]);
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
fn next_deadline(publisher: &Publisher, sampler: &Sampler) -> Option<Instant> {
    let retry = (!threads::wake_dormant()).then(|| Instant::now() + SETTLING_TIME);
    retry.into_iter().chain(publisher.due()).chain(sampler.due()).min()
}

/// The next signal, or `None` at the deadline.
fn next(mut reader: &PipeReader, deadline: Option<Instant>) -> io::Result<Option<c_int>> {
    if deadline.is_some_and(|deadline| !await_signal(reader, deadline.saturating_duration_since(Instant::now()))) {
        return Ok(None);
    }
    let mut number = [0];
    reader.read_exact(&mut number).map(|()| Some(number[0].into()))
}

fn serve(reader: &PipeReader) {
    let (mut publisher, mut sampler) = (Publisher::new(), Sampler::default());
    let mut event = next(reader, next_deadline(&publisher, &sampler));
    let mut thread = Thread::attach_patiently();
    while let Ok(signal) = event {
        if let Some(signal) = signal {
            thread.scope(|thread| dispatch(thread, signal));
        }
        publisher.refresh_if_due(&mut thread);
        sampler.sample_if_due(&mut thread);
        event = thread.blocked(|| next(reader, next_deadline(&publisher, &sampler)));
    }
    threads::exit(thread);
}

fn call_handler(thread: &mut Thread, signal: c_int) -> JavaResult<()> {
    threads::attach_service(thread, "Signal Dispatcher")?;
    let class = thread.boot_class("jdk/internal/misc/Signal")?;
    thread.call_static(class, "dispatch", "(I)V", &[signal.into()]).map(drop)
}

fn dispatch(thread: &mut Thread, signal: c_int) {
    // As on HotSpot, a handler can be installed and takes the signal, but is never called.
    if jdk().settings.reduce_signal_usage {
        return;
    }
    if signal == libc::SIGQUIT {
        operating::answer_quit_signal(thread);
    } else if call_handler(thread, signal).is_err() {
        log::warn!(target: "os", "signal {signal} was not handled: {}", crate::launch::describe_exception(thread));
    }
}

fn is_for_shutdown(signal: c_int) -> bool {
    matches!(signal, libc::SIGHUP | libc::SIGINT | libc::SIGTERM)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RegisterSignal(signal: c_int, handler: isize) -> isize {
    let is_reserved = matches!(signal, libc::SIGFPE | libc::SIGILL | libc::SIGSEGV | libc::SIGQUIT);
    if is_reserved || is_for_shutdown(signal) && jdk().settings.reduce_signal_usage || pipe().is_none() {
        return REFUSED;
    }
    // As under `nohup`.
    if is_for_shutdown(signal) && exchange_handler(signal, None) == Some(libc::SIG_IGN) {
        return IGNORE;
    }
    const _: () = assert!(DEFAULT as usize == libc::SIG_DFL && IGNORE as usize == libc::SIG_IGN);
    match exchange_handler(signal, Some(if handler == JAVA { own_handler() } else { handler as usize })) {
        Some(old) if old == own_handler() => JAVA,
        Some(old) => old as isize,
        None => REFUSED,
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RaiseSignal(signal: c_int) -> u8 {
    let is_off = jdk().settings.reduce_signal_usage || exchange_handler(signal, None) == Some(libc::SIG_IGN);
    // SAFETY: raising a signal is what the program asked for.
    (!(is_for_shutdown(signal) && is_off) && unsafe { libc::raise(signal) } == 0).into()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_FindSignal(name: *const c_char) -> c_int {
    // SAFETY: libjava passes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    NAMES.iter().find(|(known, _)| known.as_bytes() == name).map_or(-1, |&(_, number)| number)
}
