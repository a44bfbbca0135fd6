//! Where the archived methods start. Most go straight to the interpreter, which spares each its first call's detour.

use std::sync::atomic::Ordering::Relaxed;

use bromo_layout::{CodeAddress, MethodId};
use bromo_runtime::{SlowPath, Stub};

use super::words::{Reader, Writer};
use crate::compilation::{is_plain, slow_path_address, stub_address};
use crate::{ExecutionMode, Options, StartError, Thread};

pub(super) fn first_call() -> CodeAddress {
    slow_path_address(SlowPath::FirstCall)
}

fn all_methods(thread: &Thread) -> impl Iterator<Item = MethodId> {
    thread.loaded_classes().into_iter().flat_map(|class| class.methods.ids()).chain(thread.vm.resolution.linkers())
}

fn reset(method: MethodId, entry: CodeAddress, countdown: u32) {
    method.set_entry(entry);
    method.countdown.store(countdown as i32, Relaxed);
    method.binding.store(0, Relaxed);
}

pub(super) fn save(thread: &Thread, tables: &mut Writer) {
    let (interpreter, countdown) = (stub_address(Stub::Interpret), Options::default().baseline_threshold);
    for method in all_methods(thread) {
        match is_plain(thread.vm, method.body()) {
            true => reset(method, interpreter, thread.vm.compilation.archived.countdown(method).unwrap_or(countdown)),
            false => reset(method, first_call(), 0),
        }
    }
    [first_call().0, interpreter.0, countdown].into_iter().for_each(|word| tables.word(word));
}

/// The interpreter has been installed.
pub(super) fn restore(thread: &Thread, tables: &mut Reader<'_>) -> Result<(), StartError> {
    if tables.word() != first_call().0 {
        return Err(StartError("the archive is for an interpreter with other stubs".into()));
    }
    let (options, archived) = (&thread.vm.options, [tables.word(), tables.word()]);
    if options.mode != ExecutionMode::Mixed || archived != [stub_address(Stub::Interpret).0, options.baseline_threshold]
    {
        all_methods(thread).for_each(|method| reset(method, first_call(), 0));
    }
    Ok(())
}
