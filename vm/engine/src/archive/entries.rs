//! Where the archived methods start. Most go straight to the interpreter, which spares each the slow path of a first call.

use std::sync::atomic::Ordering::Relaxed;

use bromo_layout::{CodeAddress, MethodId};
use bromo_runtime::{SlowPath, Stub};
use serde::{Deserialize, Serialize};

use crate::compilation::is_plain;
use crate::stub_table::{slow_path_address, stub_address};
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

/// What the entries and countdowns of the archived methods were set from.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedEntries {
    first_call: u32,
    interpreter: u32,
    countdown: u32,
}

/// Sets each method's entry to what it will be at a start.
pub(super) fn save(thread: &Thread) -> SavedEntries {
    let (interpreter, countdown) = (stub_address(Stub::Interpret), Options::default().baseline_threshold);
    for method in all_methods(thread) {
        if is_plain(thread.vm, method.body()) {
            reset(method, interpreter, thread.vm.compilation.archived.countdown(method).unwrap_or(countdown));
        } else {
            reset(method, first_call(), 0);
        }
    }
    SavedEntries { first_call: first_call().0, interpreter: interpreter.0, countdown }
}

/// The interpreter has been installed.
pub(super) fn restore(thread: &Thread, saved: SavedEntries) -> Result<(), StartError> {
    if saved.first_call != first_call().0 {
        return Err(StartError("the archive is for an interpreter with other stubs".into()));
    }
    let options = &thread.vm.options;
    let are_valid = options.mode == ExecutionMode::Mixed
        && saved.interpreter == stub_address(Stub::Interpret).0
        && saved.countdown == options.baseline_threshold;
    if !are_valid {
        for method in all_methods(thread) {
            reset(method, first_call(), 0);
        }
    }
    Ok(())
}
