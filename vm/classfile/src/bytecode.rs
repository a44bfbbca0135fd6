//! Bytecode (JVMS 6): opcodes, and a decoder to typed instructions.
//!
//! A `bci` is the offset of an instruction in its method's code.

mod decode;
mod instruction;
pub mod op;
mod switch;

pub use decode::decode;
pub use instruction::{BinaryOp, CompareOp, Condition, Const, Instruction, InvokeKind, Kind, StackOp};
pub use switch::{LookupSwitch, TableSwitch};

/// The name that the JVMS gives to `opcode`.
pub fn mnemonic(opcode: u8) -> Option<&'static str> {
    op::MNEMONICS.get(usize::from(opcode)).copied()
}

/// The length of every instruction with this opcode. `None` for `wide`, the switches and unknown opcodes.
#[inline]
pub const fn fixed_length(opcode: u8) -> Option<u32> {
    match op::LENGTHS[opcode as usize] {
        0 => None,
        length => Some(length as u32),
    }
}

/// The length of the instruction at `bci`, unless its opcode is unknown or it runs past the end of `code`.
#[inline]
pub fn length(code: &[u8], bci: u32) -> Option<u32> {
    let rest = code.get(bci as usize..)?;
    match fixed_length(*rest.first()?) {
        Some(length) => (length as usize <= rest.len()).then_some(length),
        None => decode(code, bci).map(|(_, next)| next - bci),
    }
}

/// The instructions of `code` in order, each with its bci.
pub fn instructions(code: &[u8]) -> Instructions<'_> {
    Instructions::starting_at(code, 0)
}

/// Yields `(bci, instruction)` up to the end of the code, or to the first instruction that does not decode.
#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    code: &'a [u8],
    next: u32,
}

impl<'a> Instructions<'a> {
    pub fn starting_at(code: &'a [u8], bci: u32) -> Self {
        Self { code, next: bci }
    }

    /// The bci of the instruction that comes next.
    pub fn next_bci(&self) -> u32 {
        self.next
    }
}

impl<'a> Iterator for Instructions<'a> {
    type Item = (u32, Instruction<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (instruction, next) = decode(self.code, self.next)?;
        Some((std::mem::replace(&mut self.next, next), instruction))
    }
}
