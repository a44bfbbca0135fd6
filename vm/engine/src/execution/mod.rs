//! Running Java code: calls in both directions, exceptions and deoptimisation.

mod arguments;
mod bindings;
mod calls;
pub mod crash;
mod crash_report;
pub mod debugging;
mod deoptimization;
pub mod exceptions;
mod hot_checks;
mod materialization;
pub mod natives;
mod reserved_stack;
pub mod scoped_memory;
pub(crate) mod slow_paths;
mod unwinding;

use parking_lot::Mutex;

use crate::stack::stack_maps;

#[derive(Default)]
pub(crate) struct Execution {
    /// What native methods are bound to. A method's `binding` is its index here, plus one.
    pub(crate) natives: bindings::Bindings,
    pub(crate) stack_maps: Mutex<stack_maps::StackMaps>,
    debugging: debugging::Debugging,
    failed_checks: hot_checks::FailedChecks,
}

impl Execution {
    pub fn forget_stack_maps(&self) {
        *self.stack_maps.lock() = Default::default();
        self.failed_checks.clear();
    }
}
