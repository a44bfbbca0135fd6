//! Conditions. Each is computed into the flags where it is used, and into a register only if its value is needed.

use bromo_arch::x64::sequences::Word;
use bromo_arch::x64::{Cond, Mem, Precision, RSP, Reg, W8, W32, W64, Width};
use bromo_layout::{Class, ClassId, Header};
use cranelift_entity::EntitySet;

use super::SCRATCH;
use super::emitter::Emitter;
use super::lowering::Lowering;
use super::operands::{Fpr, Gpr, Homes, Source};
use crate::ir::{Binary, Block, Exit, OnNull, Op, Range, Relation, Value};

#[derive(Clone, Copy)]
pub struct Test {
    kind: TestKind,
    is_negated: bool,
}

#[derive(Clone, Copy)]
enum TestKind {
    Integers(Cond, Width, Gpr, Source),
    /// Whether the two have no bit in common.
    Disjoint(Width, Gpr, Source),
    Overflows(Binary, Width, Gpr, Gpr),
    Floats(Relation, Precision, Fpr, Fpr),
    Object(Gpr, OnNull, Target),
    Class(Gpr, Target),
}

#[derive(Clone, Copy)]
enum Target {
    Exactly(ClassId),
    /// With a temporary, if the display cannot answer.
    Known(ClassId, Option<Gpr>),
    Dynamic(Gpr, Gpr),
}

impl Test {
    /// Sets the flags, and gives the condition under which the test holds.
    pub fn emit(self, a: &mut Emitter<'_>, r: Homes<'_>) -> Cond {
        let mut cond = Cond::Equal;
        match self.kind {
            TestKind::Integers(relation, width, left, right) => {
                cond = relation;
                match right {
                    Source::Immediate(0) => a.test(width, r[left], r[left]),
                    _ => a.cmp(width, r[left], r.get(right)),
                }
            }
            TestKind::Disjoint(width, left, right) => a.test(width, r[left], r.get(right)),
            TestKind::Overflows(op, width, left, right) => {
                cond = Cond::Overflow;
                a.mov(width, SCRATCH, r[left]);
                match op {
                    Binary::Add => a.add(width, SCRATCH, r[right]),
                    Binary::Sub => a.sub(width, SCRATCH, r[right]),
                    _ => a.imul(width, SCRATCH, r[right]),
                }
            }
            TestKind::Floats(relation, precision, left, right) => {
                a.ucomis(precision, r[right], r[left]);
                cond = float_condition(a, relation);
            }
            TestKind::Object(object, null, target) => test_object(a, r, r[object], null, target),
            TestKind::Class(class, target) => test_class(a, r, r[class], target),
        }
        if self.is_negated { cond.negate() } else { cond }
    }
}

/// After comparing the right operand with the left.
fn float_condition(a: &mut Emitter<'_>, relation: Relation) -> Cond {
    match relation {
        Relation::Less | Relation::Below => Cond::Above,
        Relation::LessOrEqual => Cond::AboveEqual,
        Relation::Equal => {
            let ordered = a.new_label();
            a.jcc_short(Cond::NoParity, ordered);
            a.test(W64, RSP, RSP);
            a.bind(ordered);
            Cond::Equal
        }
    }
}

fn test_object(a: &mut Emitter<'_>, r: Homes<'_>, object: Reg, null: OnNull, target: Target) {
    let done = a.new_label();
    // Null skips the rest, with the zero flag already giving its answer.
    match null {
        OnNull::Impossible => {}
        OnNull::True => {
            a.test(W32, object, object);
            a.jcc_short(Cond::ZERO, done);
        }
        OnNull::False => {
            a.cmp(W32, object, 1);
            a.jcc_short(Cond::Below, done);
        }
    }
    if let Target::Exactly(class) = target {
        // Shorter than masking.
        let flags = Header::CLASS_MASK.trailing_zeros();
        a.mov(W32, SCRATCH, Mem::header(object));
        a.shr(W32, SCRATCH, flags);
        a.cmp(W32, SCRATCH, class.bits() >> flags);
    } else {
        a.load_class(SCRATCH, object);
        test_class(a, r, SCRATCH, target);
    }
    a.bind(done);
}

