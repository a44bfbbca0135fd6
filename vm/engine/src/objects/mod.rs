//! Making objects, and what else needs more than [`bromo_objects`] knows.

pub mod allocation;
pub mod arrays;
pub(crate) mod copying;
pub mod donation;
pub(crate) mod sampling;
mod scopes;
pub mod strings;

pub use bromo_objects::{Elements, Field, FieldType, Global, Handle, Primitive, Reference, Value};
