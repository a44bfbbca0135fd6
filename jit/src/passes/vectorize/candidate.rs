//! The shape of a loop that may be vectorised, its accesses, and the dependences between them.

use bromo_layout::BasicType;
use bromo_layout::object::size_shift;

use super::linear::Linear;
use crate::analysis::{Cfg, CountedLoop, Dominators, Loop, progression};
use crate::ir::{Block, Exit, Graph, Op, Place, Value};

const MAX_BLOCKS: usize = 16;
const MAX_SIZE: usize = 96;
const MAX_STREAMS: usize = 12;

pub struct Candidate<'c> {
    pub cfg: &'c Cfg,
    pub header: Block,
    /// In order, from the header to the only latch.
    pub blocks: &'c [Block],
    /// Those that every iteration runs.
    pub unconditional: Vec<Block>,
    pub counted: CountedLoop,
    /// The header's parameters that have a stride. The others must be reductions.
    pub inductions: Vec<(Value, i64)>,
    /// In the order of the body.
    pub streams: Vec<Stream>,
    pub is_descending: bool,
}

/// A load or store that goes through neighbouring elements.
pub struct Stream {
    pub access: Value,
    pub ty: BasicType,
    pub object: Value,
    /// Whether `position` is an offset in bytes, and not an index.
    pub is_raw: bool,
    pub position: Linear,
    pub is_store: bool,
}

/// What holds between two accesses of the body.
pub enum Dependence {
    None,
    /// The later access reaches what the earlier one does so many bytes further on.
    Distance(i64),
    /// Only the addresses can tell.
    Unknown,
}

/// A quick test, which few loops pass.
pub fn is_simple(graph: &Graph, cfg: &Cfg, region: &Loop) -> bool {
    let blocks = cfg.blocks_of(region);
    let is_plain = |&value: &Value| match graph[value].op {
        Op::Load(access) | Op::Store(access) => {
            matches!(access.place, Place::Element | Place::Raw(_))
                && access.is_plain()
                && access.ty != BasicType::Reference
        }
        Op::Poll => graph[value].block == Some(region.header),
        op => op.is_pure() || op == Op::KeepReachable,
    };
    let stays = |&block: &Block| match graph[block].exit {
        Exit::Branch { targets, .. } => block == region.header || targets.iter().all(|&to| cfg.contains(region, to)),
        Exit::Goto(..) => true,
        _ => false,
    };
    let instructions = || blocks.iter().flat_map(|&block| &graph[block].body);
    region.is_innermost
        && blocks.len() <= MAX_BLOCKS
        && instructions().all(is_plain)
        && instructions().count() <= MAX_SIZE
        && blocks.iter().all(stays)
        && cfg.latches(region.header).count() == 1
}

impl<'c> Candidate<'c> {
    pub fn new(graph: &Graph, cfg: &'c Cfg, dominators: &Dominators, region: &Loop) -> Option<Self> {
        let (header, blocks) = (region.header, cfg.blocks_of(region));
        let (counted, latch) = (CountedLoop::find(graph, cfg, dominators, region)?, cfg.latches(header).next()?);
        let induction = |&param: &Value| progression(graph, cfg, region, param).map(|(_, stride)| (param, stride));
        let mut candidate = Self {
            cfg,
            header,
            blocks,
            unconditional: blocks.iter().copied().filter(|&block| dominators.dominates(block, latch)).collect(),
            counted,
            inductions: graph[header].params.iter().filter_map(induction).collect(),
            streams: Vec::new(),
            is_descending: false,
        };
        let only_tests =
            graph[header].body.iter().all(|&value| graph[value].op.is_pure() || graph[value].op == Op::Poll);
        let exits = graph[header].exit.successors().iter().any(|&next| !cfg.contains(region, next));
        let is_counted = cfg.predecessors(counted.body) == [header] && counted.stride.unsigned_abs().is_power_of_two();
        if !(only_tests && exits && is_counted && candidate.is_invariant(graph, counted.limit)) {
            return None;
        }
        for value in candidate.instructions(graph) {
            match graph[value].op {
                Op::Load(_) | Op::Store(_) => candidate.add_stream(graph, value)?,
                Op::KeepReachable if !candidate.is_invariant(graph, graph[value].args[0]) => return None,
                _ => {}
            }
        }
        Some(candidate)
    }

    pub fn instructions(&self, graph: &Graph) -> Vec<Value> {
        self.blocks.iter().flat_map(|&block| graph[block].body.iter().copied()).collect()
    }

    fn add_stream(&mut self, graph: &Graph, value: Value) -> Option<()> {
        let node = &graph[value];
        let (Op::Load(access) | Op::Store(access)) = node.op else { return None };
        let (is_raw, position) = (access.place != Place::Element, Linear::of(graph, self, node.args[1])?);
        let (step, size) = if is_raw { (position.step, 1 << size_shift(access.ty)) } else { (position.step, 1) };
        if self.streams.is_empty() {
            self.is_descending = step < 0;
        }
        let (object, is_store) = (node.args[0], matches!(node.op, Op::Store(_)));
        self.streams.push(Stream { access: value, ty: access.ty, object, is_raw, position, is_store });
        (step == size * self.direction() && self.is_invariant(graph, object) && self.streams.len() <= MAX_STREAMS)
            .then_some(())
    }

    /// What an iteration adds to the index of each stream.
    pub fn direction(&self) -> i64 {
        if self.is_descending { -1 } else { 1 }
    }

    pub fn is_invariant(&self, graph: &Graph, value: Value) -> bool {
        graph[value].block.is_none_or(|block| !self.blocks.contains(&block))
    }

    pub fn is_unconditional(&self, graph: &Graph, value: Value) -> bool {
        graph[value].block.is_some_and(|block| self.unconditional.contains(&block))
    }

    pub fn stride_of(&self, param: Value) -> Option<i64> {
        self.inductions.iter().find(|&&(other, _)| other == param).map(|&(_, stride)| stride)
    }

    /// The pairs of streams by their indices, the earlier one first.
    pub fn dependences(&self) -> impl Iterator<Item = ([usize; 2], Dependence)> {
        let pairs = (0..self.streams.len()).flat_map(|later| (0..later).map(move |earlier| [earlier, later]));
        pairs.map(|pair| (pair, self.dependence(pair.map(|index| &self.streams[index]))))
    }

    fn dependence(&self, [earlier, later]: [&Stream; 2]) -> Dependence {
        let (shift, are_elements) = (size_shift(earlier.ty), !earlier.is_raw && !later.is_raw);
        let is_same_size = shift == size_shift(later.ty);
        // The same bytecodes serve arrays of bytes and of booleans.
        let are_unlike = are_elements && earlier.ty != later.ty && !(is_same_size && shift == 0);
        if are_unlike || !(earlier.is_store || later.is_store) {
            return Dependence::None;
        }
        let is_comparable = earlier.object == later.object && earlier.is_raw == later.is_raw && is_same_size;
        match later.position.minus(&earlier.position).map(|distance| distance.wrapping_mul(self.direction())) {
            // At one index, two arrays are the same or have nothing in common.
            Some(distance) if are_elements && distance as i32 <= 0 => Dependence::None,
            Some(distance) if are_elements && is_comparable => {
                Dependence::Distance(i64::from(distance as i32) << shift)
            }
            Some(distance) if is_comparable => Dependence::Distance(distance),
            _ => Dependence::Unknown,
        }
    }
}

impl Stream {
    pub fn reaches_same(&self, other: &Self) -> bool {
        (self.object, self.ty, self.is_raw) == (other.object, other.ty, other.is_raw) && self.position == other.position
    }
}
