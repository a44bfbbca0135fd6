//! The parts of frames that depend on the processor, by offset from the frame pointer. [`bromo_layout::frame`] has the
//! rest.

/// So many argument slots of a Java call travel in registers.
pub const REGISTER_ARGUMENTS: usize = 8;
/// 64 bits: where the frame returns to. The caller's frame pointer is at offset zero.
pub const RETURN_ADDRESS: i32 = 8;

/// The frame of the stub through which generated code calls a slow path.
pub mod exit {
    use bromo_layout::Bytes;
    use bromo_layout::frame::SLOT_SIZE;

    use super::REGISTER_ARGUMENTS;
    use crate::x64::REGISTERS_OF_A_KIND;
    use crate::x64::sequences::{ARGUMENTS, METHOD, OPERAND_TOP, RESULT};

    /// 64 bits: the number of the slow path.
    pub const SLOW_PATH: i32 = -8;
    /// From the frame pointer down to the stack pointer.
    pub const SIZE: Bytes = Bytes(-float_register(0) as usize).align_up(Bytes(16));

    const SAVE_AREA: i32 = REGISTERS_OF_A_KIND as i32 * SLOT_SIZE;

    /// Where a general register is saved, by hardware number. The stub reloads it from there.
    pub const fn register(number: u8) -> i32 {
        SLOW_PATH - SAVE_AREA + number as i32 * SLOT_SIZE
    }

    /// Where the low 64 bits of a floating-point register are saved.
    pub const fn float_register(number: u8) -> i32 {
        register(number) - SAVE_AREA
    }

    /// The hardware number of the register that holds the callee.
    pub const METHOD_REGISTER: u8 = METHOD.number();
    /// That of the result.
    pub const RESULT_REGISTER: u8 = RESULT.number();
    /// That of the address of the interpreter's top operand. No other register but the frame's points to the stack.
    pub const OPERAND_TOP_REGISTER: u8 = OPERAND_TOP.number();
    /// Those of the first argument slots.
    pub const ARGUMENT_REGISTERS: [u8; REGISTER_ARGUMENTS] = {
        let (mut numbers, mut slot) = ([0; _], 0);
        while slot < REGISTER_ARGUMENTS {
            numbers[slot] = ARGUMENTS[slot].number();
            slot += 1;
        }
        numbers
    };
}

/// For optimised code that has been interrupted at `offset` and has no frame there: how many words above the stack
/// pointer its return address lies. The frame pointer is still its caller's.
pub fn return_address_without_frame(code: &[u8], offset: usize) -> Option<usize> {
    /// `push rbp; mov rbp, rsp`, which follows only the check of the stack.
    const ENTER: [u8; 4] = [0x55, 0x48, 0x89, 0xe5];
    const LONGEST_CHECK: usize = 32;
    const RETURN: u8 = 0xc3;
    let push = code.windows(ENTER.len()).take(LONGEST_CHECK).position(|bytes| bytes == ENTER);
    match push {
        Some(push) if offset == push + 1 => Some(1),
        Some(push) if offset > push && code.get(offset) != Some(&RETURN) => None,
        _ => Some(0),
    }
}
