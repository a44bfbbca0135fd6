//! Faults: those that stand for null checks, those on mapped files, and crashes for the rest.

use std::io;

use bromo_arch::{SavedRegisters, next_instruction, set_resume_address};
use bromo_layout::address_space::{heap, metadata};
use bromo_layout::{Address, Bytes};
use bromo_os::signal::{self, Action, Context, Handler, Info, Signal};
use bromo_os::signal_chain;

use super::crash_report;
pub use super::crash_report::expand_process_id;
use crate::code::code_at;
use crate::panics;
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
    panics::install_hook(|cause| crash_report::write(cause, None));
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
    let registers = SavedRegisters::of(&context);
    if panics::is_host_panicking() {
        crate::exit::remove_all();
    } else {
        crash_report::write("SIGABRT, from a call of abort or from another process", Some(&registers));
    }
    std::process::abort()
}

extern "C" fn on_fault(signal: Signal, info: Info<'_>, mut context: Context<'_>) {
    let (address, registers) = (info.fault_address(), SavedRegisters::of(&context));
    let pc = registers.pc();
    if signal == Signal::SEGV
        && address < Address::NULL + NULL_REGION
        && let Some(target) = code_at(pc).and_then(|code| code.null_check_target(pc))
    {
        // SAFETY: the compiler has made that code to go on from this very instruction.
        unsafe { set_resume_address(&mut context, target.address()) };
        return;
    }
    // A mapped file has been cut short, or its disk is full. A running thread meets that only through `Unsafe`.
    if signal == Signal::BUS
        && is_in_mapped_file(info)
        && let Some(thread) = ThreadData::current().filter(|thread| thread.is_running())
        // SAFETY: this thread has faulted there.
        && let Some(next) = unsafe { next_instruction(pc, address) }
    {
        thread.note_memory_fault();
        // SAFETY: only an access to raw memory is skipped, whose result may be anything.
        unsafe { set_resume_address(&mut context, next) };
        return;
    }
    // SAFETY: these are the handler's own arguments.
    let is_passed_on = unsafe { signal_chain::pass_on(signal, info, &mut context) }.unwrap_or(false);
    // SAFETY: this handler has been installed for the signal before.
    if is_passed_on && !unsafe { signal_chain::take_back(signal, on_fault) }.unwrap_or(false) {
        return;
    }
    let name = signal.name().unwrap_or_default();
    let cause = format!(
        "SIG{name} at pc {pc:?}, for address {address:?}. Unless native code or Unsafe is at fault, this is a bug in the VM"
    );
    crash_report::write(&cause, Some(&registers));
    std::process::abort()
}

/// The archive's mappings do not count.
fn is_in_mapped_file(info: Info<'_>) -> bool {
    info.is_missing_page() && !metadata().contains(info.fault_address()) && !heap().contains(info.fault_address())
}
