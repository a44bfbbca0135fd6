//! Faults: those that stand for null checks, those on mapped files, and crashes for the rest.

use std::ffi::{c_int, c_void};

use bromo_layout::address_space::{Range, heap, metadata};
use bromo_layout::{Address, Bytes};

pub use super::crash_report::expand_process_id;
use super::crash_report::{self, Fault};
use super::signal_chain::{self, Handler};
use crate::compilation;
use crate::threads::ThreadData;

/// A fault below this is taken for a null reference.
const NULL_REGION: Bytes = Bytes::kib(64);
const NO_SIGNAL_STACK: libc::stack_t =
    libc::stack_t { ss_sp: std::ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
const FAULTS: [(c_int, &str); 4] =
    [(libc::SIGSEGV, "SIGSEGV"), (libc::SIGBUS, "SIGBUS"), (libc::SIGILL, "SIGILL"), (libc::SIGFPE, "SIGFPE")];

pub(crate) fn install_handlers() {
    unblock(&FAULTS.map(|(signal, _)| signal));
    let faults = FAULTS.map(|(signal, _)| (signal, on_fault as Handler));
    let io_errors = [libc::SIGPIPE, libc::SIGXFSZ].map(|signal| (signal, on_io_error as Handler));
    signal_chain::install_in_front(faults.into_iter().chain(io_errors));
    // The VM can do without this one, so a program that embeds it keeps its own.
    let earlier = signal_chain::install(libc::SIGABRT, on_abort, libc::SA_RESETHAND);
    if earlier.sa_sigaction != libc::SIG_DFL {
        // SAFETY: the system has just given this action.
        unsafe { libc::sigaction(libc::SIGABRT, &earlier, std::ptr::null_mut()) };
    }
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        usual(panic);
        crash_report::write(&format!("a failed assertion, which is a bug in the VM: {panic}"), None);
    }));
}

/// Sets the calling thread's signal stack, or with `None` only asks. Returns the old one.
fn exchange_signal_stack(new: Option<libc::stack_t>) -> libc::stack_t {
    let mut old = NO_SIGNAL_STACK;
    // SAFETY: the callers give only memory that the thread has for this until it is taken away again.
    unsafe { libc::sigaltstack(new.as_ref().map_or(std::ptr::null(), std::ptr::from_ref), &mut old) };
    old
}

/// A thread that native code has attached keeps the one that it may have.
pub(crate) fn offer_signal_stack(stack: Range) {
    if exchange_signal_stack(None).ss_flags == libc::SS_DISABLE {
        exchange_signal_stack(Some(libc::stack_t {
            ss_sp: stack.start.as_ptr(),
            ss_flags: 0,
            ss_size: stack.size().0,
        }));
    }
}

pub(crate) fn leave_signal_stack(stack: Range) {
    if Address::of(exchange_signal_stack(None).ss_sp) == stack.start {
        exchange_signal_stack(Some(NO_SIGNAL_STACK));
    }
}

/// Writes a crash report, and ends the process with `SIGABRT`.
pub fn abort(cause: &str) -> ! {
    crash_report::write(cause, None);
    std::process::abort()
}

/// Java sees a broken pipe, or a file that is too large, as an error. Ignoring these would pass on to child processes.
extern "C" fn on_io_error(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    signal_chain::pass_on(signal, info, context);
}

/// It runs once, so the second `abort` ends the process.
extern "C" fn on_abort(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes this to a handler with `SA_SIGINFO`.
    let registers = unsafe { (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs };
    crash_report::write("SIGABRT, from a call of abort or from another process", Some(&Fault(registers)));
    std::process::abort()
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
    // A mapped file has been cut short, or its disk is full. A running thread meets that only through `Unsafe`.
    if signal == libc::SIGBUS
        && is_in_mapped_file(info, address)
        && let Some(thread) = ThreadData::current().filter(|thread| thread.is_running())
        && let Some(next) = next_instruction(pc, address)
    {
        thread.note_memory_fault();
        registers[libc::REG_RIP as usize] = next.0 as i64;
        return;
    }
    if signal_chain::pass_on(signal, info, context) {
        return;
    }
    let name = FAULTS.iter().find(|&&(number, _)| number == signal).map_or("a signal", |&(_, name)| name);
    let cause = format!(
        "{name} at pc {pc:?}, for address {address:?}. Unless native code or Unsafe is at fault, this is a bug in the VM"
    );
    crash_report::write(&cause, Some(&Fault(*registers)));
    std::process::abort()
}

/// The archive's mappings do not count.
fn is_in_mapped_file(info: *const libc::siginfo_t, address: Address) -> bool {
    // SAFETY: the kernel has passed the record.
    let code = unsafe { (*info).si_code };
    code == libc::BUS_ADRERR && !metadata().contains(address) && !heap().contains(address)
}

/// What follows the instruction at `pc`, unless fetching that is what faulted.
fn next_instruction(pc: Address, fault: Address) -> Option<Address> {
    const LONGEST: Bytes = Bytes(15);
    if Range::new(pc, LONGEST).contains(fault) {
        return None;
    }
    // SAFETY: the instruction has been fetched, and the decoder reads no further than its end.
    let bytes = unsafe { std::slice::from_raw_parts(pc.as_ptr(), LONGEST.0) };
    let instruction = iced_x86::Decoder::new(64, bytes, 0).decode();
    (!instruction.is_invalid()).then(|| pc + Bytes(instruction.len()))
}

/// Lets the calling thread, and those that it starts, take these signals. A process inherits the blocked signals of the
/// thread that has started it, and HotSpot's threads block `SIGQUIT`.
pub fn unblock(signals: &[c_int]) {
    // SAFETY: zero is the empty set, and the pointers are to that set.
    unsafe {
        let mut set: libc::sigset_t = std::mem::zeroed();
        signals.iter().for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, std::ptr::null_mut());
    }
}
