//! The optimising compiler.
