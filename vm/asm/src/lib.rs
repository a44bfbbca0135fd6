//! The x86-64 encoder, and the sequences that all tiers share.

#![forbid(unsafe_code)]

pub mod x64;
