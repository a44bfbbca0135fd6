//! If-conversion: conditions, branches and merges as masks. A shift gives the size of the lanes of a mask.

use bromo_layout::BasicType;
use bromo_layout::object::size_shift;

use super::lanes::{Body, INTEGERS};
use crate::ir::{Binary, Block, Exit, Op, Relation, Value};

impl Body<'_, '_> {
    pub fn mask(&mut self, condition: Value, shift: u8) -> Option<Value> {
        let (node, ty) = (&self.ir.graph[condition], INTEGERS[usize::from(shift)]);
        let relation = match node.op {
            Op::Compare(relation) if !self.candidate.is_invariant(self.ir.graph, condition) => relation,
            _ => {
                let (truth, zero) = (self.lanes(condition, ty)?, self.vectors(ty).constant(0));
                return Some(self.vectors(ty).compare(Relation::Less, zero, truth));
            }
        };
        let operands = [node.args[0], node.args[1]];
        let own = self.exact_type(&operands, shift)?;
        let (left, right) = (self.lanes(operands[0], own)?, self.lanes(operands[1], own)?);
        let mask = self.vectors(own).compare(relation, left, right);
        Some(self.vectors(ty).convert(INTEGERS[usize::from(size_shift(own))], mask))
    }

    pub fn active_lanes(&mut self, shift: u8) -> Option<Value> {
        self.active.map(|count| self.vectors(INTEGERS[usize::from(shift)]).first_lanes(count))
    }

    /// Here and in [`Self::reach`], an absent mask stands for all lanes.
    pub fn both(&mut self, shift: u8, first: Option<Value>, second: Option<Value>) -> Option<Value> {
        match (first, second) {
            (Some(first), Some(second)) => {
                Some(self.vectors(INTEGERS[usize::from(shift)]).binary(Binary::And, first, second))
            }
            _ => first.or(second),
        }
    }

    /// The lanes whose iterations run `block`.
    pub fn reach(&mut self, block: Block, shift: u8) -> Option<Option<Value>> {
        if self.candidate.unconditional.contains(&block) {
            return Some(None);
        }
        let predecessors = self.candidate.cfg.predecessors(block);
        let edges: Option<Vec<_>> = predecessors.iter().map(|&from| self.edge(from, block, shift)).collect();
        let either = |first, second| self.vectors(INTEGERS[usize::from(shift)]).binary(Binary::Or, first, second);
        Some(edges?.into_iter().reduce(either))
    }

    /// The edge is one that some iterations may not take.
    fn edge(&mut self, from: Block, to: Block, shift: u8) -> Option<Value> {
        let taken = match self.ir.graph[from].exit {
            Exit::Branch { condition, targets, .. } if targets[0] == to => Some(self.mask(condition, shift)?),
            Exit::Branch { condition, .. } => {
                let mask = self.mask(condition, shift)?;
                Some(self.vectors(INTEGERS[usize::from(shift)]).not(mask))
            }
            _ => None,
        };
        let reached = self.reach(from, shift)?;
        self.both(shift, reached, taken)
    }

    /// The condition and the two values of a selection, or of a parameter at the end of a simple diamond.
    pub fn choice(&self, value: Value) -> Option<(Value, Value, Value)> {
        let (graph, cfg) = (&*self.ir.graph, self.candidate.cfg);
        if graph[value].op == Op::Select {
            return Some((graph[value].args[0], graph[value].args[1], graph[value].args[2]));
        }
        let block = graph[value].block.filter(|&block| block != self.candidate.header)?;
        let index = graph[block].params.iter().position(|&param| param == value)?;
        let &[first, second] = cfg.predecessors(block) else { return None };
        let &[fork] = cfg.predecessors(first) else { return None };
        let Exit::Branch { condition, targets, .. } = graph[fork].exit else { return None };
        let [yes, no] = targets.map(|arm| graph[arm].exit.args().get(index).copied());
        (cfg.predecessors(second) == [fork]).then_some((condition, yes?, no?))
    }

    /// Blends what `lanes` gives for the arguments of a parameter.
    pub fn merge(
        &mut self,
        param: Value,
        ty: BasicType,
        lanes: &mut dyn FnMut(&mut Self, Value) -> Option<Value>,
    ) -> Option<Value> {
        let block = self.ir.graph[param].block?;
        let index = self.ir.graph[block].params.iter().position(|&other| other == param)?;
        let mut merged = None;
        for &from in self.candidate.cfg.predecessors(block) {
            let vector = lanes(self, self.ir.graph[from].exit.args()[index])?;
            merged = Some(match merged {
                None => vector,
                Some(others) => {
                    self.edge(from, block, size_shift(ty)).map(|mask| self.vectors(ty).blend(mask, vector, others))?
                }
            });
        }
        merged
    }
}
