//! Register allocation. Only this file knows of `regalloc2`.

use std::cell::Cell;

use bromo_runtime::Bailout;
use cranelift_entity::EntityRef;
use regalloc2 as ra;
use smallvec::SmallVec;

use super::lir::{Constraint, Home, Lir, Operand, RegisterFile, Registers, Role, Variable};

pub struct Allocation {
    /// One for each of [`Lir::operands`].
    pub homes: Vec<Home>,
    /// In order. None goes from memory to memory.
    pub moves: Vec<Move>,
    /// For each instruction, and for the end, where the moves before it start.
    pub move_starts: Vec<u32>,
    pub slots: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub from: Home,
    pub to: Home,
}

impl Allocation {
    pub fn moves_before(&self, instruction: usize) -> &[Move] {
        &self.moves[self.move_starts[instruction] as usize..self.move_starts[instruction + 1] as usize]
    }
}

thread_local! {
    /// The allocator's tables, whose memory serves one compilation after another.
    static CONTEXT: Cell<Option<Box<ra::Ctx>>> = const { Cell::new(None) };
}

/// Frees those of the calling thread.
pub fn release_tables() {
    CONTEXT.set(None);
}

pub fn allocate(lir: &Lir, file: &RegisterFile) -> Result<Allocation, Bailout> {
    let preferred = Registers {
        general: file.allocatable.general & !file.reserve.general,
        float: file.allocatable.float & !file.reserve.float,
    };
    let by_class = |Registers { general, float }| {
        [set(Registers { general, float: 0 }), set(Registers { general: 0, float }), ra::PRegSet::empty()]
    };
    let machine = ra::MachineEnv {
        preferred_regs_by_class: by_class(preferred),
        non_preferred_regs_by_class: by_class(file.reserve),
        scratch_by_class: [physical(file.scratch[0]), physical(file.scratch[1]), None],
        fixed_stack_slots: Vec::new(),
    };
    // Taken out, so that a panic leaves nothing of this compilation in it.
    let mut context = CONTEXT.take().unwrap_or_default();
    let allocation =
        match ra::run_with_ctx(&Function::new(lir), &machine, &ra::RegallocOptions::default(), &mut context) {
            Ok(output) => Ok(translate(lir, output)),
            Err(problem) => Err(Bailout(format!("register allocation failed: {problem}"))),
        };
    CONTEXT.set(Some(context));
    allocation
}

fn translate(lir: &Lir, output: &ra::Output) -> Allocation {
    let mut homes = vec![Home::Slot(0); lir.operands.len()];
    for (index, instruction) in lir.instructions.iter().enumerate() {
        let allocated = output.inst_allocs(ra::Inst::new(index)).iter().map(|&allocation| home(allocation));
        for (slot, home) in homes[instruction.operands.clone()].iter_mut().zip(allocated) {
            *slot = home;
        }
    }

    // Exits have no moves after them, so those after an instruction come before the next one in the same block.
    let mut move_starts = Vec::with_capacity(lir.instructions.len() + 1);
    let mut moves = Vec::with_capacity(output.edits.len());
    for &(point, ra::Edit::Move { from, to }) in &output.edits {
        let before = point.inst().index() + usize::from(point.pos() == ra::InstPosition::After);
        move_starts.resize(before + 1, moves.len() as u32);
        moves.push(Move { from: home(from), to: home(to) });
    }
    move_starts.resize(lir.instructions.len() + 1, moves.len() as u32);
    Allocation { homes, moves, move_starts, slots: output.num_spillslots as u32 }
}

fn home(allocation: ra::Allocation) -> Home {
    match allocation.as_reg() {
        Some(register) if register.class() == ra::RegClass::Int => Home::General(register.hw_enc() as u8),
        Some(register) => Home::Float(register.hw_enc() as u8),
        None => Home::Slot(allocation.index() as u32),
    }
}

fn physical(home: Home) -> Option<ra::PReg> {
    match home {
        Home::General(number) => Some(ra::PReg::new(number.into(), ra::RegClass::Int)),
        Home::Float(number) => Some(ra::PReg::new(number.into(), ra::RegClass::Float)),
        Home::Slot(_) => None,
    }
}

fn set(registers: Registers) -> ra::PRegSet {
    registers.iter().filter_map(physical).collect()
}

