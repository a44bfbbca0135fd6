//! Signals: their handlers, masks and stacks.

use std::ffi::{c_int, c_void};
use std::io::{self, PipeReader, PipeWriter};
use std::marker::PhantomData;
use std::os::fd::AsRawFd;
use std::time::Duration;

use crate::error::{check, check_returned};
use crate::{Address, Range};

/// A signal's number. Functions fail for one that the system does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Signal(pub c_int);

macro_rules! signals {
    ($($name:ident = $number:ident),* $(,)?) => {
        impl Signal {
            $(pub const $name: Self = Self(libc::$number);)*
            const ALL: &[(&str, Self)] = &[$((stringify!($name), Self::$name)),*];
        }
    };
}

signals! {
    HUP = SIGHUP, INT = SIGINT, QUIT = SIGQUIT, ILL = SIGILL, TRAP = SIGTRAP, ABRT = SIGABRT, IOT = SIGIOT,
    BUS = SIGBUS, FPE = SIGFPE, KILL = SIGKILL, USR1 = SIGUSR1, SEGV = SIGSEGV, USR2 = SIGUSR2, PIPE = SIGPIPE,
    ALRM = SIGALRM, TERM = SIGTERM, STKFLT = SIGSTKFLT, CHLD = SIGCHLD, CONT = SIGCONT, STOP = SIGSTOP,
    TSTP = SIGTSTP, TTIN = SIGTTIN, TTOU = SIGTTOU, URG = SIGURG, XCPU = SIGXCPU, XFSZ = SIGXFSZ,
    VTALRM = SIGVTALRM, PROF = SIGPROF, WINCH = SIGWINCH, IO = SIGIO, POLL = SIGPOLL, PWR = SIGPWR, SYS = SIGSYS,
}

impl Signal {
    /// The name has no `SIG` in front.
    pub fn named(name: &[u8]) -> Option<Self> {
        Self::ALL.iter().find(|(known, _)| known.as_bytes() == name).map(|&(_, signal)| signal)
    }

    /// Without `SIG` in front.
    pub fn name(self) -> Option<&'static str> {
        Self::ALL.iter().find(|&&(_, signal)| signal == self).map(|&(name, _)| name)
    }

    /// Sends the signal to the calling thread. A handler may call this.
    pub fn raise(self) -> io::Result<()> {
        // SAFETY: whoever installed a handler has vouched that it may run at any time.
        check(unsafe { libc::raise(self.0) })
    }

    /// Sends the signal to another thread of this process.
    pub fn send_to_thread(self, thread: libc::pid_t) -> io::Result<()> {
        // SAFETY: as in `raise`.
        check(unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), thread, self.0) } as c_int)
    }

    /// What the process does on the signal now.
    pub fn action(self) -> io::Result<Action> {
        // SAFETY: nothing is installed.
        unsafe { self.exchange(None) }
    }

    /// Returns the action that it replaces. A handler may call this.
    ///
    /// # Safety
    /// The action's handler may run on any thread, between any two instructions.
    pub unsafe fn set_action(self, action: Action) -> io::Result<Action> {
        // SAFETY: the caller's contract.
        unsafe { self.exchange(Some(&action.0)) }
    }

    /// Has the system take its default action, which for most signals ends the process.
    pub fn reset(self) -> io::Result<()> {
        // SAFETY: no handler is installed.
        unsafe { self.set_action(Action::plain(Action::DEFAULT)) }.map(drop)
    }

    /// # Safety
    /// As for [`Signal::set_action`].
    unsafe fn exchange(self, new: Option<&libc::sigaction>) -> io::Result<Action> {
        let mut old = Action::plain(Action::DEFAULT);
        // SAFETY: the records are valid, and the caller vouches for the handler.
        check(unsafe { libc::sigaction(self.0, new.map_or(std::ptr::null(), std::ptr::from_ref), &mut old.0) })?;
        Ok(old)
    }
}

/// A handler that is told where its signal struck. It runs on the thread's signal stack, if there is one.
pub type Handler = extern "C" fn(Signal, Info<'_>, Context<'_>);

/// What the kernel tells a [`Handler`] of the cause.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Info<'handler>(&'handler libc::siginfo_t);

impl Info<'_> {
    /// The address whose access has failed. It means nothing unless the signal is a fault.
    pub fn fault_address(self) -> Address {
        // SAFETY: the kernel initialises the whole record, and any bits are an address.
        Address::of(unsafe { self.0.si_addr() })
    }

    /// For `SIGBUS`: whether the page has nothing behind it, as when a mapped file is cut short or its disk is full.
    pub fn is_missing_page(self) -> bool {
        self.0.si_code == libc::BUS_ADRERR
    }
}

/// The registers of the thread that a [`Handler`] has interrupted. `bromo-arch` knows how they are laid out.
#[repr(transparent)]
pub struct Context<'handler>(*mut c_void, PhantomData<&'handler mut ()>);

impl Context<'_> {
    /// The kernel's `ucontext`, which it loads again when the handler returns.
    pub fn as_ptr(&self) -> *mut c_void {
        self.0
    }
}

/// What a process does on a signal.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Action(pub(crate) libc::sigaction);

impl Action {
    /// These two stand in place of a handler's address.
    pub const DEFAULT: Address = Address(libc::SIG_DFL);
    pub const IGNORE: Address = Address(libc::SIG_IGN);

    fn new(handler: Address, flags: c_int) -> Self {
        // SAFETY: all zeros are the default action, with an empty mask.
        Self(libc::sigaction { sa_sigaction: handler.0, sa_flags: flags, ..unsafe { std::mem::zeroed() } })
    }

