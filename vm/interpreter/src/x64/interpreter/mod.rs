//! The interpreter: each template once, with a threaded dispatch after it.
//!
//! Between instructions every operand is in its slot, and three registers hold the state.

mod branches;
mod calls;
mod debugging;
mod entries;
mod linked;

use bromo_arch::x64::sequences::{C_ARGUMENTS, FRAME, Word};
use bromo_arch::x64::*;
use bromo_classfile::bytecode::{self, Instruction, Kind, op};
use bromo_layout::frame::{SLOT_SIZE, unoptimized};
use bromo_layout::{Address, BasicType, Body, FieldAccess};
use bromo_runtime::{Generated, InterpreterFacts, Stub};
pub use debugging::debug_interpreter;

use super::emitter::Emitter;
use super::operands::Operands;
use super::templates::Local;
use super::{SPARE, in_frame, member};

/// The address of the current instruction.
const PC: Reg = R14;
/// The address of the top operand, or of the last local if there is none.
const TOP: Reg = bromo_arch::x64::sequences::OPERAND_TOP;
/// The address of the dispatch table, whose entries are offsets from it.
const TABLE: Reg = R13;

/// How many operands a template may look at.
const WINDOW: usize = 4;

/// See [`bromo_runtime::Interpreter::generate`]. `hook` is an `extern "C" fn(BodyId, Bci)`.
pub fn interpreter(facts: &InterpreterFacts, hook: Option<Address>) -> Generated {
    let mut generator = Generator::new(facts);
    generator.method_entries();
    generator.calls_and_returns([Stub::ReturnToInterpreter3, Stub::ReturnToInterpreter5], Stub::ResumeInterpreter);
    generator.emit_back_edge();
    let handlers = generator.handlers(|generator, _| hook.into_iter().for_each(|hook| generator.call_hook(hook)));
    generator.emit_table(generator.table, handlers.iter().map(|handler| handler.start));
    generator.finish()
}

/// The code for one opcode.
#[derive(Clone, Copy)]
struct Handler {
    start: Label,
    /// After whatever comes before every instruction.
    template: Label,
}

struct Generator<'a> {
    emitter: Emitter<'a>,
    entries: Vec<(u32, u32)>,
    table: Label,
    back_edge: Label,
    /// The calls that invoke instructions of three and of five bytes end with.
    short_call: Label,
    long_call: Label,
}

impl<'a> Generator<'a> {
    fn new(facts: &'a InterpreterFacts) -> Self {
        let operands = Operands::new(Mem::base(TOP, (WINDOW as i32 - 1) * SLOT_SIZE));
        let mut emitter = Emitter::new(facts, operands, Word::In(PC), 20 << 10);
        let [table, back_edge, short_call, long_call] = emitter.labels();
        Self { emitter, entries: Vec::new(), table, back_edge, short_call, long_call }
    }

    fn finish(self) -> Generated {
        Generated { bytes: self.emitter.finish(), entries: self.entries }
    }

    fn asm(&mut self) -> &mut Assembler {
        &mut self.emitter.asm
    }

    fn define(&mut self, stub: Stub) {
        self.entries.push((stub.cell(), self.emitter.asm.offset()));
    }

    /// One for each byte. `prelude` emits what comes before the instruction with that opcode.
    fn handlers(&mut self, prelude: impl Fn(&mut Self, u8)) -> Vec<Handler> {
        let trap = self.asm().here();
        self.asm().ud2();
        let illegal = Handler { start: trap, template: trap };
        (0..=u8::MAX).map(|opcode| self.handler(opcode, &prelude).unwrap_or(illegal)).collect()
    }

    fn emit_table(&mut self, table: Label, targets: impl Iterator<Item = Label>) {
        let asm = self.asm();
        asm.align(4);
        asm.bind(table);
        for target in targets {
            asm.jump_table_entry(target, table);
        }
    }

    fn handler(&mut self, opcode: u8, prelude: &impl Fn(&mut Self, u8)) -> Option<Handler> {
        if matches!(opcode, op::JSR | op::JSR_W | op::RET) || bytecode::mnemonic(opcode).is_none() {
            return None;
        }
        self.asm().align(16);
        let start = self.asm().here();
        prelude(self, opcode);
        let handler = Handler { start, template: self.asm().here() };
        self.start_template();
        match opcode {
            op::WIDE => self.wide(),
            op::TABLESWITCH => self.table_switch(),
            op::LOOKUPSWITCH => self.lookup_switch(),
            _ => {
                // Any valid operand will do: it is the family and the types that matter.
                let sample = [opcode, BasicType::Int as u8, 0, 0, 0];
                let (instruction, length) = bytecode::decode(&sample, 0)?;
                self.instruction(opcode, &instruction, length);
            }
        }
        Some(handler)
    }

    /// C functions preserve the three registers that hold the state.
    fn call_hook(&mut self, hook: Address) {
        let (asm, body, bci) = (self.asm(), C_ARGUMENTS[0], C_ARGUMENTS[1]);
        asm.mov(W32, body, in_frame(unoptimized::BODY));
        asm.mov(W32, bci, PC);
        asm.sub(W32, bci, member!(body, Body, code));
        asm.mov(W64, RAX, hook.0 as i64);
        asm.call(RAX);
    }

