//! Range-check elimination in counted loops.
//!
//! A comparison of a linear function of the counter with an invariant holds throughout if it holds at both ends. The
//! ends are computed in longs: where the exact result is a valid int, the loop's wrapping arithmetic gives the same.

use bromo_classfile::bytecode::Kind;
use bromo_layout::BasicType;
use smallvec::SmallVec;

use super::simplify::Simplifier;
use crate::analysis::CountedLoop;
use crate::ir::{Binary, Op, Range, Relation, Stamp, Unary, Value};
use crate::reduce::Condition;

/// How deep an expression is searched for the counter.
const MAX_DEPTH: u32 = 5;
/// Larger factors could overflow a long.
const MAX_SCALE: i64 = 1 << 24;

/// `scale * counter`, plus invariants that each have a factor.
#[derive(Default)]
struct Linear {
    scale: i64,
    terms: SmallVec<[(Value, i64); 3]>,
}

impl Simplifier<'_> {
    pub(super) fn predicate_range(&mut self, depth: usize, condition: Condition) -> bool {
        self.try_predicate_range(depth, condition).unwrap_or(false)
    }

    fn try_predicate_range(&mut self, depth: usize, condition: Condition) -> Option<bool> {
        let mut counted = self.loops[depth].counted.filter(|counted| counted.kind == Kind::Int)?;
        counted.limit = self.ir.graph.resolve(counted.limit);
        let node = &self.ir.graph[condition.value];
        let (Op::Compare(relation @ (Relation::Less | Relation::Below)), &[left, right]) = (node.op, &node.args[..])
        else {
            return None;
        };
        let is_bounded =
            self.dominators.dominates(counted.body, self.ir.block()) && self.is_invariant(counted.limit, depth);
        let is_on_left = self.is_invariant(right, depth);
        let (varying, bound) = if is_on_left { (left, right) } else { (right, left) };
        let is_int = matches!(self.ir.graph[bound].stamp, Stamp::Int(_));
        let is_understood = relation == Relation::Less || (condition.holds && is_on_left);
        if !(is_bounded && is_understood && self.is_invariant(bound, depth) && is_int) {
            return None;
        }
        let mut linear = Linear::default();
        self.decompose(varying, 1, (&counted, depth), MAX_DEPTH, &mut linear)?;

        Some(self.before_loop(depth, |this| {
            let (never_wraps, [low, high]) = this.extremes(counted, &linear);
            let bound = this.ir.convert(bound, BasicType::Long);
            let [least, greatest, zero] = [Range::INT.min, Range::INT.max, 0].map(|number| this.ir.long(number));
            let mut less = |a, b| this.ir.compare(Relation::Less, a, b);
            let [from_below, from_above] = match (relation, is_on_left, condition.holds) {
                (Relation::Below, ..) => [!less(low, zero), less(high, bound)],
                (_, true, true) => [!less(low, least), less(high, bound)],
                (_, true, false) => [!less(low, bound), !less(greatest, high)],
                (_, false, true) => [less(bound, low), !less(greatest, high)],
                (_, false, false) => [!less(low, least), !less(bound, high)],
            };
            this.predicate(depth, &[never_wraps, from_below, from_above])
        }))
    }

    /// Adds `factor * value` to `linear`, if it has that form.
    fn decompose(
        &self,
        value: Value,
        factor: i64,
        within: (&CountedLoop, usize),
        budget: u32,
        linear: &mut Linear,
    ) -> Option<()> {
        let (counted, depth) = within;
        let progression = self.loops[depth].progressions.iter().find(|&&(param, _)| param == value);
        if factor.abs() > MAX_SCALE {
            return None;
        } else if value == counted.counter {
            linear.scale += factor;
            return Some(());
        } else if let Some(&(_, (start, stride))) = progression {
            // It has moved from its start in proportion to the counter.
            let scale = Some(factor * (stride / counted.stride)).filter(|scale| scale.abs() <= MAX_SCALE)?;
            linear.scale += scale;
            linear.terms.extend([(start, factor), (counted.start, -scale)]);
            return (stride % counted.stride == 0).then_some(());
        } else if self.is_invariant(value, depth) {
            linear.terms.push((value, factor));
            return Some(());
        }
        let (node, budget) = (&self.ir.graph[value], budget.checked_sub(1)?);
        let constant = || self.ir.graph.integer(node.args[1]);
        let mut add = |operand: usize, factor: i64| self.decompose(node.args[operand], factor, within, budget, linear);
        match node.op {
            Op::Binary(Binary::Add) => add(0, factor).and_then(|()| add(1, factor)),
            Op::Binary(Binary::Sub) => add(0, factor).and_then(|()| add(1, -factor)),
            Op::Binary(Binary::Mul) => add(0, factor * constant()?),
            Op::Binary(Binary::Shl) => add(0, factor << (constant()? & 31)),
            Op::Unary(Unary::Neg) => add(0, -factor),
            _ => None,
        }
    }

    /// The condition that the counter does not wrap, and then the least and greatest values of `linear`, as longs.
    fn extremes(&mut self, counted: CountedLoop, linear: &Linear) -> (Condition, [Value; 2]) {
        let ir = &mut self.ir;
        let first = ir.convert(counted.start, BasicType::Long);
        let limit = ir.convert(counted.limit, BasicType::Long);
        let mut last = ir.binary_with(Binary::Add, limit, counted.limit_adjustment());
        let beyond = ir.binary_with(Binary::Add, last, counted.stride);
        let [least, greatest] = [Range::INT.min, Range::INT.max].map(|number| ir.long(number));
        let wraps = match counted.stride > 0 {
            true => ir.compare(Relation::Less, greatest, beyond),
            false => ir.compare(Relation::Less, beyond, least),
        };
        // The counter moves in whole strides, and so may stop short of the limit.
        if counted.stride.abs() > 1 {
            let distance = ir.binary(Binary::Sub, last, first);
            let excess = ir.binary_with(Binary::Rem, distance, counted.stride.abs());
            last = ir.binary(Binary::Sub, last, excess);
        }

        let mut offset = ir.int(0);
        for &(term, factor) in &linear.terms {
            let product = ir.binary_with(Binary::Mul, term, factor);
            offset = ir.binary(Binary::Add, offset, product);
        }
        let offset = ir.convert(offset, BasicType::Long);
        let ends = if (linear.scale > 0) == (counted.stride > 0) { [first, last] } else { [last, first] };
        let at = |counter| {
            let scaled = ir.binary_with(Binary::Mul, counter, linear.scale);
            ir.binary(Binary::Add, scaled, offset)
        };
        (!wraps, ends.map(at))
    }
}
