//! A compilation as people read it.

mod disassembly;
mod text;
mod tree;

pub use disassembly::disassemble;
pub use tree::{InlineTree, Verdict};
