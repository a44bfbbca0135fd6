//! Checks a graph between passes:
//!
//! - it is in edge-split form, and each jump passes what its target takes;
//! - each use, in frame states too, is dominated by its definition;
//! - the operands of arithmetic have matching kinds;
//! - exactly the instructions that can leave the code have a frame state;
//! - each [`Op::Caught`] comes straight after its thrower.

use cranelift_entity::EntitySet;

use crate::analysis::{Cfg, Dominators};
use crate::ir::{Block, Exit, Graph, Op, Value, VectorOp};

pub fn verify(graph: &Graph) -> Result<(), String> {
    let cfg = Cfg::new(graph);
    let mut verifier = Verifier { graph, dominators: cfg.dominators(), defined: EntitySet::new() };
    for &block in cfg.order() {
        verifier.check_block(block, &cfg).map_err(|problem| format!("{block}: {problem}"))?;
    }
    Ok(())
}

struct Verifier<'a> {
    graph: &'a Graph,
    dominators: Dominators,
    defined: EntitySet<Value>,
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem()) }
}

impl Verifier<'_> {
    fn check_block(&mut self, block: Block, cfg: &Cfg) -> Result<(), String> {
        let graph = self.graph;
        self.dominators.focus(block);
        graph[block].params.iter().try_for_each(|&param| self.define(param, block))?;
        let mut previous = None;
        for &value in &graph[block].body {
            self.check_instruction(value, previous).map_err(|problem| format!("{value}: {problem}"))?;
            self.define(value, block)?;
            previous = Some(value);
        }

        let exit = &graph[block].exit;
        exit.args().iter().try_for_each(|&arg| self.check_use(arg))?;
        if let Exit::Goto(target, args) = exit {
            let kinds =
                |values: &[Value]| values.iter().map(|&value| graph[value].stamp.unrestricted()).collect::<Vec<_>>();
            return require(kinds(args) == kinds(&graph[*target].params), || format!("wrong arguments for {target}"));
        }
        exit.successors().iter().try_for_each(|&target| {
            let is_split = cfg.predecessors(target).len() == 1 && graph[target].params.is_empty();
            require(is_split, || format!("the edge to {target} is not split"))
        })
    }

    fn define(&mut self, value: Value, block: Block) -> Result<(), String> {
        require(self.graph[value].block == Some(block), || format!("{value} names another block"))?;
        require(self.defined.insert(value), || format!("{value} is defined twice"))
    }

    fn check_instruction(&self, value: Value, previous: Option<Value>) -> Result<(), String> {
        use Op::*;
        let node = &self.graph[value];
        node.args.iter().try_for_each(|&arg| self.check_use(arg))?;
        if let Some(state) = node.state {
            self.graph.state_values(state).try_for_each(|slot| self.check_use(slot))?;
        }

        let boxes = matches!(node.op, Box(_) | BoxVector(_));
        let allocates = boxes || matches!(node.op, New(_) | NewArray(_) | NewDynamicArray | NewMultiArray(_));
        let traps = matches!(node.op, Guard { .. } | Deoptimize(_) | Stress(..));
        let needs_state =
            allocates || traps || matches!(node.op, MonitorEnter | Call(_) | Raise(_) | Poll | Checkpoint);
        require(needs_state == node.state.is_some(), || "a frame state is missing or needless".into())?;

        let kind = |index: usize| self.graph[node.args[index]].stamp.kind();
        let is_sound = match node.op {
            Constant(_) | Param | Replaced | Virtual(_) => false,
            Binary(op) => kind(0) == node.stamp.kind() && (op.is_shift() || kind(0) == kind(1)),
            Compare(_) | Overflows(_) | Order { .. } => kind(0) == kind(1),
            Vector(VectorOp::Binary(_) | VectorOp::Blend | VectorOp::Permute, _) => {
                node.args.iter().all(|&arg| self.graph[arg].stamp == node.stamp)
            }
            Select => kind(1) == kind(2),
            Caught => previous == Some(node.args[0]),
            _ => true,
        };
        require(is_sound, || format!("{:?} is malformed", node.op))
    }

    fn check_use(&self, value: Value) -> Result<(), String> {
        let node = &self.graph[value];
        match node.op {
            Op::Constant(_) => Ok(()),
            Op::Virtual(_) => node.args.iter().try_for_each(|&field| self.check_use(field)),
            _ => {
                let dominates = node.block.is_some_and(|block| self.dominators.dominates_focus(block));
                require(dominates && self.defined.contains(value), || format!("{value} does not dominate its use"))
            }
        }
    }
}
