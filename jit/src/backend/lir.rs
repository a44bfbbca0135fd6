//! The low-level IR, as register allocation sees it: operands and their constraints, but no meaning.
//!
//! What an instruction does is in its *generator*, a closure that runs once its operands have homes.

use std::ops::Range;

use bromo_classfile::bytecode::Kind;
use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use smallvec::SmallVec;

/// A virtual register. Each is defined once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable(u32);
entity_impl!(Variable, "t");

/// Where a variable is at some point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    General(u8),
    Float(u8),
    /// Eight bytes in the frame. A vector also takes the slots with the numbers just below.
    Slot(u32),
}

impl Home {
    /// Of each kind.
    pub const REGISTERS: u8 = bromo_arch::REGISTERS_OF_A_KIND;

    /// Numbers all homes densely.
    pub fn index(self) -> usize {
        match self {
            Self::General(number) => number.into(),
            Self::Float(number) => (Self::REGISTERS + number).into(),
            Self::Slot(slot) => usize::from(2 * Self::REGISTERS) + slot as usize,
        }
    }

    pub fn from_index(index: usize) -> Self {
        match (index / usize::from(Self::REGISTERS), index as u8 % Self::REGISTERS) {
            (0, number) => Self::General(number),
            (1, number) => Self::Float(number),
            _ => Self::Slot((index - Self::Slot(0).index()) as u32),
        }
    }
}

/// The positions of the bits that are set.
pub fn bits(word: u64) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

/// A set of registers, by hardware number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    pub general: u32,
    pub float: u32,
}

impl Registers {
    pub fn iter(self) -> impl Iterator<Item = Home> {
        bits(u64::from(self.general) | u64::from(self.float) << Home::REGISTERS).map(Home::from_index)
    }
}

/// What the allocator may use.
pub struct RegisterFile {
    pub allocatable: Registers,
    /// Those to use last, since they survive calls to C.
    pub reserve: Registers,
    /// These hold nothing between instructions.
    pub scratch: [Home; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Read before any result is written.
    Use,
    /// Intact until the instruction is over.
    LateUse,
    Result,
    /// Written while the uses are still needed.
    EarlyResult,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    Register,
    /// For frame states.
    Anywhere,
    Fixed(u8),
    /// The register of the operand at this index.
    SameAs(u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub variable: Variable,
    pub role: Role,
    pub constraint: Constraint,
}

impl Operand {
    pub fn is_result(self) -> bool {
        matches!(self.role, Role::Result | Role::EarlyResult)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// Dropped if nothing uses its results.
    Pure,
    Effect,
    /// The collector may run, and the code then goes on.
    Safepoint,
    /// From its first operand to its second. It needs no generator.
    Copy,
    /// An exit that only jumps.
    Jump,
    Exit,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    /// Its place in [`Lir::operands`].
    pub operands: Range<usize>,
    /// For a call: its operands are whole vectors.
    pub passes_vectors: bool,
    pub clobbers: Registers,
    pub category: Category,
    /// The index of its generator.
    pub generator: Option<usize>,
}

impl Instruction {
    pub fn is_call(&self) -> bool {
        self.clobbers.float != 0
    }
}

/// Blocks are known by their positions in the order of the [`Cfg`](crate::analysis::Cfg).
#[derive(Clone, Default)]
pub struct LirBlock {
    pub instructions: Range<usize>,
    pub params: SmallVec<[Variable; 4]>,
    /// What a jump passes to the only successor.
    pub args: SmallVec<[Variable; 4]>,
    pub predecessors: SmallVec<[usize; 2]>,
    pub successors: SmallVec<[usize; 2]>,
    pub is_cold: bool,
}

#[derive(Default)]
pub struct Lir {
    /// A vector counts as a double.
    pub kinds: PrimaryMap<Variable, Kind>,
    /// The bytes of the widest vector, or zero. Every float register is spilled and copied at that size.
    pub vector_size: u32,
    pub blocks: Vec<LirBlock>,
    pub instructions: Vec<Instruction>,
    pub operands: Vec<Operand>,
}

impl Lir {
    pub fn operands_of(&self, instruction: usize) -> &[Operand] {
        &self.operands[self.instructions[instruction].operands.clone()]
    }

    pub fn is_float(&self, variable: Variable) -> bool {
        matches!(self.kinds[variable], Kind::Float | Kind::Double)
    }

    /// Drops what selection has made needless by folding it into its users.
    pub fn drop_unused(&mut self) {
        let mut used = EntitySet::with_capacity(self.kinds.len());
        used.extend(self.blocks.iter().flat_map(|block| block.args.iter().copied()));
        let mut is_kept = vec![false; self.instructions.len()];
        for (index, instruction) in self.instructions.iter().enumerate().rev() {
            let operands = self.operands_of(index);
            let has_user = operands.iter().any(|operand| operand.is_result() && used.contains(operand.variable));
            is_kept[index] = has_user || instruction.category != Category::Pure;
            if is_kept[index] {
                used.extend(operands.iter().map(|operand| operand.variable));
            }
        }

        let mut start = 0;
        for block in &mut self.blocks {
            let count = is_kept[block.instructions.clone()].iter().filter(|&&is_kept| is_kept).count();
            block.instructions = start..start + count;
            start += count;
        }
        let mut is_kept = is_kept.into_iter();
        self.instructions.retain(|_| is_kept.next() == Some(true));
    }
}
