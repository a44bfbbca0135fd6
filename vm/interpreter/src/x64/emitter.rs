//! What templates emit with: the assembler, the virtual stack, and the rare paths that are kept out of line.

use bromo_arch::x64::sequences::{Word, thread};
use bromo_arch::x64::*;
use bromo_layout::frame::unoptimized::POSITION;
use bromo_runtime::{InterpreterFacts, SlowPath};

use super::operands::Operands;
use super::{SCRATCH, in_frame};

pub struct Emitter<'a> {
    pub asm: Assembler,
    pub facts: &'a InterpreterFacts,
    pub operands: Operands,
    /// The address of the current instruction: a register in the interpreter, a constant in baseline code.
    pub position: Word,
    cold: Vec<Cold>,
}

/// A way out of the main line of code, and the place where it comes back.
#[derive(Clone, Copy)]
pub struct SlowCall {
    pub entry: Label,
    pub back: Label,
}

enum Cold {
    NullPointer { entry: Label, position: Word },
    Call(Call),
    SubtypeMiss { slow_call: SlowCall, class: Reg, target: Word, temp: Reg },
}

struct Call {
    entry: Label,
    position: Word,
    path: SlowPath,
    /// One in memory is 32 bits wide.
    arguments: [Option<Operand>; 2],
    result: Option<Reg>,
    /// `None` if the path throws.
    back: Option<Label>,
}

impl<'a> Emitter<'a> {
    pub fn new(facts: &'a InterpreterFacts, operands: Operands, position: Word, capacity: usize) -> Self {
        Self { asm: Assembler::with_capacity(capacity), facts, operands, position, cold: Vec::new() }
    }

    pub fn labels<const N: usize>(&mut self) -> [Label; N] {
        [(); N].map(|()| self.asm.new_label())
    }

    pub fn store_position(&mut self) {
        self.asm.mov(W32, in_frame(POSITION), self.position);
    }

    pub fn throw_if_null(&mut self, object: Reg) {
        let entry = self.asm.new_label();
        self.cold.push(Cold::NullPointer { entry, position: self.position });
        self.asm.test(W32, object, object);
        self.asm.jcc(Cond::ZERO, entry);
    }

    /// Takes one of the slow paths that throw, if `condition` holds.
    pub fn throw_if(&mut self, condition: Cond, path: SlowPath, arguments: &[Operand]) {
        let entry = self.defer_call(path, arguments, None, None);
        self.asm.jcc(condition, entry);
    }

    /// A call of a slow path that returns. The caller binds `back`, and has the operands in their slots unless the path
    /// is a leaf. References in registers do not survive it.
    pub fn slow_call(&mut self, path: SlowPath, arguments: &[Operand], result: Option<Reg>) -> SlowCall {
        let back = self.asm.new_label();
        SlowCall { entry: self.defer_call(path, arguments, result, Some(back)), back }
    }

    /// Takes a [`slow_call`](Self::slow_call) if `condition` holds.
    pub fn slow_call_if(&mut self, condition: Cond, path: SlowPath, arguments: &[Operand], result: Option<Reg>) {
        let slow_call = self.slow_call(path, arguments, result);
        self.asm.jcc(condition, slow_call.entry);
        self.asm.bind(slow_call.back);
    }

    /// Finishes a subtype test that jumped to `miss`, and comes back here with the answer in the flags.
    pub fn rejoin_subtype_test(&mut self, miss: Label, class: Reg, target: Word, temp: Reg) {
        let slow_call = SlowCall { entry: miss, back: self.asm.here() };
        self.cold.push(Cold::SubtypeMiss { slow_call, class, target, temp });
    }

    fn defer_call(&mut self, path: SlowPath, arguments: &[Operand], result: Option<Reg>, back: Option<Label>) -> Label {
        let entry = self.asm.new_label();
        let arguments = [0, 1].map(|index| arguments.get(index).copied());
        self.cold.push(Cold::Call(Call { entry, position: self.position, path, arguments, result, back }));
        entry
    }

    /// Emits the rare paths, and returns all the code.
    pub fn finish(self) -> Vec<u8> {
        let mut asm = self.asm;
        let mut null_pointer = None;
        for cold in self.cold {
            match cold {
                Cold::NullPointer { entry, position } => {
                    asm.bind(entry);
                    asm.mov(W32, in_frame(POSITION), position);
                    throw_null_pointer(&mut asm, &mut null_pointer);
                }
                Cold::Call(call) => call.emit(&mut asm),
                Cold::SubtypeMiss { slow_call, class, target, temp } => {
                    asm.bind(slow_call.entry);
                    asm.finish_subtype_test(class, target, temp);
                    asm.jmp(slow_call.back);
                }
            }
        }
        asm.finish().bytes
    }
}

/// Null checks are many, so those within reach of a short jump share one call.
fn throw_null_pointer(asm: &mut Assembler, latest: &mut Option<(Label, u32)>) {
    match *latest {
        Some((call, offset)) if asm.offset() - offset < i8::MAX as u32 => asm.jmp(call),
        _ => {
            *latest = Some((asm.here(), asm.offset()));
            asm.call_slow_path(SlowPath::ThrowNullPointer, &[]);
        }
    }
}

impl Call {
    fn emit(self, asm: &mut Assembler) {
        asm.bind(self.entry);
        asm.mov(W32, in_frame(POSITION), self.position);
        for (index, mut argument) in self.arguments.into_iter().flatten().enumerate() {
            if let Operand::Mem(word) = argument {
                asm.mov(W32, SCRATCH, word);
                argument = SCRATCH.into();
            }
            asm.mov(W64, thread::slow_argument(index), argument);
        }
        asm.call_slow_path(self.path, &[]);
        if let Some(result) = self.result {
            asm.mov(W64, result, thread::SLOW_RESULT);
        }
        if let Some(back) = self.back {
            asm.jmp(back);
        }
    }
}
