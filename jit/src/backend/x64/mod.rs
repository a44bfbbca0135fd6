//! Instruction selection and emission for x86-64.
//!
//! Each operation is lowered in one place: first its operands are declared, then a closure says what to emit once they
//! have registers. Ints and references are always zero-extended, in registers and in slots.

mod allocation;
mod bulk;
mod calls;
mod conditions;
mod control;
mod division;
mod emitter;
mod float;
mod frames;
mod integer;
mod lowering;
mod memory;
mod operands;
mod routines;
mod vector;

use bromo_arch::x64::sequences::{C_CLOBBERS, FRAME, THREAD};
use bromo_arch::x64::{R11, RSP, Reg, XMM15, Xmm};

use super::lir::{Home, RegisterFile, Registers};
pub use emitter::{Program, emit};
pub use frames::{is_leaf, room_to_deoptimize};
pub use lowering::lower;

/// Any generator may use these two, and they hold nothing between instructions.
const SCRATCH: Reg = R11;
const FLOAT_SCRATCH: Xmm = XMM15;

const fn mask(registers: &[Reg]) -> u32 {
    match registers {
        [] => 0,
        [first, rest @ ..] => 1 << first.number() | mask(rest),
    }
}

/// What a Java call changes.
const ALL: Registers = Registers {
    general: 0xffff & !mask(&[RSP, FRAME, THREAD, SCRATCH]),
    float: 0xffff & !(1 << FLOAT_SCRATCH.number()),
};
/// What a C function changes.
const VOLATILE: Registers = Registers { general: ALL.general & mask(&C_CLOBBERS), float: ALL.float };

pub const REGISTERS: RegisterFile = RegisterFile {
    allocatable: ALL,
    reserve: Registers { general: ALL.general & !VOLATILE.general, float: 0 },
    scratch: [Home::General(SCRATCH.number()), Home::Float(FLOAT_SCRATCH.number())],
};
