//! Runs the generators in the order of the layout, with the allocator's moves between them.

use std::cmp::Reverse;
use std::ops::{Deref, DerefMut};

use bromo_arch::x64::sequences::{FRAME, RESULT};
use bromo_arch::x64::{Assembler, Cond, F64, Label, Mem, Operand, RSP, Reg, VectorKeeper, VectorWidth, W32, W64, Xmm};
use bromo_classfile::bytecode::Kind;
use bromo_layout::Bytes;
use bromo_runtime::{CompiledCode, FrameState, Location, Resumption, Safepoint, SlowPath, Trap};
use cranelift_entity::SecondaryMap;

use super::operands::Homes;
use super::vector::emit_keeper;
use crate::backend::allocate::{Allocation, Move};
use crate::backend::layout::Layout;
use crate::backend::lir::{Category, Constraint, Home, Lir, Variable};
use crate::backend::records::{CAUGHT_EXCEPTION, Records, location, slot_offset};
use crate::backend::references::HomeSet;
use crate::compilation::Compilation;
use crate::ir::{Speculation, State, Value};

const LOOP_ALIGNMENT: u32 = 32;
pub const CAUGHT: Mem = Mem::base(FRAME, CAUGHT_EXCEPTION);

pub type Generator = Box<dyn FnOnce(&mut Emitter<'_>, Homes<'_>)>;

pub struct Generators {
    pub closures: Vec<Option<Generator>>,
    pub variables: SecondaryMap<Value, Option<Variable>>,
}

#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub lir: &'a Lir,
    pub allocation: &'a Allocation,
    pub references: &'a [HomeSet],
    /// Whether the code builds a frame only when it deoptimises.
    pub is_frameless: bool,
    pub room_to_deoptimize: Bytes,
}

/// What to record at a call that the current instruction makes.
#[derive(Clone, Copy)]
pub struct Site {
    pub state: State,
    pub resumption: Resumption,
    pub speculation: Option<Speculation>,
    /// Whether it needs a landing pad.
    pub is_caught: bool,
}

/// An assembler that also knows the blocks and the tables.
pub struct Emitter<'a> {
    assembler: Assembler,
    program: Program<'a>,
    records: Records<'a>,
    variables: SecondaryMap<Value, Option<Variable>>,
    /// Where the variables of the current frame state are.
    state_homes: SecondaryMap<Variable, Option<Home>>,
    instruction: usize,
    labels: Vec<Label>,
    /// For each block, the first on from it that has any code.
    destinations: Vec<usize>,
    next_block: Option<usize>,
    /// Code that goes after all blocks, each with its instruction.
    deferred: Vec<(usize, Generator)>,
    literals: Vec<(Box<[u8]>, Label)>,
}

impl Deref for Emitter<'_> {
    type Target = Assembler;

    fn deref(&self) -> &Assembler {
        &self.assembler
    }
}

impl DerefMut for Emitter<'_> {
    fn deref_mut(&mut self) -> &mut Assembler {
        &mut self.assembler
    }
}

pub fn emit<'a>(
    program: Program<'a>,
    mut generators: Generators,
    layout: &Layout,
    records: Records<'a>,
    compilation: &Compilation<'_>,
) -> CompiledCode {
    let mut assembler = Assembler::with_capacity(16 * program.lir.instructions.len());
    if program.lir.vector_size > 0 {
        let keeper = VectorKeeper { save: assembler.new_label(), restore: assembler.new_label() };
        assembler.keep_vectors(keeper);
    }
    let mut emitter = Emitter {
        labels: program.lir.blocks.iter().map(|_| assembler.new_label()).collect(),
        destinations: (0..program.lir.blocks.len()).map(|block| program.destination(block)).collect(),
        assembler,
        program,
        records,
        variables: generators.variables,
        state_homes: SecondaryMap::new(),
        instruction: 0,
        next_block: None,
        deferred: Vec::new(),
        literals: Vec::new(),
    };
    if !program.is_frameless {
        emitter.enter(compilation.request.osr.is_some());
    }

    let order: Vec<_> = layout.order.iter().copied().filter(|&block| emitter.destinations[block] == block).collect();
    let aligned: Vec<_> =
        layout.hot_loops.iter().filter_map(|span| layout.top_of(span)).map(|top| emitter.destinations[top]).collect();
    for (index, &block) in order.iter().enumerate() {
        emitter.next_block = order.get(index + 1).copied();
        if aligned.contains(&block) {
            emitter.align(LOOP_ALIGNMENT);
        }
        emitter.block(block, &mut generators.closures);
    }
    emitter.conclude()
}

impl Program<'_> {
    /// Every loop has an instruction, so this ends.
    fn destination(self, index: usize) -> usize {
        let block = &self.lir.blocks[index];
        let first = block.instructions.start;
        let only_jumps =
            self.lir.instructions[first].category == Category::Jump && self.allocation.moves_before(first).is_empty();
        if only_jumps { self.destination(block.successors[0]) } else { index }
    }
}

impl<'a> Emitter<'a> {
    fn frame_size(&self) -> Bytes {
        Bytes(-self.records.save_area.end() as usize).align_up(Bytes(16))
    }

