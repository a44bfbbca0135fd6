//! The order of blocks, their predecessors, their loops, and how often they run. Graphs are always reducible.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::Dominators;
use crate::ir::{Block, Graph};

/// Executions of each block for each entry to the method.
pub type Frequencies = SecondaryMap<Block, f32>;

/// No loop is taken to run longer than this, so that frequencies stay finite.
const MAX_TRIPS: f32 = 10_000.0;

pub struct Cfg {
    order: Vec<Block>,
    positions: SecondaryMap<Block, u32>,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    loops: Vec<Loop>,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub header: Block,
    /// Where its blocks are in the order, the header first.
    pub span: Range<usize>,
    pub is_innermost: bool,
}

impl Cfg {
    pub fn new(graph: &Graph) -> Self {
        let mut cfg = Self {
            order: reverse_postorder(graph),
            positions: SecondaryMap::with_capacity(graph.blocks.len()),
            predecessors: SecondaryMap::with_capacity(graph.blocks.len()),
            loops: Vec::new(),
        };
        cfg.number();
        for &block in &cfg.order {
            for &next in graph[block].exit.successors() {
                cfg.predecessors[next].push(block);
            }
        }
        if cfg.order.iter().any(|&block| cfg.is_loop_header(block)) {
            cfg.gather_loops();
        }
        cfg
    }

    /// The reachable blocks. Only back edges lead backwards, each loop is contiguous, and likely successors come first.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    pub fn position(&self, block: Block) -> usize {
        self.positions[block] as usize
    }

    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    pub fn forward_predecessors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.predecessors[block].iter().copied().filter(move |&from| self.positions[from] < self.positions[block])
    }

    /// The blocks that jump back to `header`.
    pub fn latches(&self, header: Block) -> impl Iterator<Item = Block> + Clone {
        self.predecessors[header].iter().copied().filter(move |&from| self.positions[from] >= self.positions[header])
    }

    pub fn is_loop_header(&self, block: Block) -> bool {
        self.latches(block).next().is_some()
    }

    /// Inner loops come before those around them.
    pub fn loops(&self) -> &[Loop] {
        &self.loops
    }

    pub fn blocks_of(&self, region: &Loop) -> &[Block] {
        &self.order[region.span.clone()]
    }

    pub fn contains(&self, region: &Loop, block: Block) -> bool {
        region.span.contains(&self.position(block))
    }

    /// The only block from which the loop is entered.
    pub fn preheader(&self, region: &Loop) -> Block {
        self.forward_predecessors(region.header).next().expect("the entry is no loop header")
    }

    pub fn dominators(&self) -> Dominators {
        let mut dominators = Dominators::default();
        for &block in &self.order {
            dominators.add(block, self.forward_predecessors(block));
        }
        dominators
    }

    pub fn frequencies(&self, graph: &Graph) -> Frequencies {
        let mut frequencies = Frequencies::with_capacity(graph.blocks.len());
        let mut trips = SecondaryMap::with_default(1.0f32);
        // From one entry to a loop, the flow that comes back tells how often it goes round.
        for region in &self.loops {
            self.spread(graph, self.blocks_of(region), &trips, &mut frequencies);
            let returning: f32 = self.latches(region.header).map(|latch| frequencies[latch]).sum();
            trips[region.header] = 1.0 / (1.0 - returning).max(1.0 / MAX_TRIPS);
        }
        self.spread(graph, &self.order, &trips, &mut frequencies);
        frequencies
    }

    fn spread(&self, graph: &Graph, blocks: &[Block], trips: &Frequencies, frequencies: &mut Frequencies) {
        for &block in blocks {
            frequencies[block] = 0.0;
        }
        frequencies[blocks[0]] = 1.0;
        for &block in blocks {
            frequencies[block] = (frequencies[block] * trips[block]).min(f32::MAX.sqrt());
            let exit = &graph[block].exit;
            for (index, &next) in exit.successors().iter().enumerate() {
                if self.positions[next] > self.positions[block] {
                    frequencies[next] += frequencies[block] * exit.probability(index);
                }
            }
        }
    }

    fn number(&mut self) {
        for (position, &block) in (0..).zip(&self.order) {
            self.positions[block] = position;
        }
    }

    /// Finds the natural loops, and reorders the blocks to make each contiguous.
    fn gather_loops(&mut self) {
        // For each block, the header of the innermost loop around it. A header's own loop does not count.
        let mut owners: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
        let mut pending = Vec::new();
        for &header in self.order.iter().rev() {
            pending.extend(self.latches(header));
            while let Some(mut block) = pending.pop() {
                while let Some(owner) = owners[block] {
                    block = owner;
                }
                if block != header {
                    owners[block] = Some(header);
                    pending.extend(self.forward_predecessors(block));
                }
            }
        }

        let mut members: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
        let mut outermost = Vec::new();
        for block in std::mem::take(&mut self.order) {
            owners[block].map_or(&mut outermost, |owner| &mut members[owner]).push(block);
        }
        self.place(&outermost, &members);
        self.number();
    }

    fn place(&mut self, blocks: &[Block], members: &SecondaryMap<Block, Vec<Block>>) {
        for &block in blocks {
            let (start, earlier_loops) = (self.order.len(), self.loops.len());
            self.order.push(block);
            if self.is_loop_header(block) {
                self.place(&members[block], members);
                let is_innermost = self.loops.len() == earlier_loops;
                self.loops.push(Loop { header: block, span: start..self.order.len(), is_innermost });
            }
        }
    }
}

fn reverse_postorder(graph: &Graph) -> Vec<Block> {
    let mut order = Vec::with_capacity(graph.blocks.len());
    let mut is_visited = SecondaryMap::<Block, bool>::with_capacity(graph.blocks.len());
    let mut stack = vec![(Graph::ENTRY, 0)];
    while let Some((block, done)) = stack.last_mut() {
        let exit = &graph[*block].exit;
        let successors = exit.successors();
        if *done == successors.len() {
            order.push(*block);
            stack.pop();
            continue;
        }
        // The successor that is visited last comes next in the order.
        let prefers_first = successors.len() != 2 || exit.probability(0) > 0.5;
        let next = successors[if prefers_first { successors.len() - 1 - *done } else { *done }];
        *done += 1;
        if !std::mem::replace(&mut is_visited[next], true) {
            stack.push((next, 0));
        }
    }
    order.reverse();
    order
}
