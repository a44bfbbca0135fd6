//! The blocks that a dataflow has yet to visit.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;

/// A set that gives its lowest member first. Compilers lay code out in about the order that it runs, so a forward
/// dataflow then visits most blocks after their predecessors.
#[derive(Default)]
pub(crate) struct Worklist {
    queue: BinaryHeap<Reverse<usize>>,
    queued: FixedBitSet,
}

impl Worklist {
    pub fn push(&mut self, block: usize) {
        if !self.queued.contains(block) {
            self.queued.grow_and_insert(block);
            self.queue.push(Reverse(block));
        }
    }

    pub fn pop(&mut self) -> Option<usize> {
        let Reverse(block) = self.queue.pop()?;
        self.queued.remove(block);
        Some(block)
    }
}
