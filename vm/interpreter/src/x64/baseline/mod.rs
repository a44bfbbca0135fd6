//! The baseline compiler: one pass over a method, with a template for each instruction.
//!
//! Operands are in their slots wherever control flow joins, so no state is merged and the engine can enter there.

mod branches;
mod calls;
mod linked;

use std::mem::offset_of;

use bromo_arch::x64::sequences::{RECEIVER, Word, at, root_cell};
use bromo_arch::x64::*;
use bromo_classfile::bytecode::{self, Instruction, Instructions, Kind};
use bromo_classfile::flow::{self, Block, Blocks};
use bromo_layout::frame::unoptimized;
use bromo_layout::{Bci, BodyId, FieldAccess, Meta, Method, Profile};
use bromo_runtime::{BaselineCode, InterpreterFacts, SlowPath};

use super::emitter::Emitter;
use super::in_frame;
use super::operands::{Locals, Operands, Value};
use super::templates::{Local, TypeProfile, argument_place, narrow_result};

/// A little more than the usual ratio of machine code to bytecode.
const EXPANSION: usize = 16;

/// Compiles a prepared body. With a `profile` from [`plan_profile`](bromo_runtime::plan_profile), the code fills it and counts
/// the method down. `None` if the bytecode is not valid.
pub fn compile_baseline(
    body: BodyId,
    profile: Option<Meta<Profile>>,
    facts: &InterpreterFacts,
) -> Option<BaselineCode> {
    let flow_body = body.flow_body();
    let blocks = Blocks::new(flow_body.code, flow_body.handlers);
    let depths = flow::stack_depths(&flow_body, &blocks);
    let survey = Survey::of(body, &blocks)?;

    let operands = Operands::new(in_frame(unoptimized::slot(body.max_locals.into())));
    let mut emitter = Emitter::new(facts, operands, Word::Constant(body.code.address()), body.code.len() * EXPANSION);
    let labels = blocks.iter().map(|_| emitter.asm.new_label()).collect();
    let mut compiler = Compiler { emitter, body, profile, blocks: &blocks, labels, survey, bci: 0, dispatcher: None };

    let overflow = compiler.prologue();
    let mut entries = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let Some(depth) = depths[index] else { continue };
        compiler.start_block(index, depth.into());
        if block.is_loop_header || block.is_handler {
            entries.push((block.start, compiler.emitter.asm.offset()));
        }
        compiler.block(block)?;
    }
    compiler.finish(overflow).map(|bytes| BaselineCode { bytes, entries })
}

/// What the pass needs to know of the whole method beforehand.
struct Survey {
    /// For each block, whether it can be entered other than by falling into it.
    is_join: Vec<bool>,
    has_monitors: bool,
    /// The receiver, if its variable is never assigned.
    never_null: Locals,
}

impl Survey {
    fn of(body: BodyId, blocks: &Blocks) -> Option<Self> {
        let mut is_join: Vec<_> = blocks.iter().map(|block| block.is_handler).collect();
        let (mut has_monitors, mut keeps_receiver) = (false, !body.flags.is_static());
        for (_, instruction) in bytecode::instructions(&body.code) {
            has_monitors |= matches!(instruction, Instruction::MonitorEnter | Instruction::MonitorExit);
            keeps_receiver &= !matches!(instruction, Instruction::Store(_, 0));
            let mark = |target| blocks.containing(target).map(|block| is_join[block] = true).ok_or(());
            instruction.try_for_each_target(mark).ok()?;
        }
        let mut never_null = Locals::default();
        never_null.set(Some(0), keeps_receiver);
        (!blocks.is_empty()).then_some(Self { is_join, has_monitors, never_null })
    }
}

struct Compiler<'a> {
    emitter: Emitter<'a>,
    body: BodyId,
    profile: Option<Meta<Profile>>,
    blocks: &'a Blocks,
    labels: Vec<Label>,
    survey: Survey,
    bci: Bci,
    /// The routine that this method's unlinked virtual calls share, once one needs it.
    dispatcher: Option<Label>,
}

