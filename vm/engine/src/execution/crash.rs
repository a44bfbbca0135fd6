//! Faults: those that stand for null checks, those on mapped files, and crashes for the rest.

use std::io;

use bromo_layout::address_space::{Range, heap, metadata};
use bromo_layout::{Address, Bytes};
use bromo_os::signal::{self, Action, Context, Handler, Info, Signal};
use bromo_os::signal_chain;

pub use super::crash_report::expand_process_id;
use super::crash_report::{self, Fault};
use crate::compilation;
use crate::threads::ThreadData;

/// A fault below this is taken for a null reference.
const NULL_REGION: Bytes = Bytes::kib(64);
const FAULTS: [Signal; 4] = [Signal::SEGV, Signal::BUS, Signal::ILL, Signal::FPE];

pub(crate) fn install_handlers() -> io::Result<()> {
    signal::unblock(&FAULTS)?;
    let faults = FAULTS.map(|signal| (signal, on_fault as Handler));
    let io_errors = [Signal::PIPE, Signal::XFSZ].map(|signal| (signal, on_io_error as Handler));
    // SAFETY: these handlers take no lock and allocate nothing, unless they are ending the process.
    unsafe { signal_chain::install_in_front(&[&faults[..], &io_errors].concat()) }?;
    // The VM can do without this one, so a program that embeds it keeps its own.
    if Signal::ABRT.action()?.handler() == Action::DEFAULT {
        // SAFETY: the handler ends the process.
        unsafe { Signal::ABRT.set_action(Action::once(on_abort)) }?;
    }
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        usual(panic);
        crash_report::write(&format!("a failed assertion, which is a bug in the VM: {panic}"), None);
    }));
    Ok(())
}

/// Writes a crash report, and ends the process with `SIGABRT`.
pub fn abort(cause: &str) -> ! {
    crash_report::write(cause, None);
    std::process::abort()
}

/// Java sees a broken pipe, or a file that is too large, as an error. Ignoring these would pass on to child processes.
extern "C" fn on_io_error(signal: Signal, info: Info<'_>, mut context: Context<'_>) {
    // SAFETY: these are the handler's own arguments. There is nothing more to do, whatever the outcome.
    let _ = unsafe { signal_chain::pass_on(signal, info, &mut context) };
}

/// It runs once, so the second `abort` ends the process.
extern "C" fn on_abort(_: Signal, _: Info<'_>, context: Context<'_>) {
    // SAFETY: the kernel passes this to a handler with `SA_SIGINFO`.
    let registers = unsafe { (*context.as_ptr().cast::<libc::ucontext_t>()).uc_mcontext.gregs };
    crash_report::write("SIGABRT, from a call of abort or from another process", Some(&Fault(registers)));
    std::process::abort()
}

extern "C" fn on_fault(signal: Signal, info: Info<'_>, mut context: Context<'_>) {
    // SAFETY: the kernel passes these to a handler with `SA_SIGINFO`.
    let (address, registers) =
        unsafe { (info.fault_address(), &mut (*context.as_ptr().cast::<libc::ucontext_t>()).uc_mcontext.gregs) };
    let pc = Address(registers[libc::REG_RIP as usize] as usize);
    if signal == Signal::SEGV
        && address < Address::NULL + NULL_REGION
        && let Some(target) = compilation::code_at(pc).and_then(|code| code.null_check_target(pc))
    {
        registers[libc::REG_RIP as usize] = target.0.into();
        return;
    }
    // A mapped file has been cut short, or its disk is full. A running thread meets that only through `Unsafe`.
    if signal == Signal::BUS
        && is_in_mapped_file(info)
        && let Some(thread) = ThreadData::current().filter(|thread| thread.is_running())
        && let Some(next) = next_instruction(pc, address)
    {
        thread.note_memory_fault();
        registers[libc::REG_RIP as usize] = next.0 as i64;
        return;
    }
    // SAFETY: these are the handler's own arguments.
    if let Ok(true) = unsafe { signal_chain::pass_on(signal, info, &mut context) } {
        return;
    }
    let name = signal.name().unwrap_or_default();
    let cause = format!(
        "SIG{name} at pc {pc:?}, for address {address:?}. Unless native code or Unsafe is at fault, this is a bug in the VM"
    );
    crash_report::write(&cause, Some(&Fault(*registers)));
    std::process::abort()
}

/// The archive's mappings do not count.
fn is_in_mapped_file(info: Info<'_>) -> bool {
    info.is_missing_page() && !metadata().contains(info.fault_address()) && !heap().contains(info.fault_address())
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
