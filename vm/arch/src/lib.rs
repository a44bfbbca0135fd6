//! What is known of the processor: the encoder, registers, frames, signal contexts, and the sequences that all tiers
//! share.
//!
//! Portable code uses only the names that are exported here, and each processor's module provides all of them. Other
//! crates keep what they write for one processor in modules of the same name as that one's, such as `x64`.

#![deny(unsafe_code)]

pub mod x64;

pub use x64::cache::{CACHE_LINE, prefetch};
pub use x64::decoding::{DecodedInstruction, disassemble, next_instruction};
pub use x64::features::CpuFeatures;
pub use x64::signal_context::{SavedRegisters, set_resume_address};
pub use x64::{JDK_ARCHITECTURE, REGISTERS_OF_A_KIND, frame};
