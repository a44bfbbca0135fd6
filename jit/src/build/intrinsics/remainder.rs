//! `frem` and `drem`.

use bromo_classfile::bytecode::Kind;
use bromo_layout::BasicType;
use bromo_runtime::Leaf;

use super::{Builder, Flow};
use crate::build::paths::RARE;
use crate::ir::{Binary, Op, Relation, Unary, Value};

/// Below this, every integer is a double.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

impl Builder<'_> {
    pub(in crate::build) fn float_remainder(&mut self, kind: Kind, dividend: Value, divisor: Value) -> Flow<Value> {
        let cpu = self.compilation.cpu;
        if !cpu.has_fused_multiply_add() || !cpu.has_rounding() {
            let leaf = if kind == Kind::Float { Leaf::FloatRemainder } else { Leaf::DoubleRemainder };
            return Ok(self.ir.pure(Op::Math(leaf), &[dividend, divisor]));
        }
        if kind == Kind::Double {
            return self.remainder_by_quotient(dividend, divisor);
        }
        // A remainder is exact, so it is the same in either precision.
        let [dividend, divisor] = [dividend, divisor].map(|float| self.ir.convert(float, BasicType::Double));
        self.remainder_by_quotient(dividend, divisor).map(|remainder| self.ir.convert(remainder, BasicType::Float))
    }

    /// Rounding can only make the whole part of the quotient too large, and then what it leaves is negative. Otherwise
    /// that is the remainder, which a fused multiplication gives exactly. An infinite operand leaves NaN.
    fn remainder_by_quotient(&mut self, dividend: Value, divisor: Value) -> Flow<Value> {
        let [magnitude, step] = [dividend, divisor].map(|number| self.ir.pure(Op::Unary(Unary::Abs), &[number]));
        let ratio = self.ir.binary(Binary::Div, magnitude, step);
        let quotient = self.ir.pure(Op::Unary(Unary::Floor), &[ratio]);
        let step_down = self.ir.pure(Op::Unary(Unary::Neg), &[step]);
        let rest = self.ir.pure(Op::FusedMultiplyAdd, &[quotient, step_down, magnitude]);

        let by_leaf = |builder: &mut Self| {
            let remainder = builder.ir.pure(Op::Math(Leaf::DoubleRemainder), &[dividend, divisor]);
            builder.complete(remainder)
        };
        let with_sign = |builder: &mut Self| {
            let [rest, dividend] = [rest, dividend].map(|number| builder.ir.pure(Op::Reinterpret, &[number]));
            let sign = builder.ir.binary_with(Binary::And, dividend, i64::MIN);
            let bits = builder.ir.binary(Binary::Or, rest, sign);
            let remainder = builder.ir.pure(Op::Reinterpret, &[bits]);
            builder.complete(remainder)
        };
        let if_exact = |builder: &mut Self| {
            let zero = builder.double_constant(0.0);
            let is_remainder = builder.ir.compare(Relation::LessOrEqual, zero, rest);
            builder.either((is_remainder, 1.0 - RARE), with_sign, by_leaf)
        };
        let limit = self.double_constant(EXACT_INTEGERS);
        let is_exact = self.ir.compare(Relation::Less, ratio, limit);
        let outcomes = self.either((is_exact, 1.0 - RARE), if_exact, by_leaf)?;
        self.merge(outcomes)?.result().ok_or_else(|| self.give_up("a remainder is missing"))
    }

    fn double_constant(&mut self, number: f64) -> Value {
        let bits = self.ir.long(number.to_bits() as i64);
        self.ir.pure(Op::Reinterpret, &[bits])
    }
}
