//! Looking into a running VM. Nothing here is needed to run a program, and only the launcher depends on it.

mod compilation_output;
pub mod logs;

use std::sync::atomic::{AtomicBool, Ordering};

use bromo_engine::{StartError, Vm};

/// Subscribes to the VM's events, unless that has been done. [`Vm::start_with`] can call it before the first event.
pub fn subscribe(vm: &'static Vm) -> Result<(), StartError> {
    static HAS_SUBSCRIBED: AtomicBool = AtomicBool::new(false);
    if HAS_SUBSCRIBED.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    logs::follow_configuration();
    compilation_output::subscribe(vm)
}
