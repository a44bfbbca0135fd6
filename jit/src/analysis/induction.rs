//! Counted loops: those that step an integer by a constant until it passes a limit that does not change.

use bromo_classfile::bytecode::Kind;

use super::{Cfg, Dominators, Loop};
use crate::ir::{Binary, Block, Exit, Graph, Op, Range, Relation, Value};

#[derive(Clone, Copy, Debug)]
pub struct CountedLoop {
    /// A parameter of the header.
    pub counter: Value,
    pub kind: Kind,
    pub start: Value,
    pub stride: i64,
    pub limit: Value,
    /// Whether the body runs when the counter equals the limit.
    pub is_inclusive: bool,
    /// Where the test leads within the loop. In the blocks that this dominates, the counter has not passed the limit.
    pub body: Block,
}

impl CountedLoop {
    /// Prefers an int counter to a long one. Whether it can wrap around is for the caller to settle.
    pub fn find(graph: &Graph, cfg: &Cfg, dominators: &Dominators, region: &Loop) -> Option<Self> {
        let last_common = cfg.latches(region.header).reduce(|a, b| dominators.common(a, b))?;
        let always_run = std::iter::successors(Some(last_common), |&block| dominators.parent(block));
        let bodies = always_run.take_while(|&block| block != region.header);
        bodies
            .filter_map(|body| Self::entered_at(body, graph, cfg, region))
            .max_by_key(|counted| counted.kind == Kind::Int)
    }

    fn entered_at(body: Block, graph: &Graph, cfg: &Cfg, region: &Loop) -> Option<Self> {
        let &[test] = cfg.predecessors(body) else { return None };
        let Exit::Branch { condition, targets, .. } = graph[test].exit else { return None };
        let condition = &graph[graph.resolve(condition)];
        if condition.op != Op::Compare(Relation::Less) {
            return None;
        }
        let holds = targets[0] == body;
        let [left, right] = [0, 1].map(|index| graph.resolve(condition.args[index]));
        let (low, high) = if holds { (left, right) } else { (right, left) };

        [(low, high, 1), (high, low, -1)].into_iter().find_map(|(counter, limit, direction)| {
            let (start, stride) = progression(graph, cfg, region, counter)?;
            let is_counted = Range::INT.contains(stride) && stride.signum() == direction;
            is_counted.then(|| Self {
                counter,
                kind: graph.kind(counter),
                start,
                stride,
                limit,
                is_inclusive: !holds,
                body,
            })
        })
    }

    /// What to add to the limit to get the furthest value that the body can see.
    pub fn limit_adjustment(&self) -> i64 {
        if self.is_inclusive { 0 } else { -self.stride.signum() }
    }

    /// The values of the counter at the header, given those of the start and the limit. `None` if it may wrap around.
    pub fn range(&self, start: Range, limit: Range) -> Option<Range> {
        let furthest = if self.stride > 0 { limit.max } else { limit.min };
        let furthest = furthest.checked_add(self.limit_adjustment() + self.stride)?;
        Range::of_kind(self.kind).contains(furthest).then(|| match self.stride > 0 {
            true => Range::new(start.min, start.max.max(furthest)),
            false => Range::new(start.min.min(furthest), start.max),
        })
    }
}

/// The first value and the stride of a parameter of the header that changes by the same constant in every iteration.
pub fn progression(graph: &Graph, cfg: &Cfg, region: &Loop, param: Value) -> Option<(Value, i64)> {
    let index = graph[region.header].params.iter().position(|&other| other == param)?;
    let passed_by = |from: Block| graph[from].exit.args().get(index).map(|&arg| graph.resolve(arg));
    let mut strides = cfg.latches(region.header).map(|latch| stride(graph, param, passed_by(latch)?));
    let stride = strides.next()?.filter(|&first| strides.all(|other| other == Some(first)))?;
    Some((passed_by(cfg.preheader(region))?, stride))
}

/// By how much `next` exceeds `counter`.
fn stride(graph: &Graph, counter: Value, next: Value) -> Option<i64> {
    let node = &graph[next];
    let is_step = node.op == Op::Binary(Binary::Add) && graph.resolve(node.args[0]) == counter;
    is_step.then(|| graph.integer(graph.resolve(node.args[1]))).flatten()
}
