//! Puts a publication fence between each allocation and the first instruction that might let another thread find the
//! object.
//!
//! It runs last, so that no other pass has to keep such a fence in place. The fences at the ends of constructors come
//! from the builder, which alone knows where those end, and serve here too.

use crate::analysis::Cfg;
use crate::ir::{Access, Block, Fence, Graph, Node, Op, Place, Stamp, Value};

const FENCE: Op = Op::Fence(Fence::Publication);

pub fn fence_allocations(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut has_changed = false;
    for &block in cfg.order() {
        for place in unfenced_places(graph, block).into_iter().rev() {
            let fence = graph.new_node(FENCE, &[], Stamp::Void, None);
            graph[fence].block = Some(block);
            graph[block].body.insert(place, fence);
            has_changed = true;
        }
    }
    has_changed
}

/// The indices in the block's body before which a fence is missing.
fn unfenced_places(graph: &Graph, block: Block) -> Vec<usize> {
    let body = &graph[block].body;
    // The objects that have been made since the last fence.
    let (mut places, mut unpublished) = (Vec::new(), Vec::new());
    for (index, &value) in body.iter().enumerate() {
        let node = &graph[value];
        if node.op == FENCE {
            unpublished.clear();
        } else if let Some(object) = initialized_object(node, value) {
            unpublished.push(object);
        } else if !unpublished.is_empty() && may_publish(node, &unpublished) {
            places.push(index);
            unpublished.clear();
        }
    }
    if !unpublished.is_empty() {
        places.push(body.len());
    }
    places
}

/// The object whose header or whole contents `node` writes.
fn initialized_object(node: &Node, value: Value) -> Option<Value> {
    match node.op {
        Op::New(_) | Op::NewArray(_) | Op::NewDynamicArray | Op::NewMultiArray(_) | Op::Box(_) | Op::TryNew => {
            Some(value)
        }
        Op::CopyInstance => Some(node.args[1]),
        _ => None,
    }
}

fn may_publish(node: &Node, unpublished: &[Value]) -> bool {
    match node.op {
        Op::Store(Access { place: Place::Field(_) | Place::Element, .. }) => !unpublished.contains(&node.args[0]),
        Op::Load(_) | Op::Caught => false,
        op => !op.is_pure(),
    }
}
