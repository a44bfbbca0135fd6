//! Reductions: each iteration combines a term with a total, in an order that does not matter.

use bromo_layout::BasicType;
use bromo_layout::object::size_shift;

use super::candidate::Candidate;
use super::lanes::{Body, INTEGERS};
use crate::ir::{Binary, Graph, Op, Relation, Value, VectorOp};

#[derive(Clone, Copy)]
pub struct Reduction {
    /// A parameter of the header, and what an iteration makes of it.
    pub total: Value,
    next: Value,
    pub op: Binary,
    pub ty: BasicType,
}

/// Whether `value` is computed from `total` within one iteration.
fn depends(graph: &Graph, candidate: &Candidate<'_>, value: Value, total: Value) -> bool {
    let mut dependent = vec![total];
    for &block in &candidate.blocks[1..] {
        let passed =
            |index: usize| candidate.cfg.predecessors(block).iter().map(move |&from| graph[from].exit.args()[index]);
        for (index, &param) in graph[block].params.iter().enumerate() {
            if passed(index).any(|arg| dependent.contains(&arg)) {
                dependent.push(param);
            }
        }
        for &other in &graph[block].body {
            if graph[other].args.iter().any(|arg| dependent.contains(arg)) {
                dependent.push(other);
            }
        }
    }
    dependent.contains(&value)
}

impl Body<'_, '_> {
    /// One for each parameter of the header that is no induction variable.
    pub fn find_reductions(&self) -> Option<Vec<Reduction>> {
        let (graph, candidate) = (&*self.ir.graph, self.candidate);
        let passed = graph[*candidate.blocks.last()?].exit.args();
        let totals = graph[candidate.header].params.iter().zip(passed);
        let reduction = |(&total, &next): (&Value, &Value)| {
            let (op, ty) = (self.operator(next, total)?, self.full_type(total)?);
            // A sum or product of floats depends on the order.
            let is_free = matches!(op, Binary::Min | Binary::Max) || INTEGERS.contains(&ty);
            is_free.then_some(Reduction { total, next, op, ty })
        };
        totals.filter(|(param, _)| candidate.stride_of(**param).is_none()).map(reduction).collect()
    }

    /// The first that is found on the way from `value` back to the total.
    fn operator(&self, value: Value, total: Value) -> Option<Binary> {
        use Binary::*;
        let (graph, candidate) = (&*self.ir.graph, self.candidate);
        if value == total || !depends(graph, candidate, value, total) {
            return None;
        }
        match (self.as_binary(value), self.choice(value)) {
            (Some((Sub, _)), _) => Some(Add),
            (Some((op @ (Add | Mul | And | Or | Xor | Min | Max), _)), _) => Some(op),
            (_, Some((_, yes, no))) => self.operator(yes, total).or_else(|| self.operator(no, total)),
            _ => {
                let block = graph[value].block?;
                let index = graph[block].params.iter().position(|&param| param == value)?;
                let mut sources = candidate.cfg.predecessors(block).iter();
                sources.find_map(|&from| self.operator(graph[from].exit.args()[index], total))
            }
        }
    }

    /// Also knows a minimum or maximum of integers that is written as a choice.
    fn as_binary(&self, value: Value) -> Option<(Binary, [Value; 2])> {
        let graph = &*self.ir.graph;
        if let Op::Binary(op) = graph[value].op {
            return Some((op, [graph[value].args[0], graph[value].args[1]]));
        }
        let (condition, yes, no) = self.choice(value)?;
        let is_ordered =
            graph[condition].op == Op::Compare(Relation::Less) && INTEGERS.contains(&self.full_type(value)?);
        match graph[condition].args[..] {
            [less, greater] if is_ordered && [less, greater] == [yes, no] => Some((Binary::Min, [yes, no])),
            [less, greater] if is_ordered && [less, greater] == [no, yes] => Some((Binary::Max, [yes, no])),
            _ => None,
        }
    }

    pub fn identity(&mut self, reduction: Reduction) -> Value {
        let vectors = &mut self.vectors(reduction.ty);
        vectors.constant(vectors.identity(reduction.op))
    }

    /// Combines the terms of these iterations with the totals of each lane.
    pub fn accumulate(&mut self, reduction: Reduction, totals: Value) -> Option<Value> {
        let mut terms = self.terms(reduction, reduction.next)?;
        if let Some(active) = self.active_lanes(size_shift(reduction.ty)) {
            let identity = self.identity(reduction);
            terms = self.vectors(reduction.ty).blend(active, terms, identity);
        }
        let vectors = &mut self.vectors(reduction.ty);
        Some(match vectors.has(VectorOp::Accumulate(reduction.op)) {
            true => vectors.emit(VectorOp::Accumulate(reduction.op), &[totals, terms]),
            false => vectors.binary(reduction.op, totals, terms),
        })
    }

    /// What `value` has combined with the total. Any other use of the total fails, since it has no lanes.
    fn terms(&mut self, reduction: Reduction, value: Value) -> Option<Value> {
        let Reduction { total, op, ty, .. } = reduction;
        if value == total {
            return Some(self.identity(reduction));
        }
        if !depends(self.ir.graph, self.candidate, value, total) {
            return None;
        }
        if let Some((own, [left, right])) = self.as_binary(value) {
            let is_on_left = depends(self.ir.graph, self.candidate, left, total);
            if own != op && (own, op, is_on_left) != (Binary::Sub, Binary::Add, true) {
                return None;
            }
            let (earlier, term) = if is_on_left { (left, right) } else { (right, left) };
            if earlier == total && own == op {
                return self.lanes(term, ty);
            }
            let (earlier, term) = (self.terms(reduction, earlier)?, self.lanes(term, ty)?);
            return Some(self.vectors(ty).binary(own, earlier, term));
        }
        if let Some((condition, yes, no)) = self.choice(value) {
            let (yes, no) = (self.terms(reduction, yes)?, self.terms(reduction, no)?);
            return self.mask(condition, size_shift(ty)).map(|mask| self.vectors(ty).blend(mask, yes, no));
        }
        self.merge(value, ty, &mut |this, arg| this.terms(reduction, arg))
    }
}
