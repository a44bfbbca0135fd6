//! Elimination of range checks and alignment checks in counted loops.
//!
//! A comparison of a linear function of the counter with an invariant holds throughout if it holds at both ends. The
//! ends are computed in longs: where the exact result is a valid int, the loop's wrapping arithmetic gives the same.
//! Arithmetic on longs is exact because further predicates keep its operands small.

use bromo_classfile::bytecode::Kind;
use bromo_layout::BasicType;
use smallvec::SmallVec;

use super::simplify::Simplifier;
use crate::analysis::CountedLoop;
use crate::ir::{Binary, Op, Range, Relation, Unary, Value};
use crate::reduce::Condition;

/// How deep an expression is searched for the counter.
const MAX_DEPTH: u32 = 5;
/// Larger factors could overflow a long.
const MAX_SCALE: i64 = 1 << 24;
/// Two longs of this magnitude can be added, with room to spare.
const LONG_ROOM: i64 = 1 << 61;

type Conditions = SmallVec<[Condition; 6]>;

/// `scale * counter`, plus invariants that each have a factor.
#[derive(Default)]
struct Linear {
    scale: i64,
    terms: SmallVec<[(Value, i64); 3]>,
}

fn is_small(factor: &i64) -> bool {
    (-MAX_SCALE..=MAX_SCALE).contains(factor)
}

/// Whether a counter of the first kind can be part of an expression of the second.
fn is_no_wider(counter: Kind, expression: Kind) -> bool {
    matches!((counter, expression), (Kind::Int, Kind::Int) | (_, Kind::Long))
}

