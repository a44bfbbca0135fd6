//! The intermediate representation: SSA over a control-flow graph.
//!
//! Instructions are ordered within their blocks, and that order is the order of their effects. Blocks take parameters
//! where other IRs have phis. The graph is always in *edge-split form*: only [`Exit::Goto`] leads to a block with
//! parameters or with several predecessors. Constants belong to no block.

mod memory_order;
mod op;
mod stamp;
mod substitution;
mod vector;

use std::ops::{Index, IndexMut};

use bromo_classfile::bytecode::Kind;
use bromo_layout::{Bci, BodyId};
use cranelift_entity::{PrimaryMap, entity_impl};
use foldhash::HashMap;
use smallvec::SmallVec;

pub use memory_order::{Fence, MemoryOrder};
pub use op::*;
pub use stamp::{ObjectType, Range, Stamp};
pub use substitution::Substitution;
pub use vector::{Lanes, Table, VectorBox, VectorOp};

/// An instruction, and the value that it gives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "b");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct State(u32);
entity_impl!(State, "s");

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone)]
pub struct Node {
    pub op: Op,
    pub args: Values,
    /// What holds of the value where it is defined, and so wherever it is used.
    pub stamp: Stamp,
    /// Where unoptimised code would go on from here.
    pub state: Option<State>,
    pub block: Option<Block>,
}

#[derive(Clone, Default)]
pub struct BasicBlock {
    pub params: Vec<Value>,
    pub body: Vec<Value>,
    pub exit: Exit,
}

#[derive(Clone, Default)]
pub enum Exit {
    /// The last instruction does not return.
    #[default]
    Unreachable,
    Goto(Block, Values),
    /// To the first target if the condition is not zero, which it is with that probability.
    Branch {
        condition: Value,
        targets: [Block; 2],
        probability: f32,
    },
    Switch(Box<Switch>),
    Return(Option<Value>),
    /// Throws from the caller.
    Unwind(Value),
}

#[derive(Clone)]
pub struct Switch {
    pub key: Value,
    /// Keys in ascending order, each with an index into `targets`.
    pub cases: Vec<(i32, usize)>,
    /// All different. The first is the default.
    pub targets: Vec<Block>,
    pub probabilities: Vec<f32>,
}

/// The frame of one method, inlined or not, as unoptimised code would have it.
#[derive(Clone)]
pub struct FrameState {
    pub caller: Option<State>,
    pub body: BodyId,
    pub bci: Bci,
    /// The locals, the operands, and then the objects of the elided monitors. `None` where nothing is read again.
    pub slots: Box<[Option<Value>]>,
    pub locks: u16,
    /// A bit for each of those monitors, the oldest lowest, that has not really been entered.
    pub elided: u32,
}

impl FrameState {
    pub const MAX_ELIDED_DEPTH: u16 = u32::BITS as u16;

    /// Says that the monitor at `index` is that of `object`, and has not been entered.
    pub fn elide(&mut self, index: u16, object: Value) {
        let mut slots = std::mem::take(&mut self.slots).into_vec();
        slots.insert(slots.len() - (self.elided >> index).count_ones() as usize, Some(object));
        self.slots = slots.into();
        self.elided |= 1 << index;
    }
}

#[derive(Default)]
pub struct Graph {
    pub nodes: PrimaryMap<Value, Node>,
    pub blocks: PrimaryMap<Block, BasicBlock>,
    pub states: PrimaryMap<State, FrameState>,
    /// The bytes of constant vectors.
    pub tables: PrimaryMap<Table, Box<[u8]>>,
    constants: HashMap<Literal, Value>,
    has_replacements: bool,
}

