//! A flame graph: sampled stacks, merged where they have the same callers.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NameId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(u32);

impl NodeId {
    pub const ROOT: Self = Self(0);
}

#[derive(Debug)]
struct Node {
    /// It comes before its children in the list.
    parent: NodeId,
    name: NameId,
    /// Of the stacks that end here.
    own_weight: u64,
}

#[derive(Debug)]
pub struct FlameGraph {
    names: Vec<Rc<str>>,
    name_ids: HashMap<Rc<str>, NameId>,
    nodes: Vec<Node>,
    children: HashMap<(NodeId, NameId), NodeId>,
}

#[derive(Debug, PartialEq)]
pub struct Frame<'a> {
    pub depth: usize,
    pub name: &'a str,
    /// With that of its callees.
    pub weight: u64,
}

pub struct Layout<'a> {
    /// In preorder, with the callees of a frame by name.
    pub frames: Vec<Frame<'a>>,
    pub left_out: usize,
}

impl Default for FlameGraph {
    fn default() -> Self {
        let root = Node { parent: NodeId::ROOT, name: NameId(0), own_weight: 0 };
        Self { names: vec!["all".into()], name_ids: HashMap::new(), nodes: vec![root], children: HashMap::new() }
    }
}

impl FlameGraph {
    pub fn is_empty(&self) -> bool {
        self.nodes.iter().all(|node| node.own_weight == 0)
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn find_name(&self, text: &str) -> Option<NameId> {
        self.name_ids.get(text).copied()
    }

    pub fn add_name(&mut self, text: &str) -> NameId {
        let text = Rc::<str>::from(text);
        *self.name_ids.entry(text.clone()).or_insert_with(|| {
            self.names.push(text);
            NameId(self.names.len() as u32 - 1)
        })
    }

    /// Adds it if it is new.
    pub fn child(&mut self, parent: NodeId, name: NameId) -> NodeId {
        *self.children.entry((parent, name)).or_insert_with(|| {
            self.nodes.push(Node { parent, name, own_weight: 0 });
            NodeId(self.nodes.len() as u32 - 1)
        })
    }

    pub fn add_weight(&mut self, node: NodeId, weight: u64) {
        let own = &mut self.nodes[node.0 as usize].own_weight;
        *own = own.saturating_add(weight);
    }

    /// Has at most `limit` frames, the heaviest. The weight of the others stays with their callers.
    pub fn lay_out(&self, limit: usize) -> Layout<'_> {
        let weights = self.weights();
        let mut shown: Vec<_> = (0..self.nodes.len()).filter(|&node| weights[node] > 0).collect();
        // The sort is stable, so a caller stays ahead of its callees.
        shown.sort_by_key(|&node| Reverse(weights[node]));
        let left_out = shown.len().saturating_sub(limit);
        shown.truncate(limit);

        let name = |node: usize| &*self.names[self.nodes[node].name.0 as usize];
        let mut callees = HashMap::<_, Vec<_>>::new();
        for &node in shown.iter().skip(1) {
            callees.entry(self.nodes[node].parent.0 as usize).or_default().push(node);
        }
        let mut frames = Vec::new();
        let mut pending: Vec<_> = shown.first().map(|&root| (root, 0)).into_iter().collect();
        while let Some((node, depth)) = pending.pop() {
            frames.push(Frame { depth, name: name(node), weight: weights[node] });
            let mut next = callees.remove(&node).unwrap_or_default();
            next.sort_by_key(|&callee| Reverse(name(callee)));
            pending.extend(next.into_iter().map(|callee| (callee, depth + 1)));
        }
        Layout { frames, left_out }
    }

    fn weights(&self) -> Vec<u64> {
        let mut weights: Vec<_> = self.nodes.iter().map(|node| node.own_weight).collect();
        for (index, node) in self.nodes.iter().enumerate().skip(1).rev() {
            let parent = node.parent.0 as usize;
            weights[parent] = weights[parent].saturating_add(weights[index]);
        }
        weights
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graph() -> FlameGraph {
        let mut graph = FlameGraph::default();
        for (stack, weight) in [("main z", 5), ("main a b", 2), ("main", 1), ("main a", 1), ("idle", 0)] {
            let node = stack.split(' ').fold(NodeId::ROOT, |caller, name| {
                let name = graph.add_name(name);
                graph.child(caller, name)
            });
            graph.add_weight(node, weight);
        }
        graph
    }

    fn rows<'a>(layout: &Layout<'a>) -> Vec<(usize, &'a str, u64)> {
        layout.frames.iter().map(|frame| (frame.depth, frame.name, frame.weight)).collect()
    }

    #[test]
    fn a_frame_weighs_as_much_as_the_stacks_that_pass_through_it() {
        let expected = [(0, "all", 9), (1, "main", 9), (2, "a", 3), (3, "b", 2), (2, "z", 5)];
        assert_eq!(rows(&graph().lay_out(10)), expected);
    }

    #[test]
    fn the_lightest_frames_are_left_out() {
        let graph = graph();
        let layout = graph.lay_out(3);
        assert_eq!((rows(&layout), layout.left_out), (vec![(0, "all", 9), (1, "main", 9), (2, "z", 5)], 2));
    }
}
