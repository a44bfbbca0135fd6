//! What guards and branches have shown about values. A fact holds in the rest of its block, and in those it dominates.

use bromo_classfile::bytecode::Kind;
use cranelift_entity::SecondaryMap;

use super::{Condition, Reducer};
use crate::ir::{Block, ObjectType, OnNull, Op, Range, Relation, Stamp, Value};

/// Older facts about a value are not searched, which keeps compilation linear.
const SEARCH_DEPTH: usize = 24;

#[derive(Default)]
pub struct Facts {
    latest: SecondaryMap<Value, Option<u32>>,
    all: Vec<Fact>,
}

/// It includes what was known before.
struct Fact {
    block: Block,
    stamp: Stamp,
    previous: Option<u32>,
}

impl Reducer<'_> {
    /// What is known of `value` here.
    pub fn stamp(&self, value: Value) -> Stamp {
        let fact = |index: Option<u32>| index.map(|index| &self.facts.all[index as usize]);
        std::iter::successors(fact(self.facts.latest[value]), |newer| fact(newer.previous))
            .take(SEARCH_DEPTH)
            .find(|fact| self.dominators.dominates_focus(fact.block))
            .map_or(self.graph[value].stamp, |fact| fact.stamp)
    }

    pub fn range(&self, value: Value) -> Range {
        self.stamp(value).range()
    }

    pub fn object_type(&self, value: Value) -> ObjectType {
        self.stamp(value).object()
    }

    /// Records that `value` has this stamp from here on.
    pub fn refine(&mut self, value: Value, stamp: Stamp) {
        let known = self.stamp(value);
        let stamp = known.intersection(stamp);
        if stamp != known && self.graph.literal(value).is_none() {
            let previous = self.facts.latest[value].replace(self.facts.all.len() as u32);
            self.facts.all.push(Fact { block: self.block, stamp, previous });
        }
    }

    /// Records that `condition` is true from here on, with all that follows from it.
    pub fn assume(&mut self, Condition { value, holds }: Condition) {
        self.refine(value, Stamp::Int(Range::exactly(holds.into())));
        let node = &self.graph[value];
        match node.op {
            Op::Compare(relation) => self.assume_relation(relation, node.args[0], node.args[1], holds),
            Op::InstanceOf { class, is_exact, null } => {
                let mut object = match (holds, is_exact) {
                    (true, true) => ObjectType::exactly(class),
                    (true, false) => ObjectType::subtype_of(class),
                    (false, _) => ObjectType::ANY,
                };
                object.is_non_null = null != if holds { OnNull::True } else { OnNull::False };
                self.refine(node.args[0], Stamp::Reference(object));
            }
            _ => {}
        }
    }

    fn assume_relation(&mut self, relation: Relation, left: Value, right: Value, holds: bool) {
        match self.graph.kind(left) {
            Kind::Int | Kind::Long => self.assume_ordering(relation, left, right, holds),
            // Equality lends nullness but no class, since code motion looks only at type tests to keep loads safe.
            Kind::Reference => {
                let other = self.object_type(right);
                if other.is_null {
                    self.refine(left, if holds { Stamp::Reference(ObjectType::NULL) } else { Stamp::NON_NULL });
                } else if holds && other.is_non_null {
                    self.refine(left, Stamp::NON_NULL);
                }
            }
            Kind::Float | Kind::Double => {}
        }
    }

    fn assume_ordering(&mut self, relation: Relation, left: Value, right: Value, holds: bool) {
        let (a, b) = (self.range(left), self.range(right));
        let at_most = |max| Range::new(i64::MIN, max);
        let at_least = |min| Range::new(min, i64::MAX);
        let (new_a, new_b) = match (relation, holds) {
            (Relation::Equal, true) => (b, a),
            (Relation::Equal, false) => (without(a, b), without(b, a)),
            (Relation::Less, true) => (at_most(b.max.saturating_sub(1)), at_least(a.min.saturating_add(1))),
            (Relation::Less, false) => (at_least(b.min), at_most(a.max)),
            (Relation::Below, true) if b.min >= 0 => {
                (Range::new(0, b.max - 1), at_least(a.min.max(0).saturating_add(1)))
            }
            _ => return,
        };
        for (value, range) in [(left, new_a), (right, new_b)] {
            self.refine(value, self.graph[value].stamp.with_range(range));
        }
    }
}

/// `range` less a single value, which helps only at one of its ends.
fn without(range: Range, excluded: Range) -> Range {
    match excluded.single() {
        Some(number) if number == range.min => Range::new(number.saturating_add(1), range.max),
        Some(number) if number == range.max => Range::new(range.min, number.saturating_sub(1)),
        _ => range,
    }
}
