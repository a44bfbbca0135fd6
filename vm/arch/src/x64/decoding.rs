//! Reading machine code.

use std::ops;

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes};
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

const BITNESS: u32 = 64;
const LONGEST_INSTRUCTION: Bytes = Bytes(15);

/// One line of a disassembly.
#[derive(Debug, PartialEq, Eq)]
pub struct DecodedInstruction {
    /// From the start of the code, as are the targets of jumps in the text.
    pub offsets: ops::Range<u32>,
    pub text: String,
}

/// Decodes any bytes as instructions.
pub fn disassemble(code: &[u8]) -> impl Iterator<Item = DecodedInstruction> {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_space_after_operand_separator(true);

    Decoder::new(BITNESS, code, DecoderOptions::NONE).into_iter().map(move |instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        DecodedInstruction { offsets: instruction.ip() as u32..instruction.next_ip() as u32, text }
    })
}

/// What follows the instruction at `pc`, which has faulted for the address `fault`. `None` if fetching the instruction
/// may be what faulted.
///
/// # Safety
/// The calling thread was running the code at `pc`.
#[allow(unsafe_code)]
pub unsafe fn next_instruction(pc: Address, fault: Address) -> Option<Address> {
    if Range::new(pc, LONGEST_INSTRUCTION).contains(fault) {
        return None;
    }
    // SAFETY: the instruction has been fetched, and the decoder reads no further than its end.
    let bytes = unsafe { std::slice::from_raw_parts(pc.as_ptr(), LONGEST_INSTRUCTION.0) };
    let instruction = Decoder::new(BITNESS, bytes, DecoderOptions::NONE).decode();
    (!instruction.is_invalid()).then(|| pc + Bytes(instruction.len()))
}
