//! Jump threading: a merge that only switches on the constants which it is passed is bypassed.
//!
//! A `switch` on patterns or strings has this shape. Each case then follows its own test, and knows what that found.

use crate::analysis::Cfg;
use crate::ir::{Block, Exit, Graph, Op, Value, Values};

pub fn thread_switches(graph: &mut Graph, cfg: &Cfg) -> bool {
    cfg.order().iter().filter_map(|&block| thread(graph, cfg, block)).count() > 0
}

fn thread(graph: &mut Graph, cfg: &Cfg, block: Block) -> Option<()> {
    let (Exit::Switch(switch), &[key], []) = (&graph[block].exit, &graph[block].params[..], &graph[block].body[..])
    else {
        return None;
    };
    let target = |&from: &Block| {
        let number = graph.integer(*graph[from].exit.args().first()?)?;
        Some((from, switch.targets[switch.select(number as i32)]))
    };
    let jumps: Vec<_> = cfg.predecessors(block).iter().map(target).collect::<Option<_>>()?;
    if switch.key != key || jumps.is_empty() || count_uses(graph, cfg, key) > 1 {
        return None;
    }
    for (from, to) in jumps {
        graph[from].exit = Exit::Goto(to, Values::new());
    }
    Some(())
}

fn count_uses(graph: &Graph, cfg: &Cfg, value: Value) -> usize {
    let in_block = |&block: &Block| {
        let nodes = graph[block].body.iter().map(|&user| &graph[user]);
        let in_states = nodes.clone().filter_map(|node| node.state).flat_map(|state| graph.state_values(state));
        let operands = nodes.flat_map(|node| &node.args).chain(graph[block].exit.args()).copied();
        operands.chain(in_states).filter(|&used| mentions(graph, used, value)).count()
    };
    cfg.order().iter().map(in_block).sum()
}

fn mentions(graph: &Graph, used: Value, value: Value) -> bool {
    let is_virtual = matches!(graph[used].op, Op::Virtual(_));
    used == value || is_virtual && graph[used].args.iter().any(|&field| mentions(graph, field, value))
}