    fn instruction(&mut self, opcode: u8, instruction: &Instruction<'_>, length: u32) {
        use Instruction::*;
        match *instruction {
            Const(_) if length > 1 => self.push_immediate(length),
            Load(_, index) | Store(_, index) if length == 1 => self.access_local(instruction, Local::at(index), W8),
            Load(..) | Store(..) | Iinc(..) => {
                let local = self.local_operand(W8);
                self.access_local(instruction, local, W8);
            }
            Ldc(_) => self.load_constant(if opcode == op::LDC { W8 } else { W16 }),
            Ldc2(_) => self.load_wide_constant(),
            New(_) | ANewArray(_) | CheckCast(_) | InstanceOf(_) => self.class_instruction(instruction),
            NewArray(_) => self.new_primitive_array(),
            MultiANewArray(..) => self.new_multi_array(),
            GetStatic(_) => return self.field(FieldAccess::GetStatic),
            PutStatic(_) => return self.field(FieldAccess::PutStatic),
            GetField(_) => return self.field(FieldAccess::GetField),
            PutField(_) => return self.field(FieldAccess::PutField),
            Invoke(kind, _) => return self.invoke(kind),
            Return(kind) => return self.method_return(kind),
            Goto(_) => return self.goto(if length == 3 { W16 } else { W32 }),
            _ => match self.emitter.test_branch(instruction) {
                Some(taken) => return self.branch(taken),
                None => assert!(self.emitter.plain_instruction(instruction), "{instruction:?} has a template"),
            },
        }
        self.next(length);
    }

    fn start_template(&mut self) {
        self.emitter.operands.reset(WINDOW);
        self.emitter.operands.non_null_locals = Default::default();
    }

    /// Writes the virtual stack back. Keeps the flags.
    fn end_template(&mut self) {
        self.emitter.spill_all();
        let pushed = self.emitter.operands.depth() as i32 - WINDOW as i32;
        if pushed != 0 {
            self.asm().lea(W64, TOP, Mem::base(TOP, -pushed * SLOT_SIZE));
        }
    }

    /// Ends the template of an instruction of `length` bytes.
    fn next(&mut self, length: u32) {
        self.end_template();
        self.dispatch(length);
    }

    fn dispatch(&mut self, advance: u32) {
        self.dispatch_through(TABLE, advance);
    }

    fn dispatch_through(&mut self, table: Reg, advance: u32) {
        let asm = self.asm();
        asm.movzx(W8, RAX, Mem::base(PC, advance as i32));
        if advance != 0 {
            asm.add(W32, PC, advance);
        }
        asm.movsxd(RAX, Mem::indexed(table, RAX, Scale::X4, 0));
        asm.add(W64, RAX, table);
        asm.jmp(RAX);
    }

    /// Reads an unsigned big-endian operand that starts `offset` bytes into the instruction.
    fn read_unsigned(&mut self, register: Reg, offset: i32, width: Width) {
        self.asm().movzx(width, register, Mem::base(PC, offset));
        if width == W16 {
            self.asm().rol(W16, register, 8);
        }
    }

    /// Reads a signed one, as an int.
    fn read_signed(&mut self, register: Reg, offset: i32, width: Width) {
        let (asm, operand) = (self.asm(), Mem::base(PC, offset));
        if width == W8 {
            return asm.movsx(W32, W8, register, operand);
        }
        asm.movzx(width, register, operand);
        asm.bswap(W32, register);
        if width == W16 {
            asm.sar(W32, register, 16);
        }
    }

    fn push_immediate(&mut self, length: u32) {
        let value = self.emitter.temp();
        self.read_signed(value, 1, if length == 2 { W8 } else { W16 });
        self.emitter.operands.push_register(Kind::Int, value);
    }

    /// The local that the instruction names, by a byte or, after `wide`, by two.
    fn local_operand(&mut self, width: Width) -> Local {
        self.read_unsigned(SPARE, width.bytes() as i32, width);
        self.asm().neg(W64, SPARE);
        Local { place: Mem::indexed(FRAME, SPARE, Scale::X8, unoptimized::slot(0)), index: None }
    }

    fn access_local(&mut self, instruction: &Instruction<'_>, local: Local, width: Width) {
        match *instruction {
            Instruction::Load(kind, _) => self.emitter.load_local(kind, local),
            Instruction::Store(kind, _) => self.emitter.store_local(kind, local),
            _ => {
                let amount = self.emitter.temp();
                self.read_signed(amount, 2 * width.bytes() as i32, width);
                self.emitter.increment(local, amount);
            }
        }
    }

    fn wide(&mut self) {
        let local = self.local_operand(W16);
        for opcode in [op::IINC].into_iter().chain(op::ILOAD..=op::ALOAD).chain(op::ISTORE..=op::ASTORE) {
            let sample = [op::WIDE, opcode, 0, 0, 0, 0];
            let Some((instruction, length)) = bytecode::decode(&sample, 0) else { continue };
            let other = self.asm().new_label();
            self.asm().cmp(W8, Mem::base(PC, 1), opcode);
            self.asm().jcc_short(Cond::NotEqual, other);
            self.start_template();
            self.access_local(&instruction, local, W16);
            self.next(length);
            self.asm().bind(other);
        }
        self.asm().ud2();
    }
}
