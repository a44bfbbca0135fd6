//! Sends every instruction through the reducer again, now that whole loops are known, and moves what it can out of
//! them.

use bromo_runtime::CompilerView;
use cranelift_entity::SecondaryMap;

use super::hoist::OpenLoop;
use crate::analysis::{Cfg, Dominators, Frequencies};
use crate::ir::{Block, Exit, Graph, Op, Stamp, Value, Values};
use crate::reduce::{Condition, Memory, Reducer};

pub struct Simplifier<'a> {
    pub ir: Reducer<'a>,
    /// These three describe the graph as it was. Edges only disappear, so what they say of dominance stays true.
    pub cfg: &'a Cfg,
    pub dominators: Dominators,
    pub frequencies: Frequencies,
    /// The loops around the current block, outermost first.
    pub loops: Vec<OpenLoop<'a>>,
    /// At the end of each block that is done and reachable.
    pub memories: SecondaryMap<Block, Option<Memory>>,
}

pub fn simplify(graph: &mut Graph, cfg: &Cfg, view: &dyn CompilerView) {
    let mut simplifier = Simplifier {
        cfg,
        dominators: cfg.dominators(),
        frequencies: cfg.frequencies(graph),
        loops: Vec::new(),
        memories: SecondaryMap::new(),
        ir: Reducer::new(graph, view),
    };
    for &block in cfg.order() {
        simplifier.loops.retain(|open| cfg.contains(open.region, block));
        if block == Graph::ENTRY || simplifier.enter(block) {
            simplifier.fill(block);
        }
    }
}

impl Simplifier<'_> {
    /// False if the block is no longer reachable.
    fn enter(&mut self, block: Block) -> bool {
        let leads_here =
            |&from: &Block| self.memories[from].is_some() && self.ir.graph[from].exit.successors().contains(&block);
        let sources: Vec<_> = self.cfg.forward_predecessors(block).filter(leads_here).collect();
        let mut memories = sources.iter().filter_map(|&from| self.memories[from].as_ref());
        let Some(mut memory) = memories.next().cloned() else { return false };
        memories.for_each(|other| memory.intersect(other));
        self.ir.memory = memory;
        self.ir.dominators.add(block, sources.iter().copied());

        match self.cfg.loops().iter().find(|region| region.header == block) {
            Some(region) => self.open_loop(region),
            None => self.merge_params(block, &sources),
        }
        self.ir.enter(block);
        if let Exit::Branch { condition, targets, .. } = self.ir.graph[sources[0]].exit {
            self.ir.assume(Condition { value: condition, holds: targets[0] == block });
        }
        true
    }

    fn merge_params(&mut self, block: Block, sources: &[Block]) {
        for (index, param) in self.ir.graph[block].params.clone().into_iter().enumerate() {
            let args: Values = sources.iter().map(|&from| self.ir.graph[from].exit.args()[index]).collect();
            if args.iter().all(|&arg| arg == args[0]) {
                self.ir.graph.replace(param, args[0]);
                continue;
            }
            let stamps = sources.iter().zip(args).map(|(&from, arg)| {
                self.ir.enter(from);
                self.ir.stamp(arg)
            });
            if let Some(stamp) = stamps.reduce(Stamp::union) {
                self.narrow_stamp(param, stamp);
            }
        }
    }

    pub fn narrow_stamp(&mut self, param: Value, stamp: Stamp) {
        self.ir.graph[param].stamp = self.ir.graph[param].stamp.intersection(stamp);
    }

    fn fill(&mut self, block: Block) {
        let body = std::mem::take(&mut self.ir.graph[block].body);
        let mut exit = std::mem::take(&mut self.ir.graph[block].exit);
        if body.into_iter().all(|value| self.instruction(value)) {
            for arg in exit.args_mut().iter_mut() {
                *arg = self.ir.graph.resolve(*arg);
            }
            self.ir.graph[block].exit = self.exit(exit);
        }
        self.memories[block] = Some(std::mem::take(&mut self.ir.memory));
    }

    /// False if control cannot pass it.
    fn instruction(&mut self, value: Value) -> bool {
        self.ir.graph.resolve_args(value);
        let Op::Guard { expected, speculation } = self.ir.graph[value].op else {
            if !self.hoist(value) && !self.carry(value) {
                self.ir.reinsert(value);
            }
            return true;
        };

        let condition = self.ir.condition(self.ir.graph[value].args[0]);
        let condition = if expected { condition } else { !condition };
        let truth = self.ir.truth(condition);
        if truth == Some(true) || (truth.is_none() && self.hoist_guard(condition, speculation)) {
            self.ir.assume(condition);
            return true;
        }
        let node = &mut self.ir.graph[value];
        (node.op, node.args) = match truth {
            None => (Op::Guard { expected: condition.holds, speculation }, Values::from_slice(&[condition.value])),
            Some(_) => (Op::Deoptimize(speculation), Values::new()),
        };
        self.ir.reinsert(value);
        truth.is_none()
    }

    fn exit(&mut self, exit: Exit) -> Exit {
        match exit {
            Exit::Branch { condition, targets: [yes, no], probability } => {
                let condition = self.ir.condition(condition);
                let (targets, probability) =
                    if condition.holds { ([yes, no], probability) } else { ([no, yes], 1.0 - probability) };
                match self.ir.truth(condition) {
                    Some(holds) => Exit::Goto(if holds { yes } else { no }, Values::new()),
                    None => {
                        self.note_test(condition.value);
                        Exit::Branch { condition: condition.value, targets, probability }
                    }
                }
            }
            Exit::Switch(switch) => match self.ir.range(switch.key).single() {
                Some(key) => Exit::Goto(switch.targets[switch.select(key as i32)], Values::new()),
                None => Exit::Switch(switch),
            },
            Exit::Goto(target, mut args) => {
                self.pass_carried_fields(target, &mut args);
                Exit::Goto(target, args)
            }
            other => other,
        }
    }
}
