//! What the library asks about stacks: traces, walks, callers and protection domains.

pub(crate) mod backtrace;
mod callers;
pub(crate) mod dump;
mod elements;
mod null_message;
mod walker;

use bromo_engine::execution::stack_trace::Activation;
use bromo_layout::Annotations;
pub(crate) use callers::caller_class;
pub(crate) use elements::stack_trace;

/// Whether stack traces leave it out, as they do the plumbing of lambdas and method handles.
pub(crate) fn is_hidden(activation: Activation) -> bool {
    activation.body.annotations.has(Annotations::HIDDEN) || activation.body.class.is_hidden
}