    /// For a C function that takes only the signal's number. System calls that it interrupts start again.
    pub fn plain(handler: Address) -> Self {
        Self::new(handler, libc::SA_RESTART)
    }

    /// System calls that the handler interrupts start again.
    pub fn repeating(handler: Handler) -> Self {
        Self::new(Address(handler as usize), libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART)
    }

    /// The handler takes one signal, and the default action the next.
    pub fn once(handler: Handler) -> Self {
        Self::new(Address(handler as usize), libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND)
    }

    /// The handler's address, [`Action::DEFAULT`] or [`Action::IGNORE`].
    pub fn handler(&self) -> Address {
        Address(self.0.sa_sigaction)
    }
}

/// Lets the calling thread, and those that it starts, take these signals. A process inherits the blocked signals of the
/// thread that has started it, and HotSpot's threads block `SIGQUIT`.
pub fn unblock(signals: &[Signal]) -> io::Result<()> {
    // SAFETY: all zeros are the empty set.
    let mut set: libc::sigset_t = unsafe { std::mem::zeroed() };
    for signal in signals {
        // SAFETY: the set is valid, and the call checks the number.
        check(unsafe { libc::sigaddset(&mut set, signal.0) })?;
    }
    // SAFETY: the call only reads the set.
    check_returned(unsafe { libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, std::ptr::null_mut()) })
}

/// Has `SIGALRM` sent after `delay`, in whole seconds, in place of any earlier alarm. Zero only cancels that.
pub fn set_alarm(delay: Duration) {
    // SAFETY: the call takes no pointers, and cannot fail.
    unsafe { libc::alarm(delay.as_secs().try_into().unwrap_or(u32::MAX)) };
}

const NO_STACK: libc::stack_t = libc::stack_t { ss_sp: std::ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };

/// Sets the calling thread's signal stack, or with `None` only asks. Returns the old one.
///
/// # Safety
/// As for [`offer_stack`].
unsafe fn exchange_stack(new: Option<&libc::stack_t>) -> io::Result<libc::stack_t> {
    let mut old = NO_STACK;
    // SAFETY: the records are valid, and the caller vouches for the memory.
    check(unsafe { libc::sigaltstack(new.map_or(std::ptr::null(), std::ptr::from_ref), &mut old) })?;
    Ok(old)
}

/// Gives the calling thread a stack for its handlers, unless it has one.
///
/// # Safety
/// The memory is writable, and has no other use until the thread ends or [`withdraw_stack`] succeeds.
pub unsafe fn offer_stack(stack: Range) -> io::Result<()> {
    let offered = libc::stack_t { ss_sp: stack.start.as_ptr(), ss_flags: 0, ss_size: stack.size().0 };
    // SAFETY: the caller's contract.
    unsafe {
        if exchange_stack(None)?.ss_flags == libc::SS_DISABLE {
            exchange_stack(Some(&offered))?;
        }
    }
    Ok(())
}

/// Takes `stack` from the calling thread, if that is its signal stack. It fails while a handler runs there.
pub fn withdraw_stack(stack: Range) -> io::Result<()> {
    // SAFETY: neither call gives the thread any memory.
    unsafe {
        if Address::of(exchange_stack(None)?.ss_sp) == stack.start {
            exchange_stack(Some(&NO_STACK))?;
        }
    }
    Ok(())
}

/// For a handler, which may do next to nothing: writes the number to a pipe as one byte, and leaves `errno` as it was.
pub fn write_to_pipe(signal: Signal, pipe: &PipeWriter) -> io::Result<()> {
    // SAFETY: the location is the calling thread's own, and `write` only reads the one byte.
    unsafe {
        let errno = *libc::__errno_location();
        let outcome = check(libc::write(pipe.as_raw_fd(), [signal.0 as u8].as_ptr().cast(), 1) as c_int);
        *libc::__errno_location() = errno;
        outcome
    }
}

/// Waits until the pipe can be read or `limit` has passed, and tells whether it can. A handler's run interrupts it.
pub fn await_pipe(pipe: &PipeReader, limit: Duration) -> io::Result<bool> {
    let mut request = libc::pollfd { fd: pipe.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    let millis = limit.as_micros().div_ceil(1000).try_into().unwrap_or(c_int::MAX);
    // SAFETY: it is one valid request.
    let ready = unsafe { libc::poll(&mut request, 1, millis) };
    check(ready).map(|()| ready > 0)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicI32, Ordering};

    use super::*;

    #[test]
    fn a_handler_for_one_signal_gives_way_to_the_default_action() {
        static TAKEN: AtomicI32 = AtomicI32::new(0);
        extern "C" fn note(signal: Signal, _: Info<'_>, _: Context<'_>) {
            TAKEN.store(signal.0, Ordering::Relaxed);
        }

        let signal = Signal::named(b"USR1").unwrap();
        // SAFETY: the handler only stores to an atomic.
        unsafe { signal.set_action(Action::once(note)) }.unwrap();
        unblock(&[signal]).unwrap();
        signal.raise().unwrap();
        assert_eq!(Signal(TAKEN.load(Ordering::Relaxed)).name(), Some("USR1"));
        assert_eq!(signal.action().unwrap().handler(), Action::DEFAULT);
    }

    #[test]
    fn an_unknown_number_is_an_error() {
        for signal in [Signal(-1), Signal(1000)] {
            assert!(signal.raise().is_err() && signal.action().is_err() && unblock(&[signal]).is_err());
        }
    }
}
