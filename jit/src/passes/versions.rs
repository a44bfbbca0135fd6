//! Loop versioning: a branch before a loop chooses between it and a copy.
//!
//! Each value of the loop then has two definitions. Uses after it get parameters where the two meet, on demand, as in
//! Braun et al., "Simple and Efficient Construction of Static Single Assignment Form" (CC 2013).

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::copy::{Copier, jump_to};
use crate::analysis::{Cfg, Dominators, Loop};
use crate::ir::{Block, Exit, Graph, Substitution, Value};

/// The original runs if `condition` holds, which it does with that probability. Gives the header of the copy.
pub fn version_loop(graph: &mut Graph, cfg: &Cfg, region: &Loop, (condition, probability): (Value, f32)) -> Block {
    let (fork, mut blocks) = (cfg.preheader(region), cfg.blocks_of(region).to_vec());
    let mut twins = HashMap::default();
    // Each exit gets a block of its own, which is copied with the loop. What it leads to becomes a merge.
    for &from in cfg.blocks_of(region) {
        for (index, to) in graph[from].exit.successors().to_vec().into_iter().enumerate() {
            if cfg.contains(region, to) {
                continue;
            } else if matches!(graph[to].exit, Exit::Unreachable) {
                blocks.push(to);
            } else {
                let landing = jump_to(graph, to, &[]);
                graph[from].exit.successors_mut()[index] = landing;
                blocks.push(landing);
                twins.insert(to, to);
            }
        }
    }
    let mut copier = Copier::default();
    twins.extend(blocks.iter().map(|&block| (block, copier.twin(graph, block))));
    copier.blocks(graph, &blocks, &twins);

    let args = graph[fork].exit.args().to_vec();
    let targets = [region.header, twins[&region.header]].map(|header| jump_to(graph, header, &args));
    graph[fork].exit = Exit::Branch { condition, targets, probability };

    let cfg = &Cfg::new(graph);
    let mut joiner = Joiner {
        cfg,
        dominators: cfg.dominators(),
        fork,
        originals: blocks.iter().copied().collect(),
        copies: blocks.iter().map(|block| twins[block]).collect(),
        copier,
        params: HashMap::default(),
        unfilled: VecDeque::new(),
    };
    joiner.join(graph);
    twins[&region.header]
}

struct Joiner<'a> {
    cfg: &'a Cfg,
    dominators: Dominators,
    fork: Block,
    originals: HashSet<Block>,
    copies: HashSet<Block>,
    copier: Copier,
    /// What stands for a value of the loop at a merge.
    params: HashMap<(Block, Value), Value>,
    /// The parameters that are not yet passed anything, in the order in which they were added.
    unfilled: VecDeque<(Block, Value)>,
}

impl Joiner<'_> {
    fn join(&mut self, graph: &mut Graph) {
        for &block in &self.cfg.order()[self.cfg.position(self.fork) + 1..] {
            if !self.originals.contains(&block) && !self.copies.contains(&block) {
                self.rewrite_uses(graph, block);
            }
        }
        while let Some((merge, value)) = self.unfilled.pop_front() {
            for &from in self.cfg.predecessors(merge) {
                let arg = self.reaching(graph, from, value).unwrap_or(value);
                let Exit::Goto(_, args) = &mut graph[from].exit else { unreachable!("edges are split") };
                args.push(arg);
            }
        }
    }

    fn rewrite_uses(&mut self, graph: &mut Graph, block: Block) {
        let mut substitution = Substitution::default();
        let map = &mut |graph: &mut Graph, value| self.reaching(graph, block, value);
        for user in graph[block].body.clone() {
            for (index, arg) in graph[user].args.clone().into_iter().enumerate() {
                graph[user].args[index] = map(graph, arg).unwrap_or(arg);
            }
            graph[user].state = graph[user].state.map(|state| substitution.apply(graph, state, map));
        }
        for (index, arg) in graph[block].exit.args().to_vec().into_iter().enumerate() {
            graph[block].exit.args_mut()[index] = map(graph, arg).unwrap_or(arg);
        }
    }

    /// What stands for `value` in `block`. `None` if it is not of the loop.
    fn reaching(&mut self, graph: &mut Graph, mut block: Block, value: Value) -> Option<Value> {
        let copy = *self.copier.values.get(&value)?;
        loop {
            if self.originals.contains(&block) {
                return Some(value);
            } else if self.copies.contains(&block) {
                return Some(copy);
            }
            match self.dominators.parent(block) {
                Some(parent) if parent != self.fork => block = parent,
                _ => break,
            }
        }
        Some(*self.params.entry((block, value)).or_insert_with(|| {
            self.unfilled.push_back((block, value));
            graph.add_param(block, graph[value].stamp)
        }))
    }
}
