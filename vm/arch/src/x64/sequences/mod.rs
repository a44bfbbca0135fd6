//! The instruction sequences that all tiers share, as further methods of the [`Assembler`](super::Assembler).
//!
//! Each takes its operand and temporary registers, which must differ unless it says otherwise, and may change the flags.
//! References are compressed, and like ints they are zero-extended, on the way in and on the way out. A sequence that
//! can fail jumps to a label of the caller's, with its operands unchanged.

mod allocation;
mod arithmetic;
mod barriers;
mod calls;
mod memory;
mod monitors;
mod subtypes;

pub use allocation::MAX_INLINE_ARRAY_LENGTH;
pub use arithmetic::NanOrder;
pub use memory::{at, class_field, object_field, root_cell, table_cell, thread};
pub use subtypes::Word;

use super::frame::REGISTER_ARGUMENTS;
use super::{R8, R9, R10, R11, R12, R13, R14, R15, RAX, RBP, RBX, RCX, RDI, RDX, RSI, Reg};

/// Holds the address of the thread block in all generated code.
pub const THREAD: Reg = R15;
pub const FRAME: Reg = RBP;
/// Holds the callee at a Java call.
pub const METHOD: Reg = RBX;
pub const RESULT: Reg = RAX;
/// The first argument slots of a Java call.
pub const ARGUMENTS: [Reg; REGISTER_ARGUMENTS] = [RSI, RDX, RCX, R8, R9, RDI, R12, R13];
pub const RECEIVER: Reg = ARGUMENTS[0];
/// Where the interpreter keeps the address of its top operand.
pub const OPERAND_TOP: Reg = R12;
/// The registers that carry nothing into a Java call.
pub const FREE_AT_CALLS: [Reg; 4] = [RAX, R10, R11, R14];
/// The integer arguments of a [`Leaf`](bromo_runtime::Leaf), or of any other C function.
pub const C_ARGUMENTS: [Reg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
/// The general registers that a C function may change. It may change every vector register too.
pub const C_CLOBBERS: [Reg; 9] = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11];
