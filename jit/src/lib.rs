//! The optimising compiler: from bytecode and profiles to machine code, as a value. `docs/compiler.md` gives an
//! outline.

#![deny(unsafe_code)]

mod ir;
mod options;
mod policy;

mod analysis;

mod explain;
mod reduce;
mod verify;

mod compilation;
mod vectors;

mod backend;
mod build;
mod passes;

mod optimizer;

pub use optimizer::Optimizer;
pub use options::Options;
pub use policy::{BenefitPolicy, FrequencyPolicy, InlineLimits};
