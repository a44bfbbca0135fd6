//! Class files: reading, bytecode and verification.

#![forbid(unsafe_code)]

mod access_flags;
mod basic_type;

pub use access_flags::AccessFlags;
pub use basic_type::BasicType;
