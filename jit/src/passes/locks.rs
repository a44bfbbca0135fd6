//! Lock coarsening: a monitor that is left and then entered again stays held in between.
//!
//! Nothing in between may have a frame state, which would not know of the monitor. A block has no loop, so other
//! threads wait only a little longer.

use crate::analysis::Cfg;
use crate::ir::{Fence, Graph, Op, Value};

pub fn coarsen(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut has_changed = false;
    for &block in cfg.order() {
        let needless = needless_pairs(graph, &graph[block].body);
        has_changed |= !needless.is_empty();
        graph[block].body.retain(|value| !needless.contains(value));
    }
    has_changed
}

fn needless_pairs(graph: &Graph, body: &[Value]) -> Vec<Value> {
    // The exits since the last instruction that must see them, innermost monitor first.
    let (mut needless, mut exits) = (Vec::new(), Vec::new());
    for (index, &value) in body.iter().enumerate() {
        let node = &graph[value];
        let is_caught = || body.get(index + 1).is_some_and(|&next| graph[next].op == Op::Caught);
        match node.op {
            Op::MonitorExit => exits.push(value),
            Op::MonitorEnter => match exits.pop_if(|exit| graph[*exit].args == node.args && !is_caught()) {
                Some(exit) => needless.extend([exit, value]),
                None => exits.clear(),
            },
            Op::Load(access) | Op::Store(access) if access.is_plain() => {}
            Op::Fence(Fence::Publication) => {}
            op if op.is_pure() => {}
            _ => exits.clear(),
        }
    }
    needless
}
