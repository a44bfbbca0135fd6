//! Arithmetic on lanes, and reductions.

use bromo_layout::BasicType;

use super::Vectors;
use crate::ir::{Binary, Op, Relation, Unary, Value, VectorOp};

impl Vectors<'_, '_> {
    pub fn unary(&mut self, op: Unary, vector: Value) -> Value {
        let sign = self.sign_bit();
        match op {
            Unary::ReverseBytes if self.lanes.shift() == 0 => vector,
            _ if self.has(VectorOp::Unary(op)) => self.emit(VectorOp::Unary(op), &[vector]),
            Unary::Neg if self.lanes.is_float() => self.binary_with(Binary::Xor, vector, sign),
            Unary::Abs if self.lanes.is_float() => self.binary_with(Binary::And, vector, !sign),
            Unary::Neg => {
                let zero = self.constant(0);
                self.binary(Binary::Sub, zero, vector)
            }
            Unary::Abs => {
                let (is_negative, negated) = (self.is_negative(vector), self.unary(Unary::Neg, vector));
                self.blend(is_negative, negated, vector)
            }
            Unary::ReverseBits => self.reverse_bits(vector),
            Unary::BitCount => self.count_bits(vector),
            Unary::LeadingZeros => self.count_leading_zeros(vector),
            Unary::TrailingZeros => self.count_trailing_zeros(vector),
            _ => unreachable!("the caller has asked whether there is {op:?}"),
        }
    }

    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        match op {
            _ if self.has(VectorOp::Binary(op)) => self.emit(VectorOp::Binary(op), &[left, right]),
            Binary::Mul if self.lanes.ty == BasicType::Byte => self.multiply_bytes(left, right),
            Binary::Mul => self.multiply_longs(left, right),
            Binary::Min | Binary::Max => self.choose(op, Relation::Less, left, right),
            _ if op.is_shift() => self.shift_each(op, left, right),
            _ => self.one_by_one(Op::Binary(op), self.lanes.ty, &[left, right]),
        }
    }

    fn is_negative(&mut self, vector: Value) -> Value {
        let zero = self.constant(0);
        self.compare(Relation::Less, vector, zero)
    }

    fn multiply_bytes(&mut self, left: Value, right: Value) -> Value {
        let shorts = &mut self.paired();
        let even = shorts.binary(Binary::Mul, left, right);
        let (high, factor) = (shorts.binary_with(Binary::And, left, 0xff00), shorts.shift_by(Binary::Ushr, right, 8));
        let (even, odd) = (shorts.binary_with(Binary::And, even, 0xff), shorts.binary(Binary::Mul, high, factor));
        shorts.binary(Binary::Or, even, odd)
    }

    fn multiply_longs(&mut self, left: Value, right: Value) -> Value {
        let [left_high, right_high] = [left, right].map(|factor| self.shift_by(Binary::Ushr, factor, 32));
        let pairs = [[left, right], [left_high, right], [left, right_high]];
        let [low, first, second] = pairs.map(|pair| self.emit(VectorOp::WideProduct { is_signed: false }, &pair));
        let middle = self.binary(Binary::Add, first, second);
        let high = self.shift_by(Binary::Shl, middle, 32);
        self.binary(Binary::Add, low, high)
    }

    /// The minimum or the maximum, by that relation.
    fn choose(&mut self, op: Binary, relation: Relation, left: Value, right: Value) -> Value {
        let is_less = self.compare(relation, left, right);
        if op == Binary::Min { self.blend(is_less, left, right) } else { self.blend(is_less, right, left) }
    }

    /// The minimum or the maximum, without sign.
    pub fn unsigned(&mut self, op: Binary, left: Value, right: Value) -> Value {
        match self.has(VectorOp::Unsigned(op)) {
            true => self.emit(VectorOp::Unsigned(op), &[left, right]),
            false => self.choose(op, Relation::Below, left, right),
        }
    }

    pub fn saturating(&mut self, op: Binary, is_signed: bool, left: Value, right: Value) -> Value {
        if self.has(VectorOp::Saturating { op, is_signed }) {
            return self.emit(VectorOp::Saturating { op, is_signed }, &[left, right]);
        }
        if !is_signed {
            let room = if op == Binary::Add { self.not(left) } else { left };
            let taken = self.unsigned(Binary::Min, room, right);
            return self.binary(op, left, taken);
        }
        // A sum has overflowed if it has moved against the sign of its right operand, and a difference if with it.
        let wrapped = self.binary(op, left, right);
        let (low, high) = if op == Binary::Add { (wrapped, left) } else { (left, wrapped) };
        let (has_moved, is_negative) = (self.compare(Relation::Less, low, high), self.is_negative(right));
        let has_overflowed = self.binary(Binary::Xor, has_moved, is_negative);
        let (signs, least) = (self.is_negative(wrapped), self.sign_bit());
        let extreme = self.binary_with(Binary::Xor, signs, least);
        self.blend(has_overflowed, extreme, wrapped)
    }

    /// The bits of the lane that changes no result of `op`.
    pub fn identity(&self, op: Binary) -> i64 {
        let infinity = match self.lanes.ty {
            BasicType::Float => Some(f32::INFINITY.to_bits().into()),
            BasicType::Double => Some(f64::INFINITY.to_bits() as i64),
            _ => None,
        };
        match op {
            Binary::Mul => Self::bits_of(self.lanes, 1),
            Binary::And => -1,
            Binary::Min => infinity.unwrap_or(!self.sign_bit()),
            Binary::Max => infinity.unwrap_or(0) | self.sign_bit(),
            _ => 0,
        }
    }

    /// Combines all lanes into a scalar, by halves.
    pub fn reduce(&mut self, op: Binary, vector: Value) -> Value {
        if self.lanes.count == 1 {
            return self.extract(vector, 0);
        }
        if self.lanes.count == 2 && self.lanes.ty == BasicType::Byte {
            return self.reduce_in_order(op, vector);
        }
        let half = &mut self.with(self.lanes.with_count(self.lanes.count / 2));
        let [low, high] = [0, 1].map(|index| half.emit(VectorOp::Part(index), &[vector]));
        let both = half.binary(op, low, high);
        half.reduce(op, both)
    }

    /// The same from the first lane to the last.
    pub fn reduce_in_order(&mut self, op: Binary, vector: Value) -> Value {
        let first = self.extract(vector, 0);
        let total = (1..self.lanes.count).fold(first, |total, index| {
            let lane = self.extract(vector, index);
            self.ir.binary(op, total, lane)
        });
        self.ir.narrow(total, self.lanes.ty)
    }
}
