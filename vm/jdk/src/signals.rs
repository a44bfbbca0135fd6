//! Signals that Java code handles, such as those that start a shutdown.
//!
//! A handler may do next to nothing, so it writes the number to a pipe. The thread that reads it joins the VM only when
//! the first signal comes.

use std::ffi::{CStr, c_char, c_int};
use std::io::{PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;
use std::sync::OnceLock;
use std::time::Duration;

use bromo_engine::{Thread, Vm};

use crate::{jdk, stack, threads};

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

fn pipe() -> Option<&'static (PipeReader, PipeWriter)> {
    PIPE.get_or_init(|| std::io::pipe().ok()).as_ref()
}

extern "C" fn on_signal(signal: c_int) {
    if let Some(Some((_, writer))) = PIPE.get() {
        // SAFETY: `write` may be called in a handler, provided that `errno` is put back.
        unsafe {
            let errno = *libc::__errno_location();
            libc::write(writer.as_raw_fd(), [signal as u8].as_ptr().cast(), 1);
            *libc::__errno_location() = errno;
        }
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

fn await_signal(reader: &PipeReader, limit: Duration) {
    let mut request = libc::pollfd { fd: reader.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: it is one valid request.
    unsafe { libc::poll(&mut request, 1, limit.as_millis() as c_int) };
}

/// Starts the thread that waits for signals. Once the run has proved not to be a short one, it wakes the dormant threads.
pub(crate) fn start() {
    let Some((reader, _)) = pipe().filter(|_| !jdk().settings.is_dumping) else { return threads::wake_dormant() };
    if !jdk().settings.reduce_signal_usage {
        exchange_handler(libc::SIGQUIT, Some(own_handler()));
    }
    let spawned = bromo_engine::threads::spawn(Vm::get().options.stack_size, move || {
        await_signal(reader, SETTLING_TIME);
        threads::wake_dormant();
        let next = || {
            let mut number = [0];
            (&*reader).read_exact(&mut number).ok().map(|()| c_int::from(number[0]))
        };
        let (Some(mut signal), Ok(mut thread)) = (next(), Thread::attach()) else { return };
        let _ = threads::attach(&mut thread, Some(b"Signal Dispatcher"), None, true);
        loop {
            thread.scope(|thread| dispatch(thread, signal));
            let Some(number) = thread.blocked(next) else { return threads::exit(thread) };
            signal = number;
        }
    });
    spawned.unwrap_or_else(|_| threads::wake_dormant());
}

fn dispatch(thread: &mut Thread, signal: c_int) {
    if signal == libc::SIGQUIT {
        return stack::dump::print_all(thread);
    }
    let class = thread.boot_class("jdk/internal/misc/Signal");
    if class.and_then(|class| thread.call_static(class, "dispatch", "(I)V", &[signal.into()])).is_err() {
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