fn test_class(a: &mut Emitter<'_>, r: Homes<'_>, class: Reg, target: Target) {
    let finish = move |target: Word, temp: Reg| {
        move |a: &mut Emitter<'_>, _: Homes<'_>| a.finish_subtype_test(class, target, temp)
    };
    match target {
        Target::Exactly(target) => a.cmp(W32, class, target.bits()),
        Target::Known(target, None) => {
            let unused = a.new_label();
            let may_miss = a.test_subtype(class, target, SCRATCH, unused);
            debug_assert!(!may_miss);
        }
        Target::Known(target, Some(temp)) => {
            a.with_slow_path(
                |a, miss| _ = a.test_subtype(class, target, r[temp], miss),
                finish(target.into(), r[temp]),
            );
        }
        Target::Dynamic(target, temp) => {
            let same = a.new_label();
            a.cmp(W32, class, r[target]);
            a.jcc_short(Cond::Equal, same);
            a.with_slow_path(
                |a, miss| a.test_dynamic_subtype(class, r[target], r[temp], miss),
                finish(r[target].into(), r[temp]),
            );
            a.bind(same);
        }
    }
}

impl Lowering<'_> {
    pub(super) fn is_condition(&self, value: Value) -> bool {
        let is_test = matches!(
            self.graph[value].op,
            Op::Compare(_) | Op::Overflows(_) | Op::InstanceOf { .. } | Op::InstanceOfDynamic(_) | Op::IsSubclass
        );
        is_test || self.negated(value).is_some()
    }

    /// The condition of which `value` is the negation.
    fn negated(&self, value: Value) -> Option<Value> {
        let node = &self.graph[value];
        let flips = node.op == Op::Binary(Binary::Xor) && self.graph.integer(node.args[1]) == Some(1);
        flips.then(|| node.args[0]).filter(|&inner| self.is_condition(inner))
    }

    /// Whether a user in `block` computes the condition itself. A type test is too slow to repeat in a loop.
    fn is_fused(&self, condition: Value, block: Option<Block>) -> bool {
        let node = &self.graph[condition];
        self.is_condition(condition) && (matches!(node.op, Op::Compare(_) | Op::Binary(_)) || node.block == block)
    }

    pub(super) fn find_materialized_conditions(&mut self) {
        let graph = self.graph;
        let mut seen_states = EntitySet::new();
        for &block in self.cfg.order().iter().rev() {
            self.note_uses(graph[block].exit.args(), matches!(graph[block].exit, Exit::Branch { .. }), block);
            for &value in graph[block].body.iter().rev() {
                let node = &graph[value];
                match self.negated(value) {
                    Some(_) if !self.materialized.contains(value) => {}
                    negated => self.note_uses(
                        &node.args,
                        negated.is_some() || matches!(node.op, Op::Guard { .. } | Op::Select),
                        block,
                    ),
                }
                let frames = node.state.into_iter().flat_map(|state| graph.frames(state));
                for frame in frames.take_while(|&frame| seen_states.insert(frame)) {
                    graph[frame].slots.iter().flatten().for_each(|&slot| self.note_value_use(slot));
                }
            }
        }
    }

    fn note_uses(&mut self, args: &[Value], tests_first: bool, block: Block) {
        let (tested, read) = args.split_at(tests_first.into());
        for &(mut condition) in tested {
            while let Some(inner) = self.negated(condition) {
                condition = inner;
            }
            if !self.is_fused(condition, Some(block)) {
                self.materialized.insert(condition);
            }
        }
        for &value in read {
            self.note_value_use(value);
        }
    }

    fn note_value_use(&mut self, value: Value) {
        self.materialized.insert(value);
        if matches!(self.graph[value].op, Op::Virtual(_)) {
            for &field in &self.graph[value].args {
                self.note_value_use(field);
            }
        }
    }

    /// The object whose header a test in `block` reads first of all.
    pub(super) fn object_tested(&self, condition: Value, block: Option<Block>) -> Option<Value> {
        let node = &self.graph[condition];
        let reads_header = matches!(node.op, Op::InstanceOf { null: OnNull::Impossible, .. });
        (reads_header && self.is_fused(condition, block) && !self.materialized.contains(condition))
            .then(|| node.args[0])
    }

    /// Declares the operands with which an instruction in `block` tests that `condition` is not zero.
    pub(super) fn test(&mut self, condition: Value, block: Option<Block>) -> Test {
        if let Some(inner) = self.negated(condition) {
            let test = self.test(inner, block);
            return Test { is_negated: !test.is_negated, ..test };
        }
        let is_at_hand = self.materialized.contains(condition) && !matches!(self.graph[condition].op, Op::Compare(_));
        let kind = match self.is_fused(condition, block) && !is_at_hand {
            true => self.compute(condition),
            false => TestKind::Integers(Cond::NotEqual, W32, self.read(condition), Source::Immediate(0)),
        };
        Test { kind, is_negated: false }
    }

    fn compute(&mut self, condition: Value) -> TestKind {
        let node = &self.graph[condition];
        let args = &node.args[..];
        match node.op {
            Op::Compare(relation) if self.is_float(args[0]) => {
                TestKind::Floats(relation, self.precision(args[0]), self.read_float(args[0]), self.read_float(args[1]))
            }
            Op::Compare(relation) => self.compare_integers(relation, args[0], args[1]),
            Op::Overflows(op) => TestKind::Overflows(op, self.width(args[0]), self.read(args[0]), self.read(args[1])),
            Op::InstanceOf { class, is_exact, null } => {
                let needs_cache = class.depth == Class::NOT_IN_DISPLAY && !class.has_no_subtypes();
                let target = if is_exact {
                    Target::Exactly(class)
                } else {
                    Target::Known(class, needs_cache.then(|| self.temporary()))
                };
                TestKind::Object(self.read(args[0]), null, target)
            }
            Op::InstanceOfDynamic(null) => {
                TestKind::Object(self.read(args[0]), null, Target::Dynamic(self.read(args[1]), self.temporary()))
            }
            _ => TestKind::Class(self.read(args[0]), Target::Dynamic(self.read(args[1]), self.temporary())),
        }
    }

    fn compare_integers(&mut self, relation: Relation, left: Value, right: Value) -> TestKind {
        let (width, source) = (self.width(left), &self.graph[left]);
        let cond = match relation {
            Relation::Equal => Cond::Equal,
            Relation::Less => Cond::Less,
            Relation::Below => Cond::Below,
            Relation::LessOrEqual => Cond::LessEqual,
        };
        let is_masked = source.op == Op::Binary(Binary::And) && self.immediate(source.args[1]).is_some();
        if is_masked && relation == Relation::Equal && self.immediate(right) == Some(0) {
            TestKind::Disjoint(width, self.read(source.args[0]), self.source(source.args[1]))
        } else if self.immediate(left).is_some() {
            TestKind::Integers(cond.swap(), width, self.read(right), self.source(left))
        } else {
            TestKind::Integers(cond, width, self.read(left), self.source(right))
        }
    }

    pub(super) fn condition_value(&mut self, value: Value) {
        debug_assert!(self.graph[value].stamp.range().is_within(Range::new(0, 1)));
        let test = match self.negated(value) {
            Some(_) => self.test(value, self.graph[value].block),
            None => Test { kind: self.compute(value), is_negated: false },
        };
        let result = self.write(value);
        self.pure(move |a, r| {
            let cond = test.emit(a, r);
            a.setcc(cond, r[result]);
            a.movzx(W8, r[result], r[result]);
        });
    }

    pub(super) fn select(&mut self, value: Value, condition: Value, yes: Value, no: Value) {
        let test = self.test(condition, self.graph[value].block);
        let (width, yes, result) = (self.width(value), self.read(yes), self.update(no, value));
        self.pure(move |a, r| {
            let cond = test.emit(a, r);
            a.cmov(cond, width, r[result], r[yes]);
        });
    }
}
