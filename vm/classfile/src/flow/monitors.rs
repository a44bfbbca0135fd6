//! Whether `monitorenter` and `monitorexit` nest.

use super::{Blocks, Body, can_throw};
use crate::bytecode::Instruction;

/// How many monitors a method with balanced locking holds, not counting that of a synchronized method.
///
/// Only the depth is followed. That an exit names the object which was entered last is for the caller to check.
#[derive(Clone, Debug)]
pub struct Monitors {
    depths: Vec<Option<u32>>,
    max_depth: u32,
}

impl Monitors {
    /// `None` unless all paths to an instruction agree on the depth, no exit lacks an entry, and no return or exception
    /// can leave the method with a monitor held.
    pub fn balanced(body: &Body<'_>, blocks: &Blocks) -> Option<Self> {
        let mut monitors = Self { depths: vec![None; blocks.len()], max_depth: 0 };
        let mut pending = vec![(0, 0)];
        while let Some((block, mut depth)) = pending.pop() {
            match monitors.depths.get_mut(block)?.replace(depth) {
                Some(known) if known == depth => continue,
                Some(_) => return None,
                None => {}
            }

            // A handler that catches everything hides the outer ones, which expect the monitor to be released.
            let edges = blocks.exception_edges(block);
            let catch_all = edges.iter().position(|edge| edge.catch_type == 0);
            let edges = &edges[..catch_all.map_or(edges.len(), |position| position + 1)];
            let mut thrown_at = None;
            for (_, instruction) in blocks[block].instructions(body.code) {
                if can_throw(&instruction) && thrown_at.replace(depth) != Some(depth) {
                    if depth > 0 && catch_all.is_none() {
                        return None;
                    }
                    pending.extend(edges.iter().map(|edge| (edge.block, depth)));
                }
                match instruction {
                    Instruction::MonitorEnter => depth += 1,
                    Instruction::MonitorExit => depth = depth.checked_sub(1)?,
                    Instruction::Return(_) if depth > 0 => return None,
                    _ => {}
                }
                monitors.max_depth = monitors.max_depth.max(depth);
            }
            pending.extend(blocks.successors(block).iter().map(|&successor| (successor, depth)));
        }
        Some(monitors)
    }

    /// The depth at the start of `block`. `None` if it is unreachable, as is a handler for code that cannot throw.
    pub fn at_block(&self, block: usize) -> Option<u32> {
        self.depths[block]
    }

    pub fn max_depth(&self) -> u32 {
        self.max_depth
    }
}
