//! `Math`, and the bit operations of the boxes.

use bromo_classfile::bytecode::Kind;
use bromo_layout::BasicType;
use bromo_runtime::Leaf;
use bromo_runtime::intrinsics::{BitIntrinsic, MathIntrinsic};

use super::{Builder, Expansion};
use crate::ir::{Binary, Literal, Op, Relation, Unary, Value};

impl Builder<'_> {
    pub(super) fn math_intrinsic(&mut self, function: MathIntrinsic, args: &[Value]) -> Expansion {
        let cpu = self.compilation.cpu;
        let op = match function {
            MathIntrinsic::Abs => Op::Unary(Unary::Abs),
            MathIntrinsic::Sqrt => Op::Unary(Unary::Sqrt),
            MathIntrinsic::Min => Op::Binary(Binary::Min),
            MathIntrinsic::Max => Op::Binary(Binary::Max),
            MathIntrinsic::Floor if cpu.has_rounding() => Op::Unary(Unary::Floor),
            MathIntrinsic::Ceil if cpu.has_rounding() => Op::Unary(Unary::Ceil),
            MathIntrinsic::Rint if cpu.has_rounding() => Op::Unary(Unary::Rint),
            MathIntrinsic::Fma if cpu.has_fused_multiply_add() => Op::FusedMultiplyAdd,
            MathIntrinsic::MultiplyHigh => Op::Binary(Binary::MulHigh),
            MathIntrinsic::Transcendental(Leaf::Pow)
                if self.ir.graph.literal(args[1]) == Some(Literal::Double(2f64.to_bits())) =>
            {
                let square = self.ir.binary(Binary::Mul, args[0], args[0]);
                return self.expand_to(square);
            }
            MathIntrinsic::Transcendental(leaf) => Op::Math(leaf),
            MathIntrinsic::MultiplyExact if self.ir.graph.kind(args[0]) == Kind::Long && self.may_require() => {
                return self.multiply_exactly(args[0], args[1]);
            }
            _ => return Ok(None),
        };
        let result = self.ir.pure(op, args);
        self.expand_to(result)
    }

    /// The product fits if its upper half only repeats the sign of its lower half.
    fn multiply_exactly(&mut self, left: Value, right: Value) -> Expansion {
        let [a, b] = [left, right].map(|factor| self.ir.range(factor));
        let low = self.ir.binary(Binary::Mul, left, right);
        if [a.min, a.max].iter().all(|end| end.checked_mul(b.min).and(end.checked_mul(b.max)).is_some()) {
            return self.expand_to(low);
        }
        let high = self.ir.binary(Binary::MulHigh, left, right);
        let sign = self.ir.binary_with(Binary::Shr, low, 63);
        let fits = self.ir.compare(Relation::Equal, high, sign);
        self.require(fits)?;
        self.expand_to(low)
    }

    pub(super) fn bit_intrinsic(&mut self, function: BitIntrinsic, args: &[Value]) -> Expansion {
        let cpu = self.compilation.cpu;
        let op = match function {
            BitIntrinsic::LeadingZeros if cpu.has_leading_zeros() => Op::Unary(Unary::LeadingZeros),
            BitIntrinsic::TrailingZeros if cpu.has_trailing_zeros() => Op::Unary(Unary::TrailingZeros),
            BitIntrinsic::BitCount if cpu.has_bit_count() => Op::Unary(Unary::BitCount),
            BitIntrinsic::ReverseBytes => Op::Unary(Unary::ReverseBytes),
            BitIntrinsic::Compress if cpu.has_bit_compression() => Op::Binary(Binary::CompressBits),
            BitIntrinsic::Expand if cpu.has_bit_compression() => Op::Binary(Binary::ExpandBits),
            BitIntrinsic::FloatToHalf if cpu.has_half_floats() => Op::Unary(Unary::ToHalf),
            BitIntrinsic::HalfToFloat if cpu.has_half_floats() => Op::Unary(Unary::FromHalf),
            BitIntrinsic::Reinterpret => Op::Reinterpret,
            BitIntrinsic::FloatToIntBits => {
                return self.canonical_bits(args[0], BasicType::Int, f32::NAN.to_bits().into());
            }
            BitIntrinsic::DoubleToLongBits => {
                return self.canonical_bits(args[0], BasicType::Long, f64::NAN.to_bits() as i64);
            }
            _ => return Ok(None),
        };
        let result = self.ir.pure(op, args);
        self.expand_to(result)
    }

    fn canonical_bits(&mut self, number: Value, ty: BasicType, nan: i64) -> Expansion {
        let bits = self.ir.pure(Op::Reinterpret, &[number]);
        let nan = if ty == BasicType::Int { self.ir.int(nan as i32) } else { self.ir.long(nan) };
        let is_number = self.ir.compare(Relation::LessOrEqual, number, number);
        let result = self.ir.select(is_number, bits, nan);
        self.expand_to(result)
    }
}