    /// `leave` would make the stack pointer wait for the frame pointer, which the last callee has only just reloaded.
    pub fn leave_method(&mut self) {
        self.leave_vectors();
        if !self.program.is_frameless {
            self.assembler.add(W64, RSP, self.frame_size().0);
            self.pop(FRAME);
        }
        self.ret();
    }

    /// Goes before other code runs, whose SSE instructions would be slow beside the upper parts of wide registers.
    fn leave_vectors(&mut self) {
        if self.program.lir.vector_size > 16 {
            self.discard_vectors();
        }
    }

    fn enter(&mut self, is_osr: bool) {
        let size = self.frame_size();
        if is_osr {
            return self.enter_frame(size);
        }
        let overflow = self.out_of_line(|a, _| a.jump_to_slow_path(SlowPath::MethodEntry));
        let room = size.max(self.program.room_to_deoptimize);
        self.check_stack(room, overflow);
        self.enter_frame(size);
    }

    fn block(&mut self, block: usize, generators: &mut [Option<Generator>]) {
        let Program { lir, allocation, .. } = self.program;
        self.assembler.bind(self.labels[block]);
        for index in lir.blocks[block].instructions.clone() {
            for &step in allocation.moves_before(index) {
                self.transfer(step);
            }
            let instruction = &lir.instructions[index];
            if instruction.is_call() && !instruction.passes_vectors {
                self.leave_vectors();
            }
            match (instruction.generator, &allocation.homes[instruction.operands.clone()]) {
                (Some(generator), _) => {
                    if let Some(generator) = generators[generator].take() {
                        self.run(index, generator);
                    }
                }
                (None, &[from, to]) if from != to => self.transfer(Move { from, to }),
                (None, _) => {}
            }
        }
    }

