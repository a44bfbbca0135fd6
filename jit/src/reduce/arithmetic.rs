//! Constant folding and algebra. Constants go to the right of commutative operations, and to the outside of sums.

use bromo_classfile::bytecode::Kind;
use bromo_layout::BasicType;

use super::{Reducer, evaluate};
use crate::ir::{Binary, Literal, Op, Range, Stamp, Unary, Value};

impl Reducer<'_> {
    pub(super) fn fold_unary(&mut self, op: Unary, operand: Value) -> Option<Value> {
        if let Some(literal) = self.graph.literal(operand) {
            return evaluate::unary(op, literal).map(|result| self.graph.constant(result));
        }
        let inner = &self.graph[operand];
        match op {
            Unary::Neg | Unary::ReverseBytes | Unary::ReverseBits if inner.op == Op::Unary(op) => Some(inner.args[0]),
            Unary::Abs if self.range(operand).min >= 0 => Some(operand),
            _ => None,
        }
    }

    pub(super) fn fold_binary(&mut self, op: Binary, left: Value, right: Value) -> Option<Value> {
        match (self.graph.literal(left), self.graph.literal(right)) {
            (Some(a), Some(b)) => return evaluate::binary(op, a, b).map(|result| self.graph.constant(result)),
            (Some(_), None) if op.is_commutative() => return Some(self.binary(op, right, left)),
            _ => {}
        }
        let kind = self.graph.kind(left);
        match (kind, self.graph.integer(right)) {
            (Kind::Float | Kind::Double, _) => self.fold_float_division(op, left, right),
            (_, Some(constant)) if op.is_shift() => self.fold_shift(op, kind, left, constant),
            (_, Some(constant)) => self.fold_with_constant(op, kind, left, constant),
            (_, None) => self.fold_variables(op, kind, left, right),
        }
    }

    /// Dividing by a power of two is multiplying by its inverse, exactly.
    fn fold_float_division(&mut self, op: Binary, left: Value, right: Value) -> Option<Value> {
        let divisor = self.graph.literal(right).filter(|_| op == Binary::Div).and_then(evaluate::real)?;
        let inverse = 1.0 / divisor;
        let is_power_of_two = divisor.to_bits() << 12 == 0 && (inverse as f32).is_normal();
        let literal = match self.graph.kind(left) {
            Kind::Float => Literal::Float((inverse as f32).to_bits()),
            _ => Literal::Double(inverse.to_bits()),
        };
        let factor = is_power_of_two.then(|| self.graph.constant(literal))?;
        Some(self.binary(Binary::Mul, left, factor))
    }

    fn fold_with_constant(&mut self, op: Binary, kind: Kind, left: Value, constant: i64) -> Option<Value> {
        use Binary::*;
        let range = self.range(left);
        let power = (constant.count_ones() == 1 && constant > 0).then(|| i64::from(constant.trailing_zeros()));
        let is_low_mask = constant >= 0 && constant & constant.wrapping_add(1) == 0;
        Some(match (op, constant) {
            (Add | Sub | Or | Xor, 0) | (Mul | Div, 1) | (And, -1) => left,
            (Mul | And, 0) | (Rem, 1 | -1) => self.integer(kind, 0),
            (Or, -1) => self.integer(kind, -1),
            (Mul | Div, -1) => self.pure(Op::Unary(Unary::Neg), &[left]),
            (Sub, _) => self.binary_with(Add, left, constant.wrapping_neg()),
            (Mul, _) if power.is_some() => self.binary_with(Shl, left, power?),
            (Div, _) if power.is_some() && range.min >= 0 => self.binary_with(Shr, left, power?),
            (Rem, _) if power.is_some() && range.min >= 0 => self.binary_with(And, left, constant - 1),
            (And, _) if is_low_mask && range.is_within(Range::new(0, constant)) => left,
            (And, 0xffff_ffff) if self.is_conversion(left, Kind::Int, BasicType::Long) => {
                self.pure(Op::ZeroExtend, &[self.graph[left].args[0]])
            }
            (Min, _) if range.max <= constant => left,
            (Max, _) if range.min >= constant => left,
            (Add | Mul | And | Or | Xor, _) => {
                let (inner, first) = self.operands_of(left, op)?;
                self.graph.integer(first)?;
                let both = self.binary_with(op, first, constant);
                self.binary(op, inner, both)
            }
            _ => return None,
        })
    }

    fn fold_shift(&mut self, op: Binary, kind: Kind, left: Value, count: i64) -> Option<Value> {
        let mask = shift_mask(kind);
        if count & mask == 0 {
            return Some(left);
        }
        if count & mask != count {
            return Some(self.binary_with(op, left, count & mask));
        }
        let (inner, first) = self.with_constant(left, op)?;
        (first + count <= mask).then(|| self.binary_with(op, inner, first + count))
    }

    fn fold_variables(&mut self, op: Binary, kind: Kind, left: Value, right: Value) -> Option<Value> {
        use Binary::*;
        match op {
            Sub | Xor if left == right => Some(self.integer(kind, 0)),
            And | Or | Min | Max if left == right => Some(left),
            Sub if self.graph.integer(left) == Some(0) => Some(self.pure(Op::Unary(Unary::Neg), &[right])),
            Add | Sub => self.fold_sum(op, left, right),
            Or | Xor => self.fold_rotation(op, kind, left, right).or_else(|| self.fold_rotation(op, kind, right, left)),
            Min | Max => {
                let (a, b) = (self.range(left), self.range(right));
                let is_left_smaller = (a.max <= b.min || b.max <= a.min).then_some(a.max <= b.min)?;
                Some(if is_left_smaller == (op == Min) { left } else { right })
            }
            _ if op.is_shift() => {
                let (count, mask) = self.with_constant(right, And)?;
                (mask & shift_mask(kind) == shift_mask(kind)).then(|| self.binary(op, left, count))
            }
            _ => None,
        }
    }

    fn fold_sum(&mut self, op: Binary, left: Value, right: Value) -> Option<Value> {
        if op == Binary::Sub {
            match self.operands_of(left, Binary::Add) {
                Some((a, b)) if a == right => return Some(b),
                Some((a, b)) if b == right => return Some(a),
                _ => {}
            }
            if let Some(((a, first), (b, second))) =
                self.with_constant(left, Binary::Add).zip(self.with_constant(right, Binary::Add))
            {
                let difference = self.binary(op, a, b);
                return Some(self.binary_with(Binary::Add, difference, first.wrapping_sub(second)));
            }
        }
        let (inner, constant) = self.with_constant(right, Binary::Add).filter(|_| op == Binary::Add)?;
        let sum = self.binary(op, left, inner);
        Some(self.binary_with(Binary::Add, sum, constant))
    }

    /// `x << n | x >>> -n`, and the same with constants.
    fn fold_rotation(&mut self, op: Binary, kind: Kind, high: Value, low: Value) -> Option<Value> {
        let (value, up) = self.operands_of(high, Binary::Shl)?;
        let (_, down) = self.operands_of(low, Binary::Ushr).filter(|&(other, _)| other == value)?;
        let width = shift_mask(kind) + 1;
        let negates = |a: Value, b: Value| {
            let is_negation = self.graph[a].op == Op::Unary(Unary::Neg) && self.graph[a].args[0] == b;
            let complement = self.operands_of(a, Binary::Sub).filter(|&(_, count)| count == b);
            is_negation || complement.is_some_and(|(whole, _)| self.graph.integer(whole) == Some(width))
        };
        let is_rotation = match (self.graph.integer(up), self.graph.integer(down)) {
            (Some(up), Some(down)) => up + down == width,
            // With a count of zero the halves overlap, which only `or` forgives.
            _ => op == Binary::Or && (negates(up, down) || negates(down, up)),
        };
        is_rotation.then(|| self.binary(Binary::RotateLeft, value, up))
    }

    pub(super) fn fold_convert(&mut self, to: BasicType, operand: Value) -> Option<Value> {
        if self.graph.kind(operand).basic_type() == to {
            return Some(operand);
        }
        if let Some(literal) = self.graph.literal(operand) {
            return evaluate::convert(literal, to).map(|result| self.graph.constant(result));
        }
        let stamp = self.stamp(operand);
        let is_widened =
            self.graph[operand].op == Op::ZeroExtend || self.is_conversion(operand, Kind::Int, BasicType::Long);
        match (stamp, Stamp::of_type(to)) {
            (Stamp::Int(range), Stamp::Int(room)) if range.is_within(room) => Some(operand),
            (Stamp::Long(_), Stamp::Int(_)) if is_widened => Some(self.graph[operand].args[0]),
            _ => None,
        }
    }

    pub(super) fn is_conversion(&self, value: Value, from: Kind, to: BasicType) -> bool {
        let node = &self.graph[value];
        node.op == Op::Convert(to) && self.graph.kind(node.args[0]) == from
    }

    pub(super) fn fold_bits(&mut self, op: Op, operand: Value) -> Option<Value> {
        let result = match (op, self.graph[operand].op) {
            (Op::Reinterpret, Op::Reinterpret) => return Some(self.graph[operand].args[0]),
            (Op::Reinterpret, Op::Constant(literal)) => evaluate::reinterpret(literal)?,
            (Op::ZeroExtend, Op::Constant(Literal::Int(number))) => Literal::Long((number as u32).into()),
            _ => return None,
        };
        Some(self.graph.constant(result))
    }

    pub(super) fn fold_order(&mut self, unordered: i8, left: Value, right: Value) -> Option<Value> {
        let order = match (self.graph.literal(left)?, self.graph.literal(right)?) {
            (Literal::Long(a), Literal::Long(b)) => Some(a.cmp(&b)),
            (a, b) => evaluate::real(a)?.partial_cmp(&evaluate::real(b)?),
        };
        Some(self.int(order.map_or(unordered.into(), |order| order as i32)))
    }

    pub(super) fn fold_select(&mut self, selector: Value, yes: Value, no: Value) -> Option<Value> {
        let condition = self.condition(selector);
        if let Some(holds) = self.truth(condition).or((yes == no).then_some(true)) {
            return Some(if holds { yes } else { no });
        }
        match (self.graph.literal(yes), self.graph.literal(no)) {
            (Some(Literal::Int(1)), Some(Literal::Int(0))) => Some(self.materialize(condition)),
            (Some(Literal::Int(0)), Some(Literal::Int(1))) => Some(self.materialize(!condition)),
            _ => (condition.value != selector).then(|| self.select(condition, yes, no)),
        }
    }
}

fn shift_mask(kind: Kind) -> i64 {
    if kind == Kind::Int { 31 } else { 63 }
}
