//! Comparisons and type tests.

use std::ops::Not;

use bromo_classfile::bytecode::Kind;
use bromo_layout::{BasicType, ClassId};

use super::{Reducer, evaluate};
use crate::ir::{Access, Binary, Graph, Literal, OnNull, Op, Range, Relation, Value};

/// The claim that `value`, which is zero or one, is one; or if not `holds`, that it is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub value: Value,
    pub holds: bool,
}

impl Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self { holds: !self.holds, ..self }
    }
}

impl Reducer<'_> {
    /// The claim that `value` is one, with negations taken off.
    pub fn condition(&self, value: Value) -> Condition {
        match self.with_constant(value, Binary::Xor) {
            Some((inner, 1)) => !self.condition(inner),
            _ => Condition { value, holds: true },
        }
    }

    /// One if the condition is true, else zero.
    pub fn materialize(&mut self, condition: Condition) -> Value {
        self.binary_with(Binary::Xor, condition.value, (!condition.holds).into())
    }

    /// Whether the condition is true here, if that is known.
    pub fn truth(&self, condition: Condition) -> Option<bool> {
        let node = &self.graph[condition.value];
        let known = self.range(condition.value).single().map(|number| number != 0).or_else(|| match node.op {
            Op::Compare(relation) => self.decide(relation, node.args[0], node.args[1]),
            Op::InstanceOf { class, is_exact, null } => self.decide_instance_of(node.args[0], class, is_exact, null),
            _ => None,
        });
        known.map(|known| known == condition.holds)
    }

    pub fn instance_of(&mut self, object: Value, class: ClassId, is_exact: bool, null: OnNull) -> Condition {
        let value = self.pure(Op::InstanceOf { class, is_exact, null }, &[object]);
        self.condition(value)
    }

    fn decide(&self, relation: Relation, left: Value, right: Value) -> Option<bool> {
        match self.graph.kind(left) {
            Kind::Int | Kind::Long => self.decide_integers(relation, left, right),
            Kind::Reference => self.decide_identity(left, right),
            Kind::Float | Kind::Double => {
                let [a, b] = [left, right].map(|operand| self.graph.literal(operand).and_then(evaluate::real));
                Some(match relation {
                    Relation::Equal => a? == b?,
                    Relation::LessOrEqual => a? <= b?,
                    _ => a? < b?,
                })
            }
        }
    }

    fn decide_integers(&self, relation: Relation, left: Value, right: Value) -> Option<bool> {
        if left == right {
            return Some(relation == Relation::Equal);
        }
        let (a, b) = (self.range(left), self.range(right));
        let is_less = || {
            if a.max < b.min || self.is_known_less(left, right) {
                Some(true)
            } else if a.min >= b.max || self.is_known_less(right, left) {
                Some(false)
            } else {
                self.recall(Relation::Less, left, right)
            }
        };
        match relation {
            Relation::Equal if self.class_constant(left).and(self.class_constant(right)).is_some() => Some(false),
            Relation::Equal if a.intersection(b).is_none() => Some(false),
            Relation::Equal => a.single().and(b.single()).map(|_| true),
            Relation::Below if a.min >= 0 && b.min >= 0 => is_less(),
            Relation::Below if a.max < 0 && b.min >= 0 => Some(false),
            Relation::Less => is_less(),
            _ => None,
        }
    }

    /// Whether `left < right` follows from an earlier test, or from how `left` is made.
    fn is_known_less(&self, left: Value, right: Value) -> bool {
        if self.graph.literal(left).is_some() || self.graph.literal(right).is_some() {
            return false;
        }
        let bound = self.range(right);
        // `right - c`, where that cannot wrap.
        let is_just_under = |value| {
            let offset = self.with_constant(value, Binary::Add).filter(|&(base, _)| base == right);
            offset.is_some_and(|(_, offset)| offset < 0 && bound.min >= 0)
        };
        // Both add a constant to one number, and neither sum can wrap.
        let as_sum = |value| {
            let (base, offset) = self.with_constant(value, Binary::Add).unwrap_or((value, 0));
            let (range, room) = (self.range(base), Range::of_kind(self.graph.kind(base)));
            let fits = |end: i64| end.checked_add(offset).is_some_and(|sum| room.contains(sum));
            (fits(range.min) && fits(range.max)).then_some((base, offset))
        };
        let is_masked =
            |(a, b): (Value, Value)| bound.min > 0 && [a, b].into_iter().any(|mask| self.is_mask_of(mask, right));
        self.recall(Relation::Less, left, right) == Some(true)
            || (bound.min >= 0 && self.recall(Relation::Below, left, right) == Some(true))
            || is_just_under(left)
            || as_sum(left).zip(as_sum(right)).is_some_and(|((a, first), (b, second))| a == b && first < second)
            || self.operands_of(left, Binary::And).is_some_and(is_masked)
            || self.operands_of(left, Binary::Rem).is_some_and(|(_, divisor)| divisor == right && bound.min > 0)
    }

    fn is_mask_of(&self, mask: Value, size: Value) -> bool {
        self.with_constant(mask, Binary::Add) == Some((size, -1))
    }

    /// The outcome of the same comparison on the way here.
    fn recall(&self, relation: Relation, left: Value, right: Value) -> Option<bool> {
        let earlier = self.find(Op::Compare(relation), &[left, right])?;
        self.range(earlier).single().map(|number| number != 0)
    }

    fn decide_identity(&self, left: Value, right: Value) -> Option<bool> {
        let (a, b) = (self.object_type(left), self.object_type(right));
        if left == right || (a.is_null && b.is_null) {
            return Some(true);
        }
        let is_disjoint = a.is_null || b.is_null || self.have_disjoint_types(left, right);
        let one_is_object = (a.is_non_null && !a.is_null) || (b.is_non_null && !b.is_null);
        ((is_disjoint && one_is_object) || self.are_distinct_objects(left, right)).then_some(false)
    }

    /// Whether the two can be the same only by being null.
    pub(super) fn have_disjoint_types(&self, a: Value, b: Value) -> bool {
        let (a, b) = (self.object_type(a), self.object_type(b));
        b.class.is_some_and(|class| a.is_instance(class, b.is_exact) == Some(false))
    }

    /// Whether the two are different objects by their origin.
    pub(super) fn are_distinct_objects(&self, a: Value, b: Value) -> bool {
        let is_new = |value: Value| matches!(self.graph[value].op, Op::New(_) | Op::NewArray(_));
        let is_constant = |value: Value| self.graph.literal(value).is_some();
        let is_older = |value: Value| is_constant(value) || self.graph[Graph::ENTRY].params.contains(&value);
        a != b
            && ((is_new(a) && (is_new(b) || is_older(b)))
                || (is_new(b) && is_older(a))
                || (is_constant(a) && is_constant(b)))
    }

    pub(super) fn fold_compare(&mut self, relation: Relation, left: Value, right: Value) -> Option<Value> {
        if let Some(holds) = self.decide(relation, left, right) {
            return Some(self.int(holds.into()));
        }
        let is_constant = |value| self.graph.literal(value).is_some();
        let simpler = if relation == Relation::Equal && is_constant(left) && !is_constant(right) {
            self.compare(relation, right, left)
        } else if let Some([left, right]) = self.without_clamp(relation, left, right) {
            self.compare(relation, left, right)
        } else {
            match self.graph.kind(left) {
                Kind::Int => self.simplify_int_comparison(relation, left, right)?,
                Kind::Long => self.narrow_long_comparison(relation, left, right)?,
                Kind::Reference => self.compare_mirrors(left, right)?,
                Kind::Float | Kind::Double => return None,
            }
        };
        Some(self.materialize(simpler))
    }

    /// A lower bound makes no difference to a comparison with a constant above it.
    fn without_clamp(&self, relation: Relation, left: Value, right: Value) -> Option<[Value; 2]> {
        match (relation, self.graph.integer(left), self.graph.integer(right)) {
            (Relation::Less, Some(constant), None) => {
                let (inner, least) = self.with_constant(right, Binary::Max)?;
                (least <= constant).then_some([left, inner])
            }
            (Relation::Less, None, Some(constant)) => {
                let (inner, least) = self.with_constant(left, Binary::Max)?;
                (least < constant).then_some([inner, right])
            }
            _ => None,
        }
    }

    fn simplify_int_comparison(&mut self, relation: Relation, left: Value, right: Value) -> Option<Condition> {
        let node = &self.graph[left];
        match (relation, node.op, self.graph.literal(right)) {
            (Relation::Equal, Op::Load(Access::CLASS), Some(Literal::Class(class))) => {
                Some(self.instance_of(node.args[0], class, true, OnNull::Impossible))
            }
            (_, Op::Order { unordered }, Some(Literal::Int(0))) => self.compare_order(relation, left, unordered, false),
            (Relation::Equal, _, Some(Literal::Int(bit @ (0 | 1)))) if node.stamp.range() == Range::new(0, 1) => {
                let condition = self.condition(left);
                Some(if bit == 1 { condition } else { !condition })
            }
            (Relation::Equal, Op::Binary(Binary::Sub | Binary::Xor), Some(Literal::Int(0))) => {
                Some(self.compare(relation, node.args[0], node.args[1]))
            }
            _ => match self.graph[right].op {
                Op::Order { unordered } if self.graph.integer(left) == Some(0) => {
                    self.compare_order(relation, right, unordered, true)
                }
                _ => None,
            },
        }
    }

    /// Compares the operands of a three-way comparison, in place of comparing it with zero, or if `flipped` zero with
    /// it.
    fn compare_order(&mut self, relation: Relation, order: Value, unordered: i8, flipped: bool) -> Option<Condition> {
        let (a, b) = (self.graph[order].args[0], self.graph[order].args[1]);
        let (a, b) = if flipped { (b, a) } else { (a, b) };
        let holds_for_nan = self.graph.kind(a) != Kind::Long && (unordered > 0) == flipped;
        match relation {
            Relation::Less if holds_for_nan => Some(!self.compare(Relation::LessOrEqual, b, a)),
            Relation::Less | Relation::Equal => Some(self.compare(relation, a, b)),
            _ => None,
        }
    }

    /// Compares ints in place of the longs that they were widened to.
    fn narrow_long_comparison(&mut self, relation: Relation, left: Value, right: Value) -> Option<Condition> {
        let is_int = |value| {
            self.is_conversion(value, Kind::Int, BasicType::Long)
                || self.graph.integer(value).is_some_and(|number| Range::INT.contains(number))
        };
        (is_int(left) && is_int(right)).then(|| {
            let [left, right] = [left, right].map(|value| self.convert(value, BasicType::Int));
            self.compare(relation, left, right)
        })
    }

    /// Compares classes in place of their mirrors.
    fn compare_mirrors(&mut self, left: Value, right: Value) -> Option<Condition> {
        let is_loaded = |value: Value| self.graph[value].op == Op::Load(Access::MIRROR);
        (is_loaded(left) && (is_loaded(right) || self.mirrored_class(right).is_some())).then(|| {
            let [left, right] = [left, right].map(|mirror| self.class_in_mirror(mirror));
            self.compare(Relation::Equal, left, right)
        })
    }

    fn decide_instance_of(&self, object: Value, class: ClassId, is_exact: bool, null: OnNull) -> Option<bool> {
        let known = self.object_type(object);
        if known.is_null && null != OnNull::Impossible {
            return Some(null == OnNull::True);
        }
        let is_root = !is_exact && class.super_class.is_none() && !class.is_interface() && !class.is_primitive();
        let answer = if is_root { true } else { known.is_instance(class, is_exact)? };
        (known.is_non_null || null == OnNull::Impossible || answer == (null == OnNull::True)).then_some(answer)
    }

    pub(super) fn fold_instance_of(
        &mut self,
        object: Value,
        class: ClassId,
        is_exact: bool,
        null: OnNull,
    ) -> Option<Value> {
        if let Some(holds) = self.decide_instance_of(object, class, is_exact, null) {
            return Some(self.int(holds.into()));
        }
        // The same test with another answer for null, as when a cast follows `instanceof`.
        let has_passed = |null| {
            let earlier = self.find(Op::InstanceOf { class, is_exact, null }, &[object]);
            earlier.is_some_and(|earlier| self.range(earlier).single() == Some(1))
        };
        if has_passed(OnNull::False) {
            return Some(self.int(1));
        }
        let known = self.object_type(object);
        let simpler = if !is_exact && class.has_no_subtypes() {
            self.instance_of(object, class, true, null)
        } else if null == OnNull::Impossible {
            return None;
        } else if known.is_non_null {
            self.instance_of(object, class, is_exact, OnNull::Impossible)
        } else if known.is_instance(class, is_exact)? {
            !self.is_null(object)
        } else {
            self.is_null(object)
        };
        Some(self.materialize(simpler))
    }

    pub(super) fn fold_dynamic_instance_of(&mut self, object: Value, class: Value, null: OnNull) -> Option<Value> {
        let known = self.object_type(object);
        if let Some(class) = self.class_constant(class) {
            Some(self.pure(Op::InstanceOf { class, is_exact: false, null }, &[object]))
        } else if null == OnNull::Impossible {
            None
        } else if known.is_null {
            Some(self.int((null == OnNull::True).into()))
        } else {
            known.is_non_null.then(|| self.pure(Op::InstanceOfDynamic(OnNull::Impossible), &[object, class]))
        }
    }

    pub(super) fn fold_is_subclass(&mut self, class: Value, target: Value) -> Option<Value> {
        let holds = class == target || self.class_constant(class)?.is_subtype_of(self.class_constant(target)?);
        Some(self.int(holds.into()))
    }
}