impl Simplifier<'_> {
    pub(super) fn predicate_range(&mut self, depth: usize, condition: Condition) -> bool {
        let moved = self.try_predicate_range(depth, condition);
        moved.or_else(|| self.try_predicate_alignment(depth, condition)).unwrap_or(false)
    }

    /// Low bits that no step of the counter changes are tested once, for the first iteration.
    fn try_predicate_alignment(&mut self, depth: usize, condition: Condition) -> Option<bool> {
        let (counted, node) = (self.loops[depth].counted?, &self.ir.graph[condition.value]);
        let (Op::Compare(Relation::Equal), &[bits, expected]) = (node.op, &node.args[..]) else { return None };
        let (address, mask) =
            self.ir.with_constant(bits, Binary::And).filter(|&(_, mask)| Range::INT.contains(mask))?;
        let (kind, mut linear) = (self.ir.graph.kind(address), Linear::default());
        self.decompose(address, 1, (&counted, depth), MAX_DEPTH, &mut linear)?;
        let is_unchanged = (linear.scale * counted.stride).trailing_zeros() >= i64::BITS - mask.leading_zeros();
        if !(is_unchanged && self.is_invariant(expected, depth) && is_no_wider(counted.kind, kind)) {
            return None;
        }
        linear.terms.push((counted.start, linear.scale));

        Some(self.before_loop(depth, |this| {
            let first = this.offset(&linear, kind);
            let bits = this.ir.binary_with(Binary::And, first, mask);
            let is_equal = this.ir.compare(Relation::Equal, bits, expected);
            this.predicate(depth, &[if condition.holds { is_equal } else { !is_equal }])
        }))
    }

    fn try_predicate_range(&mut self, depth: usize, condition: Condition) -> Option<bool> {
        let mut counted = self.loops[depth].counted?;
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
        let kind = self.ir.graph.kind(bound);
        let is_understood = relation == Relation::Less || (condition.holds && is_on_left);
        if !(is_bounded && is_understood && self.is_invariant(bound, depth) && is_no_wider(counted.kind, kind)) {
            return None;
        }
        let mut linear = Linear::default();
        self.decompose(varying, 1, (&counted, depth), MAX_DEPTH, &mut linear)?;

        Some(self.before_loop(depth, |this| {
            let (mut conditions, [low, high]) = this.extremes(counted, &linear, kind);
            let (bound, whole) = (this.widen(bound), Range::of_kind(kind));
            let [least, greatest, zero] = [whole.min, whole.max, 0].map(|number| this.ir.long(number));
            let mut less = |a, b| this.ir.compare(Relation::Less, a, b);
            conditions.extend(match (relation, is_on_left, condition.holds) {
                (Relation::Below, ..) => [!less(low, zero), less(high, bound)],
                (_, true, true) => [!less(low, least), less(high, bound)],
                (_, true, false) => [!less(low, bound), !less(greatest, high)],
                (_, false, true) => [less(bound, low), !less(greatest, high)],
                (_, false, false) => [!less(low, least), !less(bound, high)],
            });
            this.predicate(depth, &conditions)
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
        if !is_small(&factor) {
            return None;
        } else if value == counted.counter {
            linear.scale += factor;
            return Some(());
        } else if let Some(&(_, (start, stride))) = progression {
            // It has moved from its start in proportion to the counter.
            let scale = factor.checked_mul(stride.checked_div(counted.stride)?).filter(is_small)?;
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
            Op::Binary(Binary::Mul) => add(0, factor.checked_mul(constant()?)?),
            Op::Binary(Binary::Shl) => add(0, factor << constant().filter(|count| (0..32).contains(count))?),
            Op::Convert(BasicType::Long) if node.args[0] == counted.counter => add(0, factor),
            Op::Unary(Unary::Neg) => add(0, -factor),
            _ => None,
        }
    }

    /// The conditions under which nothing wraps, and then the least and greatest values of `linear`, as longs.
    fn extremes(&mut self, counted: CountedLoop, linear: &Linear, kind: Kind) -> (Conditions, [Value; 2]) {
        let offset = self.offset(linear, kind);
        let [first, limit, offset] = [counted.start, counted.limit, offset].map(|value| self.widen(value));
        let ir = &mut self.ir;
        let mut last = ir.binary_with(Binary::Add, limit, counted.limit_adjustment());
        let mut is_exact = Conditions::new();
        if counted.kind == Kind::Int {
            let beyond = ir.binary_with(Binary::Add, last, counted.stride);
            let [least, greatest] = [Range::INT.min, Range::INT.max].map(|number| ir.long(number));
            is_exact.push(match counted.stride > 0 {
                true => !ir.compare(Relation::Less, greatest, beyond),
                false => !ir.compare(Relation::Less, beyond, least),
            });
        }
        if kind == Kind::Long {
            let counter_room = LONG_ROOM / linear.scale.abs().max(1);
            for (value, room) in [(first, counter_room), (limit, counter_room), (offset, LONG_ROOM)] {
                let (shifted, span) = (ir.binary_with(Binary::Add, value, room), ir.long(2 * room));
                is_exact.push(ir.compare(Relation::Below, shifted, span));
            }
        }
        // The counter moves in whole strides, and so may stop short of the limit.
        if counted.stride.abs() > 1 {
            let distance = ir.binary(Binary::Sub, last, first);
            let excess = ir.binary_with(Binary::Rem, distance, counted.stride.abs());
            last = ir.binary(Binary::Sub, last, excess);
        }

        let ends = if (linear.scale > 0) == (counted.stride > 0) { [first, last] } else { [last, first] };
        let at = |counter| {
            let scaled = ir.binary_with(Binary::Mul, counter, linear.scale);
            ir.binary(Binary::Add, scaled, offset)
        };
        (is_exact, ends.map(at))
    }

    /// The sum of the terms, in the wrapping arithmetic of `kind`.
    fn offset(&mut self, linear: &Linear, kind: Kind) -> Value {
        let zero = self.ir.integer(kind, 0);
        linear.terms.iter().fold(zero, |sum, &(term, factor)| {
            let term = if kind == Kind::Long { self.widen(term) } else { term };
            let product = self.ir.binary_with(Binary::Mul, term, factor);
            self.ir.binary(Binary::Add, sum, product)
        })
    }

    fn widen(&mut self, value: Value) -> Value {
        if self.ir.graph.kind(value) == Kind::Long { value } else { self.ir.convert(value, BasicType::Long) }
    }
}
