//! Splitting and merging control flow.

use super::states::Checkpoint;
use super::{Builder, Flow, Frame, Stop, until_ended};
use crate::ir::{Block, Exit, Stamp, Value};
use crate::reduce::{Condition, Memory};

/// The probability of a path that is there only for correctness.
pub const RARE: f32 = 1e-4;

/// A block that has no exit yet, and what is known at its end.
pub struct Path {
    pub block: Block,
    memory: Memory,
    pub checkpoint: Option<Checkpoint>,
}

/// A path that waits to be merged with others.
pub struct Edge {
    pub path: Path,
    pub frame: Frame,
}

/// The ways in which an operation completes normally. Each frame holds only the result.
pub type Outcomes = Vec<Edge>;

impl Builder<'_> {
    pub(super) fn suspend(&mut self) -> Path {
        Path { block: self.ir.block(), memory: std::mem::take(&mut self.ir.memory), checkpoint: self.checkpoint }
    }

    pub(super) fn resume(&mut self, path: Path) {
        self.ir.enter(path.block);
        (self.ir.memory, self.checkpoint) = (path.memory, path.checkpoint);
    }

    pub(super) fn set_exit(&mut self, exit: Exit) {
        let block = self.ir.block();
        self.ir.graph[block].exit = exit;
    }

    /// A new block for the exit of the current one to name.
    pub(super) fn new_successor(&mut self) -> Path {
        let block = self.ir.graph.new_block();
        self.ir.dominators.add(block, [self.ir.block()]);
        Path { block, memory: self.ir.memory.clone(), checkpoint: self.checkpoint }
    }

    /// Ends the current path in a branch. Gives the paths where the condition is true and false, if it can be.
    pub(super) fn split(&mut self, condition: Condition, probability: f32) -> [Option<Path>; 2] {
        match self.ir.truth(condition) {
            Some(true) => return [Some(self.suspend()), None],
            Some(false) => return [None, Some(self.suspend())],
            None => {}
        }
        let [yes, no] = [(); 2].map(|()| self.new_successor());
        let (targets, probability) = match condition.holds {
            true => ([yes.block, no.block], probability),
            false => ([no.block, yes.block], 1.0 - probability),
        };
        self.set_exit(Exit::Branch { condition: condition.value, targets, probability });
        for (path, condition) in [(&yes, condition), (&no, !condition)] {
            self.ir.enter(path.block);
            self.ir.assume(condition);
        }
        [Some(yes), Some(no)]
    }

    /// Builds `aside` where the condition is true, and goes on where it is false.
    pub(super) fn fork(
        &mut self,
        condition: Condition,
        probability: f32,
        aside: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let [yes, no] = self.split(condition, probability);
        if let Some(yes) = yes {
            self.resume(yes);
            until_ended(aside(self))?;
        }
        self.resume(no.ok_or(Stop::Ended)?);
        Ok(())
    }

    /// Builds both sides of a condition.
    pub(super) fn either(
        &mut self,
        (condition, probability): (Condition, f32),
        yes: impl FnOnce(&mut Self) -> Flow<Outcomes>,
        no: impl FnOnce(&mut Self) -> Flow<Outcomes>,
    ) -> Flow<Outcomes> {
        let mut outcomes = Outcomes::new();
        let rest = self.fork(condition, probability, |builder| yes(builder).map(|edges| outcomes = edges));
        let others = until_ended(rest.and_then(|()| no(self)))?;
        outcomes.extend(others.into_iter().flatten());
        Ok(outcomes)
    }

    /// Ends the current path as the only outcome.
    pub(super) fn complete(&mut self, result: impl Into<Option<Value>>) -> Flow<Outcomes> {
        let result = result.into().filter(|&value| self.ir.graph[value].stamp != Stamp::Void);
        Ok(vec![Edge { path: self.suspend(), frame: Frame::of_result(result) }])
    }

    /// Goes on where the edges meet. Slots that differ become parameters, or die if they differ in kind.
    pub(super) fn merge(&mut self, mut edges: Vec<Edge>) -> Flow<Frame> {
        if edges.len() <= 1 {
            let edge = edges.pop().ok_or(Stop::Ended)?;
            self.resume(edge.path);
            return Ok(edge.frame);
        }
        let block = self.ir.graph.new_block();
        self.ir.dominators.add(block, edges.iter().map(|edge| edge.path.block));
        let frame = self.merge_frames(block, &edges);

        let mut paths = edges.into_iter().map(|edge| edge.path);
        let mut merged = Path { block, ..paths.next().ok_or(Stop::Ended)? };
        for path in paths {
            merged.memory.intersect(&path.memory);
            merged.checkpoint = merged.checkpoint.filter(|_| merged.checkpoint == path.checkpoint);
        }
        self.resume(merged);
        Ok(frame)
    }

    fn merge_frames(&mut self, block: Block, edges: &[Edge]) -> Frame {
        let mut frame = edges[0].frame.clone();
        for (index, lock) in frame.locks.iter_mut().enumerate() {
            *lock = lock.filter(|_| edges.iter().all(|edge| edge.frame.locks.get(index) == Some(lock)));
        }

        let mut differing = Vec::new();
        for (index, slot) in frame.slots.iter_mut().enumerate() {
            let Some(first) = *slot else { continue };
            let mut others = edges[1..].iter().map(|edge| edge.frame.slots.get(index).copied().flatten());
            let has_same_kind = |other| self.ir.graph.kind(other) == self.ir.graph.kind(first);
            if !others.clone().all(|other| other.is_some_and(has_same_kind)) {
                *slot = None;
            } else if others.any(|other| other != Some(first)) {
                differing.push((index, None::<Stamp>));
            }
        }

        for edge in edges {
            self.ir.enter(edge.path.block);
            let args = differing.iter_mut().filter_map(|(index, stamp)| {
                let arg = edge.frame.slots[*index]?;
                *stamp = Some(stamp.map_or(self.ir.stamp(arg), |known| known.union(self.ir.stamp(arg))));
                Some(arg)
            });
            let exit = Exit::Goto(block, args.collect());
            self.set_exit(exit);
        }
        for (index, stamp) in differing {
            frame.slots[index] = stamp.map(|stamp| self.ir.graph.add_param(block, stamp));
        }
        frame
    }
}
