//! What each bytecode does, as methods of the [`Emitter`].
//!
//! The tiers differ in what they know. Baseline code has an instruction's operands as constants, and often its link;
//! the interpreter finds both at run time. So templates take small sums such as [`Link`] and [`Local`].

mod allocation;
mod arithmetic;
mod arrays;
mod calls;
mod casts;
mod conditions;
mod fields;
mod links;
mod locals;
mod monitors;

use bromo_arch::x64::*;
use bromo_classfile::bytecode::Instruction;
use bromo_layout::BasicType;
use bromo_layout::object::size_shift;
use bromo_runtime::SlowPath;

pub use calls::{CALL_TARGET, LINK, argument_place, call_kind, narrow_result, select_by_link};
pub use casts::TypeProfile;
pub use fields::FieldPlace;
pub use links::Link;
pub use locals::Local;

use super::emitter::Emitter;

impl Emitter<'_> {
    /// Emits an instruction that has no operand which a tier must supply, and tells whether it was one.
    pub fn plain_instruction(&mut self, instruction: &Instruction<'_>) -> bool {
        use Instruction::*;
        match *instruction {
            Nop => {}
            Const(constant) => self.constant(constant),
            ArrayLoad(element) => self.array_load(element),
            ArrayStore(element) => self.array_store(element),
            ArrayLength => self.array_length(),
            Stack(operation) => self.shuffle(operation),
            Binary(operation, kind) => self.binary(operation, kind),
            Neg(kind) => self.negate(kind),
            Convert(from, to) => self.convert(from, to),
            Compare(operation) => self.compare(operation),
            MonitorEnter => self.monitor_enter(),
            MonitorExit => self.monitor_exit(),
            Athrow => {
                let exception = self.pop_object();
                self.store_position();
                self.asm.call_slow_path(SlowPath::Throw, &[exception.into()]);
            }
            _ => return false,
        }
        true
    }

    /// Takes one off a method's countdown, and tells the engine when it runs out.
    pub fn count_down(&mut self, countdown: Mem, is_back_edge: bool) {
        self.asm.dec(W32, countdown);
        self.slow_call_if(Cond::Sign, SlowPath::Hot, &[u8::from(is_back_edge).into()], None);
    }
}

/// The width of a field or element.
pub fn width_of(value: BasicType) -> Width {
    [W8, W16, W32, W64][usize::from(size_shift(value))]
}

/// Reads a field or element, and widens it as the operand stack has it.
pub fn load_typed(asm: &mut Assembler, value: BasicType, register: Reg, source: impl Into<RegMem>) {
    match value {
        BasicType::Byte | BasicType::Short => asm.movsx(W32, width_of(value), register, source),
        _ => asm.movzx(width_of(value), register, source),
    }
}
