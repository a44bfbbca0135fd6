//! Java frames on a thread's stack: walking them, their references, and stack traces.

pub(crate) mod barrier;
pub(crate) mod frames;
pub(crate) mod roots;
pub(crate) mod stack_maps;
pub mod stack_trace;
mod switching;
pub mod tracing;
