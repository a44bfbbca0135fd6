//! Algebra on vectors.

use super::Reducer;
use crate::ir::{Binary, Lanes, Op, Stamp, Value, VectorBox, VectorOp};

impl Reducer<'_> {
    pub(super) fn fold_unbox(&self, boxed: VectorBox, object: Value) -> Option<Value> {
        let node = &self.graph[object];
        (node.op == Op::BoxVector(boxed)).then(|| node.args[0])
    }

    /// The bytes of a constant vector.
    pub fn table_of(&self, vector: Value) -> Option<&[u8]> {
        match self.graph[vector].op {
            Op::Vector(VectorOp::Constant(table), _) => Some(&self.graph.tables[table]),
            _ => None,
        }
    }

    fn is_filled_with(&self, vector: Value, byte: u8) -> bool {
        self.table_of(vector).is_some_and(|bytes| bytes.iter().all(|&other| other == byte))
    }

    pub(super) fn fold_vector(&mut self, op: VectorOp, lanes: Lanes, args: &[Value]) -> Option<Value> {
        let first = &self.graph[*args.first()?];
        match op {
            VectorOp::Binary(Binary::And) => {
                (0..2).find(|&at| self.is_filled_with(args[1 - at], 0xff)).map(|at| args[at])
            }
            VectorOp::Blend if self.is_filled_with(args[0], 0xff) || args[1] == args[2] => Some(args[1]),
            VectorOp::Blend if self.is_filled_with(args[0], 0) => Some(args[2]),
            VectorOp::Shift(_) if self.graph.integer(args[1]) == Some(0) => Some(args[0]),
            VectorOp::Part(_) | VectorOp::Pad if first.stamp == lanes.stamp() => Some(args[0]),
            VectorOp::Part(0) if matches!(first.op, Op::Vector(VectorOp::Pad, _)) => {
                Some(first.args[0]).filter(|&inner| self.graph[inner].stamp == Stamp::Vector(lanes.bytes() as u8))
            }
            // The terms of an unrolled loop are combined first, which takes them off the path from one iteration to the
            // next.
            VectorOp::Accumulate(binary) if first.op == Op::Vector(op, lanes) => {
                let (total, earlier) = (first.args[0], first.args[1]);
                let terms = self.pure(Op::Vector(VectorOp::Binary(binary), lanes), &[earlier, args[1]]);
                Some(self.pure(Op::Vector(op, lanes), &[total, terms]))
            }
            _ => None,
        }
    }
}