impl Compiler<'_> {
    fn asm(&mut self) -> &mut Assembler {
        &mut self.emitter.asm
    }

    fn move_to(&mut self, bci: Bci) {
        self.bci = bci;
        self.emitter.position = Word::Constant(self.body.code.address() + bci);
    }

    /// Returns the label that a failed stack check jumps to.
    fn prologue(&mut self) -> Label {
        let (body, overflow) = (self.body, self.asm().new_label());
        self.asm().prologue(unoptimized::size(body.max_locals, body.max_stack), overflow);
        // One store for the body and the position, which are neighbours.
        const _: () = assert!(unoptimized::BODY == unoptimized::POSITION + 4);
        let both = u64::from(body.bits()) << 32 | u64::from(body.code.address());
        self.asm().mov(W64, RAX, both);
        self.asm().mov(W64, in_frame(unoptimized::POSITION), RAX);
        self.emitter.store_lock_base();
        for index in 0..body.argument_slots {
            let argument = match argument_place(index.into()) {
                RegMem::Reg(register) => Value::Register(register),
                RegMem::Mem(place) => Value::Memory(place, W64),
            };
            self.emitter.store(Local::at(index).place, argument);
        }

        if body.flags.is_synchronized() {
            if body.flags.is_static() {
                self.asm().mov(W32, RECEIVER, root_cell(body.class.mirror));
            }
            self.emitter.lock(RECEIVER);
        }
        if let Some(profile) = self.profile {
            self.asm().inc(W32, at(profile.bits() + offset_of!(Profile, invocations) as u32));
        }
        self.count_down(false);
        self.emitter.operands.non_null_locals = self.survey.never_null;
        overflow
    }

    fn count_down(&mut self, is_back_edge: bool) {
        if self.profile.is_some() {
            let countdown = at(self.body.method.bits() + offset_of!(Method, countdown) as u32);
            self.emitter.count_down(countdown, is_back_edge);
        }
    }

    /// The address of one of the current instruction's counters.
    fn counter(&self, index: usize) -> Option<u32> {
        let profile = self.profile?;
        Some(profile.counter_address(profile.site(self.bci)?, index))
    }

    fn count(&mut self, index: usize) {
        if let Some(counter) = self.counter(index) {
            self.asm().inc(W32, at(counter));
        }
    }

    fn type_profile(&self) -> Option<TypeProfile> {
        self.counter(0).map(TypeProfile)
    }

    fn start_block(&mut self, index: usize, depth: usize) {
        if self.survey.is_join[index] {
            self.emitter.spill_all();
            self.emitter.operands.reset(depth);
            self.emitter.operands.non_null_locals = self.survey.never_null;
        }
        self.emitter.asm.bind(self.labels[index]);
    }

    fn block(&mut self, block: &Block) -> Option<()> {
        let mut instructions = block.instructions(self.body.code.items());
        while let Some((bci, instruction)) = instructions.next() {
            self.move_to(bci);
            self.instruction(&instruction, &mut instructions)?;
            self.emitter.operands.release();
            if !instruction.falls_through() {
                self.emitter.operands.reset(0);
            }
        }
        Some(())
    }

    /// `rest` is what follows in the block, of which the instruction may take the next.
    fn instruction(&mut self, instruction: &Instruction<'_>, rest: &mut Instructions<'_>) -> Option<()> {
        use Instruction::*;
        match *instruction {
            Load(kind, index) => self.emitter.load_local(kind, Local::at(index)),
            Store(kind, index) => self.emitter.store_local(kind, Local::at(index)),
            Iinc(index, amount) => self.emitter.increment(Local::at(index), amount),
            Ldc(index) | Ldc2(index) => self.load_constant(index)?,
            GetStatic(index) => self.field(FieldAccess::GetStatic, index)?,
            PutStatic(index) => self.field(FieldAccess::PutStatic, index)?,
            GetField(index) => self.field(FieldAccess::GetField, index)?,
            PutField(index) => self.field(FieldAccess::PutField, index)?,
            Invoke(kind, index) => self.invoke(kind, index)?,
            New(index) | ANewArray(index) | CheckCast(index) | InstanceOf(index) => {
                self.class_instruction(instruction, index)?;
            }
            NewArray(element) => self.emitter.new_known_array(self.emitter.primitive_array(element)),
            MultiANewArray(index, dimensions) => self.new_multi_array(index, dimensions)?,
            Compare(operation) => self.compare(operation, rest)?,
            Goto(target) => self.goto(target)?,
            TableSwitch(switch) => self.table_switch(switch)?,
            LookupSwitch(switch) => self.lookup_switch(switch)?,
            Return(kind) => self.method_return(kind),
            _ => match self.emitter.test_branch(instruction) {
                Some(taken) => self.branch(taken, instruction.target()?)?,
                None => self.emitter.plain_instruction(instruction).then_some(())?,
            },
        }
        Some(())
    }

    fn method_return(&mut self, kind: Option<Kind>) {
        if self.body.flags.is_synchronized() {
            self.emitter.unlock_method();
        } else if self.survey.has_monitors {
            self.emitter.check_monitors_released();
        }
        self.emitter.pop_result(kind);
        narrow_result(&mut self.emitter.asm, self.body.result);
        self.asm().epilogue();
    }

    fn finish(mut self, overflow: Label) -> Option<Vec<u8>> {
        self.asm().bind(overflow);
        self.asm().jump_to_slow_path(SlowPath::MethodEntry);
        self.emit_dispatcher();
        (!self.emitter.operands.has_underflowed).then(|| self.emitter.finish())
    }
}
