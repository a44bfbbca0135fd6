//! Signal chaining: a program that embeds the VM keeps its own handlers, for the signals that are not the VM's.
//!
//! Those that it installs after the VM has started would replace the VM's, unless the JDK's `libjsig` is preloaded. That
//! library then keeps them, and gives them out on request.

use std::ffi::{CStr, c_int, c_void};
use std::sync::OnceLock;

pub(super) type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
type Lookup = unsafe extern "C" fn(c_int) -> *const libc::sigaction;

struct Chain {
    replaced: Vec<(c_int, libc::sigaction)>,
    interposer: Option<Lookup>,
}

static CHAIN: OnceLock<Chain> = OnceLock::new();

/// Returns the action that it replaces.
pub(super) fn install(signal: c_int, handler: Handler, flags: c_int) -> libc::sigaction {
    // SAFETY: zero is a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let (mut new, mut old): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        new.sa_sigaction = handler as usize;
        new.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | flags;
        libc::sigaction(signal, &new, &mut old);
        old
    }
}

/// # Safety
/// `Function` is a function pointer, of the type that `libjsig` gives this name.
unsafe fn in_libjsig<Function>(name: &CStr) -> Option<Function> {
    // SAFETY: the name is a C string, and the caller vouches for the type.
    unsafe { std::mem::transmute_copy(&libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr())) }
}

/// Installs handlers that may [`pass_on`] their signals.
pub(super) fn install_in_front(handlers: impl Iterator<Item = (c_int, Handler)>) {
    // SAFETY: that is its type.
    let interposer = unsafe { in_libjsig::<Lookup>(c"JVM_get_signal_action") };
    // SAFETY: both notices take and return nothing.
    let announce = |name| interposer.and_then(|_| unsafe { in_libjsig::<extern "C" fn()>(name) }).map(|call| call());
    announce(c"JVM_begin_signal_setting");
    let replaced = handlers.map(|(signal, handler)| (signal, install(signal, handler, libc::SA_RESTART))).collect();
    announce(c"JVM_end_signal_setting");
    CHAIN.get_or_init(|| Chain { replaced, interposer });
}

fn host_action(signal: c_int) -> Option<libc::sigaction> {
    let chain = CHAIN.get()?;
    // SAFETY: `libjsig` gives null, or a record that it never frees.
    let interposed = chain.interposer.and_then(|lookup| unsafe { lookup(signal).as_ref() }.copied());
    let replaced = || chain.replaced.iter().find(|&&(number, _)| number == signal).map(|&(_, action)| action);
    interposed.or_else(replaced).filter(|action| ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction))
}

/// For a handler: calls the host program's, with the signals blocked that it has asked for. Tells whether it has one.
pub(super) fn pass_on(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) -> bool {
    let Some(action) = host_action(signal) else { return false };
    // SAFETY: the flags tell which signature the handler has. The kernel puts the mask back when ours returns.
    unsafe {
        libc::pthread_sigmask(libc::SIG_BLOCK, &action.sa_mask, std::ptr::null_mut());
        match action.sa_flags & libc::SA_SIGINFO {
            0 => std::mem::transmute::<usize, extern "C" fn(c_int)>(action.sa_sigaction)(signal),
            _ => std::mem::transmute::<usize, Handler>(action.sa_sigaction)(signal, info, context),
        }
    }
    true
}
