//! What the library asks about stacks: traces, walks, callers and protection domains.

pub(crate) mod backtrace;
mod callers;
mod dump;
mod elements;
mod frame_fields;
mod inspection;
pub mod lock_depths;
mod null_message;
mod thread_snapshot;
pub(crate) mod walker;

use bromo_engine::stack::stack_trace::Activation;
use bromo_layout::{Annotations, ClassId, LoaderId};
pub(crate) use callers::{caller_class, passes_calls_on};
pub use elements::{keep_loaded, stack_trace};
pub use inspection::{Monitors, Sighting, inspect, runner_of, sight};

/// Whether stack traces leave it out, as they do the plumbing of lambdas and method handles.
pub fn is_hidden(activation: Activation) -> bool {
    let body = activation.body;
    let enters_continuation =
        body.flags.is_native() && body.method.name.is("enterSpecial") && body.class.loader == LoaderId::BOOT;
    body.annotations.has(Annotations::HIDDEN) || body.class.is_hidden || enters_continuation
}

/// `name@version` of the class's module, if that has a name.
pub fn module_label(class: ClassId) -> Option<String> {
    let modules = &bromo_engine::Vm::get().classes.modules;
    let module = modules.info(modules.module_of(class.element()))?;
    Some(module.version.as_ref().map_or_else(|| module.name.clone(), |version| format!("{}@{version}", module.name)))
}
