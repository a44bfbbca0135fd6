//! The order in which a method's blocks are built, and what its loops assign.
//!
//! Entering at an inner loop would make the loops around it irreducible. So the blocks of that nest come in *versions*:
//! control starts in the highest, and moves to version `n` when it first reaches the header of the `n`th loop from the
//! outside. Each version then has well-nested loops of its own.

use bromo_classfile::BitSet;
use bromo_classfile::bytecode::{self, Instruction};
use bromo_classfile::flow::{Blocks, Liveness, Monitors};
use bromo_layout::{Bci, BodyId};
use smallvec::SmallVec;

pub struct Plan {
    pub body: BodyId,
    pub blocks: Blocks,
    liveness: Liveness,
    /// In reverse postorder.
    pub steps: Vec<Step>,
    /// By version, then by block.
    positions: Vec<usize>,
    /// The loops around the entry, outermost first.
    nest: Vec<NestedLoop>,
}

pub struct Step {
    pub block: usize,
    version: usize,
    pub loop_depth: u32,
    /// For a loop header, the locals that the loop assigns.
    pub assigned: Option<BitSet>,
}

struct NestedLoop {
    header: usize,
    blocks: BitSet,
}

/// A header and the members of its loop, by position.
type NaturalLoop = (usize, BitSet);

impl Plan {
    /// `None` if the method's locking is not structured.
    pub fn new(body: BodyId, osr: Option<Bci>) -> Option<Self> {
        let code = body.flow_body();
        let blocks = Blocks::new(code.code, code.handlers);
        let locks = |(_, instruction)| matches!(instruction, Instruction::MonitorEnter | Instruction::MonitorExit);
        if blocks.is_empty()
            || (bytecode::instructions(code.code).any(locks) && Monitors::balanced(&code, &blocks).is_none())
        {
            return None;
        }
        let liveness = Liveness::new(&code, &blocks);
        let mut plan = Self { body, blocks, liveness, steps: Vec::new(), positions: Vec::new(), nest: Vec::new() };
        let mut loops = plan.order_from(0, 0);
        if let Some(entry) = osr.and_then(|bci| plan.blocks.containing(bci)) {
            plan.nest = plan.loops_around(entry, &loops);
            loops = plan.order_from(entry, plan.version_at(entry, plan.nest.len() + 1));
        }
        loops.iter().for_each(|(header, members)| plan.mark_loop(*header, members));
        Some(plan)
    }

    pub fn starts_at(&self, bci: Bci) -> bool {
        self.blocks[self.steps[0].block].start == bci
    }

    /// The position of the step that the one at `from` reaches by going to `bci`.
    pub fn successor(&self, from: usize, bci: Bci) -> Option<usize> {
        let block = self.blocks.containing(bci)?;
        Some(self.positions[self.index(block, self.version_at(block, self.steps[from].version))])
    }

    pub fn live_at_step(&self, position: usize) -> &BitSet {
        self.liveness.at_block(self.steps[position].block)
    }

    pub fn live_locals(&self, bci: Bci) -> BitSet {
        self.liveness.at(&self.body.flow_body(), &self.blocks, bci)
    }

    fn index(&self, block: usize, version: usize) -> usize {
        version * self.blocks.len() + block
    }

    fn version_at(&self, block: usize, current: usize) -> usize {
        if !self.nest.first().is_some_and(|outermost| outermost.blocks.contains(block)) {
            return 0;
        }
        self.nest.iter().position(|nested| nested.header == block).map_or(current, |depth| current.min(depth + 1))
    }

    fn successors(&self, block: usize, version: usize) -> impl Iterator<Item = (usize, usize)> {
        let handlers = self.blocks.exception_edges(block).iter().map(|edge| edge.block);
        let all = self.blocks.successors(block).iter().copied().chain(handlers);
        all.rev().map(move |next| (next, self.version_at(next, version)))
    }

    fn order_from(&mut self, entry: usize, version: usize) -> Vec<NaturalLoop> {
        let mut is_visited = vec![false; self.index(0, version + 1)];
        let mut steps = Vec::with_capacity(self.blocks.len());
        is_visited[self.index(entry, version)] = true;
        let mut stack = vec![(entry, version, self.successors(entry, version))];
        while let Some((block, version, successors)) = stack.last_mut() {
            match successors
                .find(|&(next, version)| !std::mem::replace(&mut is_visited[self.index(next, version)], true))
            {
                Some((next, version)) => stack.push((next, version, self.successors(next, version))),
                None => {
                    steps.push(Step { block: *block, version: *version, loop_depth: 0, assigned: None });
                    stack.pop();
                }
            }
        }
        drop(stack);
        steps.reverse();

        self.positions = vec![usize::MAX; is_visited.len()];
        for (position, step) in steps.iter().enumerate() {
            let index = self.index(step.block, step.version);
            self.positions[index] = position;
        }
        self.steps = steps;
        self.natural_loops()
    }

    fn natural_loops(&self) -> Vec<NaturalLoop> {
        let edges = || {
            self.steps.iter().enumerate().flat_map(|(from, step)| {
                let successors = self.successors(step.block, step.version);
                successors.map(move |(block, version)| (from, self.positions[self.index(block, version)]))
            })
        };
        if edges().all(|(from, to)| from < to) {
            return Vec::new();
        }
        let mut predecessors = vec![SmallVec::<[usize; 2]>::new(); self.steps.len()];
        edges().for_each(|(from, to)| predecessors[to].push(from));

        let natural_loop = |header: usize| {
            let mut pending: Vec<_> = predecessors[header].iter().copied().filter(|&from| from >= header).collect();
            pending.first()?;
            let mut members = BitSet::default();
            members.insert(header);
            while let Some(member) = pending.pop() {
                if !members.contains(member) {
                    members.insert(member);
                    pending.extend(&predecessors[member]);
                }
            }
            Some((header, members))
        };
        (0..self.steps.len()).filter_map(natural_loop).collect()
    }

    fn loops_around(&self, block: usize, loops: &[NaturalLoop]) -> Vec<NestedLoop> {
        let nested = |(header, members): &NaturalLoop| {
            let mut blocks = BitSet::default();
            members.iter().for_each(|member| blocks.insert(self.steps[member].block));
            NestedLoop { header: self.steps[*header].block, blocks }
        };
        loops.iter().map(nested).filter(|nested| nested.blocks.contains(block)).collect()
    }

    fn mark_loop(&mut self, header: usize, members: &BitSet) {
        let mut assigned = BitSet::default();
        for member in members.iter() {
            self.steps[member].loop_depth += 1;
            for (_, instruction) in self.blocks[self.steps[member].block].instructions(&self.body.code) {
                if let Instruction::Store(_, local) | Instruction::Iinc(local, _) = instruction {
                    assigned.insert(local.into());
                }
            }
        }
        self.steps[header].assigned = Some(assigned);
    }
}