    fn homes(&self) -> &'a [Home] {
        &self.program.allocation.homes[self.program.lir.instructions[self.instruction].operands.clone()]
    }

    fn run(&mut self, instruction: usize, generator: Generator) {
        self.instruction = instruction;
        let homes = Homes(self.homes());
        generator(self, homes);
    }

    fn transfer(&mut self, Move { from, to }: Move) {
        let slot = |slot| Mem::base(FRAME, slot_offset(slot));
        let (general, float) = (Reg::from_number, Xmm::from_number);
        let (has_vectors, width) =
            (self.program.lir.vector_size > 0, VectorWidth::holding(self.program.lir.vector_size));
        match (to, from) {
            (Home::Float(to), Home::Float(from)) if has_vectors => self.vmovaps(width, float(to), float(from)),
            (Home::Float(to), Home::Slot(from)) if has_vectors => self.vmovdqu(width, float(to), slot(from)),
            (Home::Slot(to), Home::Float(from)) if has_vectors => self.vmovdqu(width, slot(to), float(from)),
            (Home::General(to), Home::General(from)) => self.mov(W64, general(to), general(from)),
            (Home::General(to), Home::Slot(from)) => self.mov(W64, general(to), slot(from)),
            (Home::Slot(to), Home::General(from)) => self.mov(W64, slot(to), general(from)),
            (Home::Float(to), Home::Float(from)) => self.movaps(float(to), float(from)),
            (Home::Float(to), Home::Slot(from)) => self.movsd(float(to), slot(from)),
            (Home::Slot(to), Home::Float(from)) => self.movsd(slot(to), float(from)),
            _ => unreachable!("no move goes from {from:?} to {to:?}"),
        }
    }

    fn conclude(mut self) -> CompiledCode {
        while !self.deferred.is_empty() {
            for (instruction, generator) in std::mem::take(&mut self.deferred) {
                self.run(instruction, generator);
            }
        }
        // The return address of the last call must lie within the code.
        self.int3();
        if let Some(keeper) = self.vector_keeper() {
            emit_keeper(&mut self.assembler, keeper, self.records.save_area);
        }
        self.literals.sort_by_key(|(bytes, _)| Reverse(bytes.len()));
        for (bytes, label) in &self.literals {
            self.assembler.align(LOOP_ALIGNMENT.min(bytes.len() as u32));
            self.assembler.bind(*label);
            self.assembler.emit_bytes(bytes);
        }
        let mut code = self.records.code;
        code.bytes = self.assembler.finish().bytes;
        code.implicit_null_checks.sort_unstable();
        code
    }

    /// Puts code after all blocks, and gives its label.
    pub fn out_of_line(&mut self, generator: impl FnOnce(&mut Emitter<'_>, Homes<'_>) + 'static) -> Label {
        let label = self.new_label();
        let labelled: Generator = Box::new(move |a, r| {
            a.bind(label);
            generator(a, r);
        });
        self.deferred.push((self.instruction, labelled));
        label
    }

    /// Emits `fast`, which may jump to the label that it is given. There `slow` runs, and then comes back after `fast`.
    pub fn with_slow_path(
        &mut self,
        fast: impl FnOnce(&mut Self, Label),
        slow: impl FnOnce(&mut Emitter<'_>, Homes<'_>) + 'static,
    ) {
        let done = self.new_label();
        let entry = self.out_of_line(move |a, r| {
            slow(a, r);
            a.jmp(done);
        });
        fast(self, entry);
        self.bind(done);
    }

    pub fn label_of(&self, block: usize) -> Label {
        self.labels[self.destinations[block]]
    }

    pub fn jump_to(&mut self, block: usize) {
        if Some(self.destinations[block]) != self.next_block {
            self.assembler.jmp(self.label_of(block));
        }
    }

    pub fn branch_to(&mut self, cond: Cond, [yes, no]: [usize; 2]) {
        let is_yes_next = Some(self.destinations[yes]) == self.next_block;
        let (cond, taken, other) = if is_yes_next { (cond.negate(), no, yes) } else { (cond, yes, no) };
        self.assembler.jcc(cond, self.label_of(taken));
        self.jump_to(other);
    }

    /// A float is in the low half of its bits.
    pub fn load_float(&mut self, register: Xmm, bits: u64) {
        let literal = self.literal(bits.to_le_bytes().into());
        self.movs(F64, register, literal);
    }

    /// A constant vector, from what `byte` gives for each index.
    pub fn vector_literal(&mut self, width: VectorWidth, byte: impl Fn(u8) -> u8) -> Mem {
        self.literal((0..width.bytes() as u8).map(byte).collect())
    }

    fn literal(&mut self, bytes: Box<[u8]>) -> Mem {
        let known = self.literals.iter().find(|(other, _)| *other == bytes).map(|&(_, label)| label);
        Mem::label(known.unwrap_or_else(|| {
            let label = self.assembler.new_label();
            self.literals.push((bytes, label));
            label
        }))
    }

    /// Calls a slow path that is a safepoint.
    pub fn call_runtime(&mut self, path: SlowPath, arguments: &[Operand], site: Site) {
        if self.program.is_frameless {
            self.assembler.enter_frame(self.frame_size());
        }
        self.call_slow_path(path, arguments);
        self.record(site);
        if path != SlowPath::Deoptimize {
            self.restore_vectors();
        }
    }

    /// The label of code that deoptimises.
    pub fn trap(&mut self, site: Site) -> Label {
        self.out_of_line(move |a, _| a.call_runtime(SlowPath::Deoptimize, &[], site))
    }

    /// Lets the next instruction check for null by faulting.
    pub fn may_fault(&mut self, site: Option<Site>) {
        if let Some(site) = site {
            let fault = self.offset();
            self.out_of_line(move |a, _| {
                let handler = a.offset();
                a.records.code.implicit_null_checks.push((fault, handler));
                a.call_runtime(SlowPath::Deoptimize, &[], site);
            });
        }
    }

    /// Emits `call`, which ends with a call that may throw, and records its safepoint.
    ///
    /// If the exception is caught, control comes to the same place with a null result and the exception in [`CAUGHT`].
    pub fn call_throwing(&mut self, site: Site, call: impl FnOnce(&mut Self), after_return: impl FnOnce(&mut Self)) {
        call(self);
        let safepoint = self.records.code.safepoints.len();
        self.record(site);
        if !self.program.lir.instructions[self.instruction].is_call() {
            self.restore_vectors();
        }
        after_return(self);
        if site.is_caught {
            let resume = self.here();
            self.out_of_line(move |a, _| {
                a.records.code.safepoints[safepoint].landing_pad = Some(a.offset());
                a.mov(W32, CAUGHT, RESULT);
                a.xor(W32, RESULT, RESULT);
                a.jmp(resume);
            });
        }
    }

    /// Goes at the start of an instruction that may throw.
    pub fn prepare_to_catch(&mut self, site: Site) {
        if site.is_caught {
            self.mov(W32, CAUGHT, 0);
        }
    }

    fn record(&mut self, site: Site) {
        let (lir, homes) = (self.program.lir, self.homes());
        let listed = lir.operands_of(self.instruction).iter().zip(homes);
        let listed = listed.filter(|(operand, _)| operand.constraint == Constraint::Anywhere);
        listed.clone().for_each(|(operand, &home)| self.state_homes[operand.variable] = Some(home));

        let reference = |home| location(home, Kind::Reference);
        let references: Box<[Location]> = match lir.instructions[self.instruction].category {
            Category::Safepoint => self.program.references[self.instruction].iter().map(reference).collect(),
            // Control does not come back, so only the state matters.
            _ => {
                let references = listed.filter(|(operand, _)| lir.kinds[operand.variable] == Kind::Reference);
                references.map(|(_, &home)| reference(home)).collect()
            }
        };
        let home_of = |value: Value| {
            self.variables[value]
                .and_then(|variable| self.state_homes[variable])
                .expect("a state's values are operands")
        };
        let innermost = self.records.scope(site.state, &home_of);
        self.records.code.safepoints.push(Safepoint {
            return_offset: self.assembler.offset(),
            references,
            state: FrameState { innermost, resumption: site.resumption },
            landing_pad: None,
            trap: site.speculation.map(|Speculation { reason, method, bci }| Trap { reason, method, bci }),
        });
    }
}
