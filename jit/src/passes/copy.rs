//! Copying instructions and blocks.

use foldhash::HashMap;

use crate::ir::{Block, Exit, Graph, Op, Substitution, Value};

/// A new block that only jumps.
pub fn jump_to(graph: &mut Graph, target: Block, args: &[Value]) -> Block {
    let block = graph.new_block();
    graph[block].exit = Exit::Goto(target, args.into());
    block
}

/// Remembers the copy of each value, which later copies use in its place.
#[derive(Default)]
pub struct Copier {
    pub values: HashMap<Value, Value>,
    substitution: Substitution,
}

impl Copier {
    pub fn copy_of(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    /// An empty block, whose parameters stand for those of `block` from now on.
    pub fn twin(&mut self, graph: &mut Graph, block: Block) -> Block {
        let twin = graph.new_block();
        for param in graph[block].params.clone() {
            self.values.insert(param, graph.add_param(twin, graph[param].stamp));
        }
        twin
    }

    pub fn instructions(&mut self, graph: &mut Graph, from: Block, to: Block, is_wanted: impl Fn(Op) -> bool) {
        for original in graph[from].body.clone() {
            let mut node = graph[original].clone();
            if is_wanted(node.op) {
                for arg in &mut node.args {
                    *arg = self.copy_of(*arg);
                }
                let map = &mut |_: &mut Graph, value| self.values.get(&value).copied();
                node.state = node.state.map(|state| self.substitution.apply(graph, state, map));
                let copy = graph.nodes.push(node);
                graph.append(to, copy);
                self.values.insert(original, copy);
            }
        }
    }

    /// Fills the twins of `blocks`, in which definitions come before uses. Each successor has a twin too.
    pub fn blocks(&mut self, graph: &mut Graph, blocks: &[Block], twins: &HashMap<Block, Block>) {
        for block in blocks {
            self.instructions(graph, *block, twins[block], |_| true);
            let mut exit = graph[*block].exit.clone();
            for arg in exit.args_mut().iter_mut() {
                *arg = self.copy_of(*arg);
            }
            for next in exit.successors_mut().iter_mut() {
                *next = twins[next];
            }
            graph[twins[block]].exit = exit;
        }
    }
}