struct Function<'a> {
    lir: &'a Lir,
    operands: Vec<ra::Operand>,
    blocks: Vec<FunctionBlock>,
    /// For each instruction that is an exit, whether it has successors.
    exits: Vec<Option<bool>>,
}

struct FunctionBlock {
    params: SmallVec<[ra::VReg; 4]>,
    args: SmallVec<[ra::VReg; 4]>,
    predecessors: SmallVec<[ra::Block; 4]>,
    successors: SmallVec<[ra::Block; 4]>,
}

impl<'a> Function<'a> {
    fn new(lir: &'a Lir) -> Self {
        let register = |&variable: &Variable| {
            ra::VReg::new(
                variable.index(),
                if lir.is_float(variable) { ra::RegClass::Float } else { ra::RegClass::Int },
            )
        };
        let mut exits = vec![None; lir.instructions.len()];
        let blocks = lir.blocks.iter().map(|block| {
            exits[block.instructions.end - 1] = Some(!block.successors.is_empty());
            FunctionBlock {
                params: block.params.iter().map(register).collect(),
                args: block.args.iter().map(register).collect(),
                predecessors: block.predecessors.iter().copied().map(ra::Block::new).collect(),
                successors: block.successors.iter().copied().map(ra::Block::new).collect(),
            }
        });
        let operands = lir.operands.iter().map(|operand| translate_operand(*operand, register(&operand.variable)));
        Self { lir, operands: operands.collect(), blocks: blocks.collect(), exits }
    }
}

fn translate_operand(operand: Operand, register: ra::VReg) -> ra::Operand {
    let constraint = match operand.constraint {
        Constraint::Register => ra::OperandConstraint::Reg,
        Constraint::Anywhere => ra::OperandConstraint::Any,
        Constraint::Fixed(number) => ra::OperandConstraint::FixedReg(ra::PReg::new(number.into(), register.class())),
        Constraint::SameAs(index) => ra::OperandConstraint::Reuse(index.into()),
    };
    let (kind, position) = match operand.role {
        Role::Use => (ra::OperandKind::Use, ra::OperandPos::Early),
        Role::LateUse => (ra::OperandKind::Use, ra::OperandPos::Late),
        Role::Result => (ra::OperandKind::Def, ra::OperandPos::Late),
        Role::EarlyResult => (ra::OperandKind::Def, ra::OperandPos::Early),
    };
    ra::Operand::new(register, constraint, kind, position)
}

impl ra::Function for Function<'_> {
    fn num_insts(&self) -> usize {
        self.lir.instructions.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn num_vregs(&self) -> usize {
        self.lir.kinds.len()
    }

    fn entry_block(&self) -> ra::Block {
        ra::Block::new(0)
    }

    fn block_insns(&self, block: ra::Block) -> ra::InstRange {
        let instructions = &self.lir.blocks[block.index()].instructions;
        ra::InstRange::new(ra::Inst::new(instructions.start), ra::Inst::new(instructions.end))
    }

    fn block_succs(&self, block: ra::Block) -> &[ra::Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: ra::Block) -> &[ra::Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: ra::Block) -> &[ra::VReg] {
        &self.blocks[block.index()].params
    }

    fn branch_blockparams(&self, block: ra::Block, _: ra::Inst, _: usize) -> &[ra::VReg] {
        &self.blocks[block.index()].args
    }

    fn is_block_cold(&self, block: ra::Block) -> bool {
        self.lir.blocks[block.index()].is_cold
    }

    fn is_ret(&self, instruction: ra::Inst) -> bool {
        self.exits[instruction.index()] == Some(false)
    }

    fn is_branch(&self, instruction: ra::Inst) -> bool {
        self.exits[instruction.index()] == Some(true)
    }

    fn inst_operands(&self, instruction: ra::Inst) -> &[ra::Operand] {
        &self.operands[self.lir.instructions[instruction.index()].operands.clone()]
    }

    fn inst_clobbers(&self, instruction: ra::Inst) -> ra::PRegSet {
        set(self.lir.instructions[instruction.index()].clobbers)
    }

    fn spillslot_size(&self, class: ra::RegClass) -> usize {
        if class == ra::RegClass::Float { (self.lir.vector_size as usize / 8).max(1) } else { 1 }
    }

    /// That one has the lowest address.
    fn multi_spillslot_named_by_last_slot(&self) -> bool {
        true
    }
}