impl Graph {
    /// Its parameters are those of the method.
    pub const ENTRY: Block = Block(0);

    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BasicBlock::default())
    }

    /// An instruction that is not yet in a block.
    pub fn new_node(&mut self, op: Op, args: &[Value], stamp: Stamp, state: Option<State>) -> Value {
        self.nodes.push(Node { op, args: Values::from_slice(args), stamp, state, block: None })
    }

    pub fn append(&mut self, block: Block, value: Value) {
        self[value].block = Some(block);
        self[block].body.push(value);
    }

    pub fn add_param(&mut self, block: Block, stamp: Stamp) -> Value {
        let param = self.new_node(Op::Param, &[], stamp, None);
        self[param].block = Some(block);
        self[block].params.push(param);
        param
    }

    pub fn constant(&mut self, literal: Literal) -> Value {
        if let Some(&known) = self.constants.get(&literal) {
            return known;
        }
        let value = self.new_node(Op::Constant(literal), &[], Stamp::of_literal(literal), None);
        self.constants.insert(literal, value);
        value
    }

    /// The same bytes give the same table.
    pub fn table(&mut self, bytes: Box<[u8]>) -> Table {
        let known = self.tables.iter().find(|(_, other)| **other == bytes).map(|(table, _)| table);
        known.unwrap_or_else(|| self.tables.push(bytes))
    }

    pub fn literal(&self, value: Value) -> Option<Literal> {
        match self[value].op {
            Op::Constant(literal) => Some(literal),
            _ => None,
        }
    }

    /// The value of an int or long constant.
    pub fn integer(&self, value: Value) -> Option<i64> {
        match self[value].op {
            Op::Constant(Literal::Int(number)) => Some(number.into()),
            Op::Constant(Literal::Long(number)) => Some(number),
            _ => None,
        }
    }

    pub fn kind(&self, value: Value) -> Kind {
        self[value].stamp.kind().expect("it is asked only of scalars")
    }

    /// Makes `old` stand for `new`. Uses follow at the next [`apply_replacements`](Self::apply_replacements).
    pub fn replace(&mut self, old: Value, new: Value) {
        self.has_replacements = true;
        let node = &mut self[old];
        (node.op, node.state) = (Op::Replaced, None);
        node.args = Values::from_slice(&[new]);
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while matches!(self[value].op, Op::Replaced) {
            value = self[value].args[0];
        }
        value
    }

    pub fn resolve_args(&mut self, value: Value) {
        for index in 0..self[value].args.len() {
            self[value].args[index] = self.resolve(self[value].args[index]);
        }
    }

    pub fn apply_replacements(&mut self) {
        if !std::mem::take(&mut self.has_replacements) {
            return;
        }
        let mut blocks = std::mem::take(&mut self.blocks);
        for block in blocks.values_mut() {
            block.body.retain(|&value| !matches!(self[value].op, Op::Replaced));
            for &value in &block.body {
                self.resolve_args(value);
            }
            for arg in block.exit.args_mut().iter_mut() {
                *arg = self.resolve(*arg);
            }
        }
        self.blocks = blocks;

        let mut states = std::mem::take(&mut self.states);
        let slots = states.values_mut().flat_map(|state| state.slots.iter_mut().flatten());
        slots.for_each(|slot| *slot = self.resolve(*slot));
        self.states = states;
    }

    /// `state`, then the states of its callers.
    pub fn frames(&self, state: State) -> impl Iterator<Item = State> {
        std::iter::successors(Some(state), |&state| self[state].caller)
    }

    /// The values in all frames of `state`, with repeats.
    pub fn state_values(&self, state: State) -> impl Iterator<Item = Value> {
        self.frames(state).flat_map(|state| self[state].slots.iter().flatten().copied())
    }
}

impl Exit {
    pub fn successors(&self) -> &[Block] {
        match self {
            Self::Goto(target, _) => std::slice::from_ref(target),
            Self::Branch { targets, .. } => targets,
            Self::Switch(switch) => &switch.targets,
            Self::Unreachable | Self::Return(_) | Self::Unwind(_) => &[],
        }
    }

    pub fn successors_mut(&mut self) -> &mut [Block] {
        match self {
            Self::Goto(target, _) => std::slice::from_mut(target),
            Self::Branch { targets, .. } => targets,
            Self::Switch(switch) => &mut switch.targets,
            Self::Unreachable | Self::Return(_) | Self::Unwind(_) => &mut [],
        }
    }

    /// Says how likely a branch is to go to `target`.
    pub fn set_probability(&mut self, target: Block, share: f32) {
        if let Self::Branch { targets, probability, .. } = self {
            *probability = if targets[0] == target { share } else { 1.0 - share };
        }
    }

    /// How likely control is to go to the successor at `index`.
    pub fn probability(&self, index: usize) -> f32 {
        match self {
            Self::Branch { probability, .. } => [*probability, 1.0 - probability][index],
            Self::Switch(switch) => switch.probabilities[index],
            _ => 1.0,
        }
    }

    pub fn args(&self) -> &[Value] {
        match self {
            Self::Goto(_, args) => args,
            Self::Branch { condition: value, .. } | Self::Unwind(value) => std::slice::from_ref(value),
            Self::Switch(switch) => std::slice::from_ref(&switch.key),
            Self::Return(value) => value.as_slice(),
            Self::Unreachable => &[],
        }
    }

    pub fn args_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Goto(_, args) => args,
            Self::Branch { condition: value, .. } | Self::Unwind(value) => std::slice::from_mut(value),
            Self::Switch(switch) => std::slice::from_mut(&mut switch.key),
            Self::Return(value) => value.as_mut_slice(),
            Self::Unreachable => &mut [],
        }
    }
}

impl Switch {
    /// The index of the target that `key` selects.
    pub fn select(&self, key: i32) -> usize {
        self.cases.binary_search_by_key(&key, |&(key, _)| key).map_or(0, |case| self.cases[case].1)
    }
}

macro_rules! index_by {
    ($($key:ty => $table:ident: $item:ty),*) => {$(
        impl Index<$key> for Graph {
            type Output = $item;

            #[inline]
            fn index(&self, key: $key) -> &$item {
                &self.$table[key]
            }
        }

        impl IndexMut<$key> for Graph {
            #[inline]
            fn index_mut(&mut self, key: $key) -> &mut $item {
                &mut self.$table[key]
            }
        }
    )*};
}

index_by!(Value => nodes: Node, Block => blocks: BasicBlock, State => states: FrameState);
