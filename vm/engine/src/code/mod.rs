//! Generated code once it is in memory: the space that it takes, and what stack walks need to know of it.

pub(crate) mod debug_info;
mod folded;
mod index;
mod optimized;
mod packed;
mod space;

pub(crate) use folded::FoldedReference;
pub(crate) use index::{GRANULE, Index, code_at};
pub(crate) use optimized::{CodeInUse, Optimized, SampleCount};
pub(crate) use packed::PackedCode;
pub(crate) use space::CodeSpace;
pub use space::CodeUsage;
