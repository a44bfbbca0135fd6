//! Faults: those that stand for null checks, and crash reports for the rest.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering};

use bromo_layout::address_space::{OPTIMIZED_CODE, UNOPTIMIZED_CODE};
use bromo_layout::{Address, Bytes};

use super::frames::{Activity, Frame, FrameKind, FramePointer};
use crate::Thread;
use crate::compilation;
use crate::threads::ThreadData;

/// A fault below this is taken for a null reference.
const NULL_REGION: Bytes = Bytes::kib(64);
const REPORTED_FRAMES: usize = 30;

pub(crate) fn install_handlers() {
    for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE] {
        // SAFETY: zero is a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_fault as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
    // Java sees a broken pipe, or a file that is too large, as an error. Ignoring these would pass on to child processes.
    extern "C" fn carry_on(_: c_int) {}
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        // SAFETY: the handler does nothing.
        unsafe { libc::signal(signal, carry_on as *const () as usize) };
    }
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        usual(panic);
        report("a failed assertion", None);
    }));
}

extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes these to a handler with `SA_SIGINFO`.
    let (address, registers) =
        unsafe { (Address::of((*info).si_addr()), &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs) };
    let pc = Address(registers[libc::REG_RIP as usize] as usize);
    if signal == libc::SIGSEGV
        && address < Address::NULL + NULL_REGION
        && let Some(target) = compilation::code_at(pc).and_then(|code| code.null_check_target(pc))
    {
        registers[libc::REG_RIP as usize] = target.0.into();
        return;
    }
    let frame = FramePointer(Address(registers[libc::REG_RBP as usize] as usize));
    report(&format!("signal {signal} at pc {pc:?}, for address {address:?}"), Some((pc, frame)));
    // SAFETY: the fault happens again on return, and then ends the process.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}

/// Does its best in a process that is already broken.
fn report(cause: &str, fault: Option<(Address, FramePointer)>) {
    static REPORTED: AtomicBool = AtomicBool::new(false);
    if REPORTED.swap(true, Ordering::SeqCst) {
        return;
    }
    eprintln!("bromo has crashed: {cause}. Unless native code or Unsafe is at fault, this is a bug in the VM.");
    let Some(data) = ThreadData::current() else { return };
    match fault.filter(|&(pc, _)| UNOPTIMIZED_CODE.contains(pc) || OPTIMIZED_CODE.contains(pc)) {
        Some((pc, frame)) => report_generated_code(pc, frame),
        None => {
            // SAFETY: only this thread's own frames are read, and no object.
            let thread = unsafe { Thread::assume_running(data) };
            for activation in thread.activations_of(data).iter().take(REPORTED_FRAMES) {
                eprintln!("\tat {} @ {}", activation.body, activation.bci);
            }
        }
    }
}

fn report_generated_code(pc: Address, pointer: FramePointer) {
    let mut frame = Frame { pointer, callee: pointer, activity: Activity::Calling };
    match compilation::code_at(pc) {
        Some(code) => eprintln!("\tat {}, optimised, offset {:#x}", code.method, (pc - code.start.address()).0),
        None => eprintln!("\tat {} @ {}, or a stub that it called", frame.body(), frame.bci()),
    }
    for _ in 1..REPORTED_FRAMES {
        frame = frame.caller();
        match frame.kind() {
            FrameKind::Entry => return,
            FrameKind::Unoptimized => eprintln!("\tat {} @ {}", frame.body(), frame.bci()),
            FrameKind::Optimized(code, offset) => eprintln!("\tat {}, optimised, offset {offset:#x}", code.method),
        }
    }
}
