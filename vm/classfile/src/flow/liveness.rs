//! Which local variables may still be read.

use fixedbitset::FixedBitSet;

use super::{Blocks, Body, Worklist};
use crate::bytecode::Instruction;

/// The live locals at the start of each block. A `long` or a `double` is live in both of its slots.
///
/// What a handler reads is live throughout its range. `this` gets no special treatment: whoever needs it for unlocking
/// a synchronized method, or for registering a finalizer, must keep it.
#[derive(Clone, Debug)]
pub struct Liveness {
    live_in: Vec<FixedBitSet>,
}

impl Liveness {
    pub fn new(body: &Body<'_>, blocks: &Blocks) -> Self {
        let mut predecessors = vec![Vec::new(); blocks.len()];
        let mut summaries = Vec::with_capacity(blocks.len());
        for block in 0..blocks.len() {
            let handlers = blocks.exception_edges(block).iter().map(|edge| &edge.block);
            blocks.successors(block).iter().chain(handlers).for_each(|&next| predecessors[next].push(block));
            summaries.push(Accesses::of(blocks[block].instructions(body.code)));
        }

        // Liveness flows backwards, so the worklist counts blocks from the end.
        let flip = |block| blocks.len() - 1 - block;
        let mut liveness = Self { live_in: vec![FixedBitSet::default(); blocks.len()] };
        let mut pending = Worklist::default();
        for block in 0..blocks.len() {
            pending.push(block);
        }
        while let Some(block) = pending.pop().map(flip) {
            let live = liveness.before(&summaries[block], blocks, block);
            if !live.is_subset(&liveness.live_in[block]) {
                liveness.live_in[block] = live;
                for &predecessor in &predecessors[block] {
                    pending.push(flip(predecessor));
                }
            }
        }
        liveness
    }

    pub fn at_block(&self, block: usize) -> &FixedBitSet {
        &self.live_in[block]
    }

    /// The locals that are live before the instruction at `bci`.
    pub fn at(&self, body: &Body<'_>, blocks: &Blocks, bci: u32) -> FixedBitSet {
        let Some(block) = blocks.containing(bci) else { return FixedBitSet::default() };
        let rest = blocks[block].instructions(body.code).skip_while(|&(at, _)| at < bci);
        self.before(&Accesses::of(rest), blocks, block)
    }

    /// What is live before a run of instructions that ends `block`.
    fn before(&self, run: &Accesses, blocks: &Blocks, block: usize) -> FixedBitSet {
        let mut live = FixedBitSet::default();
        for &successor in blocks.successors(block) {
            live.union_with(&self.live_in[successor]);
        }
        live.difference_with(&run.written);
        live.union_with(&run.read_first);
        for edge in blocks.exception_edges(block) {
            live.union_with(&self.live_in[edge.block]);
        }
        live
    }
}

/// How a run of instructions uses the locals.
#[derive(Default)]
struct Accesses {
    /// Read before the run writes them.
    read_first: FixedBitSet,
    written: FixedBitSet,
}

impl Accesses {
    fn of<'a>(run: impl Iterator<Item = (u32, Instruction<'a>)>) -> Self {
        let mut accesses = Self::default();
        for (_, instruction) in run {
            let (index, slots, is_write) = match instruction {
                Instruction::Load(kind, index) => (index, kind.slots(), false),
                Instruction::Iinc(index, _) => (index, 1, false),
                Instruction::Store(kind, index) => (index, kind.slots(), true),
                _ => continue,
            };
            for local in usize::from(index)..usize::from(index) + slots {
                if is_write {
                    accesses.written.grow_and_insert(local);
                } else if !accesses.written.contains(local) {
                    accesses.read_first.grow_and_insert(local);
                }
            }
        }
        accesses
    }
}
