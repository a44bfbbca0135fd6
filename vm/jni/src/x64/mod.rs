//! What JNI needs to know about x86-64.

#[macro_use]
pub(crate) mod calling_convention;
pub(crate) mod float_mode;
pub(crate) mod interception;
