//! Lets a chain of tests for exact classes, as at a call with several receivers, read the object's class once.
//!
//! This comes last, since the reducer would turn each comparison back into a test.

use crate::analysis::Cfg;
use crate::ir::{Access, Block, Exit, Graph, Literal, OnNull, Op, Relation, Stamp, Value, Values};

pub fn share_classes(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut has_changed = false;
    for &block in cfg.order() {
        let chain = chain_from(graph, block);
        if chain.len() > 1 {
            share(graph, block, &chain);
            has_changed = true;
        }
    }
    has_changed
}

/// The test that ends `block`, and those of the same object that follow at once when each has failed.
fn chain_from(graph: &Graph, block: Block) -> Vec<Value> {
    let is_exact =
        |&test: &Value| matches!(graph[test].op, Op::InstanceOf { is_exact: true, null: OnNull::Impossible, .. });
    let (mut chain, mut next) = (Vec::new(), graph[block].body.last().copied().filter(is_exact));
    while let Some(test) = next {
        chain.push(test);
        next = match graph[test].block.map(|block| &graph[block].exit) {
            Some(&Exit::Branch { condition, targets: [_, failed], .. }) if condition == test => {
                let first = graph[failed].body.first().copied().filter(is_exact);
                first.filter(|&other| graph[other].args == graph[test].args)
            }
            _ => None,
        };
    }
    chain
}

fn share(graph: &mut Graph, block: Block, chain: &[Value]) {
    let object = graph[chain[0]].args[0];
    let loaded = graph.new_node(Op::Load(Access::CLASS), &[object], Stamp::INT, None);
    let place = graph[block].body.len() - 1;
    graph[block].body.insert(place, loaded);
    graph[loaded].block = Some(block);
    for &test in chain {
        if let Op::InstanceOf { class, .. } = graph[test].op {
            let args = Values::from_slice(&[loaded, graph.constant(Literal::Class(class))]);
            (graph[test].op, graph[test].args) = (Op::Compare(Relation::Equal), args);
        }
    }
}
