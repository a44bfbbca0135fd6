//! The control-flow graph.

use std::ops::{Deref, Range};

use fixedbitset::FixedBitSet;

use crate::Handler;
use crate::bytecode::{self, Instruction, Instructions};

/// Instructions that are entered only at the first, and that all have the same exception handlers.
#[derive(Clone, Debug)]
pub struct Block {
    pub start: u32,
    /// The bci of the last instruction.
    pub last: u32,
    /// Exclusive.
    pub end: u32,
    /// Whether a branch at or after `start` leads here.
    pub is_loop_header: bool,
    /// Whether an exception handler starts here.
    pub is_handler: bool,
    successors: Range<usize>,
    exception_edges: Range<usize>,
}

impl Block {
    pub fn instructions<'a>(&self, code: &'a [u8]) -> Instructions<'a> {
        Instructions::starting_at(code.get(..self.end as usize).unwrap_or_default(), self.start)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExceptionEdge {
    /// The block where the handler starts.
    pub block: usize,
    /// 0 catches everything.
    pub catch_type: u16,
}

/// The blocks of a method in order of bci, reachable or not. A block is known by its index, and block 0 is the entry.
#[derive(Clone, Debug)]
pub struct Blocks {
    blocks: Vec<Block>,
    successors: Vec<usize>,
    exception_edges: Vec<ExceptionEdge>,
}

impl Deref for Blocks {
    type Target = [Block];

    fn deref(&self) -> &[Block] {
        &self.blocks
    }
}

impl Blocks {
    pub fn new(code: &[u8], handlers: &[Handler]) -> Self {
        let mut blocks = Self { blocks: split(code, handlers), successors: Vec::new(), exception_edges: Vec::new() };
        blocks.link_branches(code);
        blocks.link_handlers(handlers);
        blocks
    }

    /// The block that holds `bci`.
    pub fn containing(&self, bci: u32) -> Option<usize> {
        let index = self.blocks.partition_point(|block| block.end <= bci);
        (index < self.blocks.len()).then_some(index)
    }

    /// Where control can go from the end of `block` without an exception. Each is listed once, in order of bci.
    pub fn successors(&self, block: usize) -> &[usize] {
        &self.successors[self.blocks[block].successors.clone()]
    }

    /// The handlers that cover `block`, in order of priority.
    pub fn exception_edges(&self, block: usize) -> &[ExceptionEdge] {
        &self.exception_edges[self.blocks[block].exception_edges.clone()]
    }

    fn link_branches(&mut self, code: &[u8]) {
        let mut targets = Vec::new();
        for index in 0..self.blocks.len() {
            let Some((last, end)) = bytecode::decode(code, self.blocks[index].last) else { continue };
            last.for_each_target(|target| targets.extend(self.containing(target)));
            if last.falls_through() && (end as usize) < code.len() && index + 1 < self.blocks.len() {
                targets.push(index + 1);
            }
            targets.sort_unstable();
            targets.dedup();
            for &target in targets.iter().take_while(|&&target| target <= index) {
                self.blocks[target].is_loop_header = true;
            }
            self.blocks[index].successors = self.successors.len()..self.successors.len() + targets.len();
            self.successors.append(&mut targets);
        }
    }

    fn link_handlers(&mut self, handlers: &[Handler]) {
        let mut edges = Vec::new();
        for handler in handlers {
            let (Some(first), Some(block)) = (self.containing(handler.start), self.containing(handler.handler)) else {
                continue;
            };
            self.blocks[block].is_handler = true;
            let covered = (first..self.blocks.len()).take_while(|&from| self.blocks[from].start < handler.end);
            edges.extend(covered.map(|from| (from, ExceptionEdge { block, catch_type: handler.catch_type })));
        }
        // The sort is stable, which keeps the priorities.
        edges.sort_by_key(|&(from, _)| from);
        for group in edges.chunk_by(|a, b| a.0 == b.0) {
            let start = self.exception_edges.len();
            self.exception_edges.extend(group.iter().map(|&(_, edge)| edge));
            self.blocks[group[0].0].exception_edges = start..self.exception_edges.len();
        }
    }
}

/// The blocks, without their edges.
fn split(code: &[u8], handlers: &[Handler]) -> Vec<Block> {
    let mut leaders = FixedBitSet::with_capacity(code.len() + 1);
    let mut lead = |bci: u32| leaders.insert(code.len().min(bci as usize));
    handlers.iter().flat_map(|handler| [handler.start, handler.end, handler.handler]).for_each(&mut lead);
    let mut instructions = bytecode::instructions(code);
    while let Some((_, instruction)) = instructions.next() {
        if ends_block(&instruction) {
            instruction.for_each_target(&mut lead);
            lead(instructions.next_bci());
        }
    }

    let mut blocks: Vec<Block> = Vec::new();
    let mut bci = 0;
    while let Some(length) = bytecode::length(code, bci) {
        let end = bci + length;
        match blocks.last_mut() {
            Some(block) if !leaders.contains(bci as usize) => (block.last, block.end) = (bci, end),
            _ => blocks.push(Block {
                start: bci,
                last: bci,
                end,
                is_loop_header: false,
                is_handler: false,
                successors: 0..0,
                exception_edges: 0..0,
            }),
        }
        bci = end;
    }
    blocks
}

fn ends_block(instruction: &Instruction<'_>) -> bool {
    !instruction.falls_through() || instruction.target().is_some()
}
