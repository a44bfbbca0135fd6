//! An x86-64 assembler. Operands come in Intel order, destination first, after the width of the operation.
//!
//! ```
//! use bromo_arch::x64::*;
//!
//! // The length of the array that the compressed reference in ESI names, or 0 for null.
//! let mut a = Assembler::new();
//! let done = a.new_label();
//! a.xor(W32, RAX, RAX);
//! a.test(W32, RSI, RSI);
//! a.jcc_short(Cond::Equal, done);
//! a.mov(W32, RAX, Mem::scaled(RSI, Scale::X8, 8));
//! a.bind(done);
//! a.ret();
//! assert_eq!(a.finish().bytes.len(), 14);
//! ```
//!
//! Each method emits one instruction, in its shortest encoding. Operands that no instruction takes (two memory
//! operands, an immediate that does not fit) are a bug in the caller and panic. Whether the processor has an
//! extension is the caller's to check.

mod assembler;
pub(crate) mod cache;
mod condition;
mod control;
mod crypto;
pub(crate) mod decoding;
mod encoding;
pub(crate) mod features;
mod float;
pub mod frame;
mod integer;
mod lanes;
mod masks;
pub mod mxcsr;
mod operand;
mod register;
pub mod sequences;
pub(crate) mod signal_context;
mod vector;

pub use assembler::{Assembled, Assembler, ExternalFixup, Label, VectorKeeper};
pub use condition::Cond;
pub use control::{Absolute, Target};
pub use float::Precision::{F32, F64};
pub use float::{FloatOp, Precision, Rounding};
pub use integer::{AluOp, Prefetch, ShiftCount, ShiftOp};
pub use masks::Predicate;
pub use operand::Width::{W8, W16, W32, W64};
pub use operand::{Mem, Operand, RegMem, Scale, Width, XmmMem};
pub use register::*;
pub use vector::VectorWidth::{V128, V256, V512};
pub use vector::{VectorOp, VectorShiftOp, VectorUnaryOp, VectorWidth};

/// The processor as the JDK names it, in `os.arch`.
pub const JDK_ARCHITECTURE: &str = "amd64";
