//! Signal chaining: a program that embeds the VM keeps its own handlers, for the signals that are not the VM's.
//!
//! Those that it installs after the VM has started would replace the VM's, unless the JDK's `libjsig` is preloaded. That
//! library then keeps them, and gives them out on request.

use std::ffi::CStr;
use std::io;
use std::sync::OnceLock;

use crate::error::check_returned;
use crate::signal::{Action, Context, Handler, Info, Signal};

type Lookup = unsafe extern "C" fn(Signal) -> *const Action;

struct Chain {
    replaced: Vec<(Signal, Action)>,
    interposer: Option<Lookup>,
}

static CHAIN: OnceLock<Chain> = OnceLock::new();

/// # Safety
/// `Function` is a function pointer, of the type that `libjsig` gives this name.
unsafe fn in_libjsig<Function>(name: &CStr) -> Option<Function> {
    // SAFETY: the name is a C string, and the caller vouches for the type.
    unsafe { std::mem::transmute_copy(&libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr())) }
}

/// Installs handlers that may [`pass_on`] their signals. A process does so once.
///
/// # Safety
/// As for [`Signal::set_action`].
pub unsafe fn install_in_front(handlers: &[(Signal, Handler)]) -> io::Result<()> {
    // SAFETY: that is its type.
    let interposer = unsafe { in_libjsig::<Lookup>(c"JVM_get_signal_action") };
    let announce = |name| {
        // SAFETY: both notices take and return nothing.
        if let Some(notice) = interposer.and_then(|_| unsafe { in_libjsig::<extern "C" fn()>(name) }) {
            notice();
        }
    };
    let install = |&(signal, handler): &(Signal, Handler)| {
        // SAFETY: the caller's contract.
        unsafe { signal.set_action(Action::repeating(handler)) }.map(|old| (signal, old))
    };
    announce(c"JVM_begin_signal_setting");
    let replaced: io::Result<_> = handlers.iter().map(install).collect();
    announce(c"JVM_end_signal_setting");
    CHAIN.set(Chain { replaced: replaced?, interposer }).map_err(|_| io::ErrorKind::AlreadyExists.into())
}

fn host_action(signal: Signal) -> Option<Action> {
    let chain = CHAIN.get()?;
    let &(_, replaced) = chain.replaced.iter().find(|&&(number, _)| number == signal)?;
    // SAFETY: the number is a signal's. `libjsig` gives null, or a record that it never frees.
    let interposed = chain.interposer.and_then(|lookup| unsafe { lookup(signal).as_ref() }.copied());
    Some(interposed.unwrap_or(replaced)).filter(|action| ![Action::DEFAULT, Action::IGNORE].contains(&action.handler()))
}

/// Calls the host program's handler, with the signals blocked that it has asked for. Tells whether it has one.
///
/// # Safety
/// The arguments are those that the calling handler was given.
pub unsafe fn pass_on(signal: Signal, info: Info<'_>, context: &mut Context<'_>) -> io::Result<bool> {
    let Some(Action(action)) = host_action(signal) else { return Ok(false) };
    // SAFETY: the call only reads the mask. The kernel puts the old one back when the calling handler returns.
    check_returned(unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, &action.sa_mask, std::ptr::null_mut()) })?;
    type Plain = extern "C" fn(Signal);
    type WithInfo = extern "C" fn(Signal, Info<'_>, *mut std::ffi::c_void);
    // SAFETY: the flags tell which signature the handler has.
    unsafe {
        match action.sa_flags & libc::SA_SIGINFO {
            0 => std::mem::transmute::<usize, Plain>(action.sa_sigaction)(signal),
            _ => std::mem::transmute::<usize, WithInfo>(action.sa_sigaction)(signal, info, context.as_ptr()),
        }
    }
    Ok(true)
}

/// Tells whether the host's handler has just declined a fault by restoring the default action, as Rust's own does for
/// all but a stack overflow. `handler` is then in front again, since other threads still need it.
///
/// # Safety
/// As for [`Signal::set_action`].
pub unsafe fn take_back(signal: Signal, handler: Handler) -> io::Result<bool> {
    let is_declined = signal.action()?.handler() == Action::DEFAULT;
    // `libjsig` has kept the change from the kernel, and would take `handler` for the host's.
    if is_declined && CHAIN.get().is_some_and(|chain| chain.interposer.is_none()) {
        // SAFETY: the caller's contract.
        unsafe { signal.set_action(Action::repeating(handler)) }?;
    }
    Ok(is_declined)
}
