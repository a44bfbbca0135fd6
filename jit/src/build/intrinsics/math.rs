//! `Math`, and the bit operations of the boxes.

use bromo_layout::BasicType;
use bromo_runtime::Leaf;
use bromo_runtime::intrinsics::{BitIntrinsic, MathIntrinsic};

use super::{Builder, Expansion};
use crate::build::paths::RARE;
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
            MathIntrinsic::UnsignedMultiplyHigh => Op::Binary(Binary::UnsignedMulHigh),
            MathIntrinsic::Round if cpu.has_rounding() => return self.round(args[0]),
            MathIntrinsic::Signum => return self.signum(args[0]),
            MathIntrinsic::Transcendental(Leaf::Pow)
                if self.ir.graph.literal(args[1]) == Some(Literal::Double(2f64.to_bits())) =>
            {
                let square = self.ir.binary(Binary::Mul, args[0], args[0]);
                return self.expand_to(square);
            }
            MathIntrinsic::Transcendental(Leaf::Pow)
                if self.ir.graph.literal(args[1]) == Some(Literal::Double(0.5f64.to_bits())) =>
            {
                return self.power_of_a_half(args);
            }
            MathIntrinsic::Transcendental(leaf) => Op::Math(leaf),
            // The overloads for a long and an int call those for two longs.
            _ if args.len() != 2 || self.ir.graph.kind(args[0]) != self.ir.graph.kind(args[1]) => return Ok(None),
            MathIntrinsic::AddExact => return self.exactly(Binary::Add, args),
            MathIntrinsic::SubtractExact => return self.exactly(Binary::Sub, args),
            MathIntrinsic::MultiplyExact => return self.exactly(Binary::Mul, args),
            MathIntrinsic::FloorMod if self.ir.range(args[1]).min > 0 => return self.floor_modulus(args[0], args[1]),
            _ => return Ok(None),
        };
        let result = self.ir.pure(op, args);
        self.expand_to(result)
    }

    /// For a positive base, the leaf function also takes the square root.
    fn power_of_a_half(&mut self, args: &[Value]) -> Expansion {
        let zero = self.ir.graph.constant(Literal::Double(0));
        let is_positive = self.ir.compare(Relation::Less, zero, args[0]);
        let compute = |builder: &mut Self, op, args| {
            let result = builder.ir.pure(op, args);
            builder.complete(result)
        };
        let general = |builder: &mut Self| compute(builder, Op::Math(Leaf::Pow), args);
        self.either((!is_positive, RARE), general, |builder| compute(builder, Op::Unary(Unary::Sqrt), &args[..1]))
            .map(Some)
    }

    /// Without branches, so that a loop of them can be vectorised. A zero or NaN stays as it is.
    fn signum(&mut self, number: Value) -> Expansion {
        let ty = self.ir.graph.kind(number).basic_type();
        let (sign, one) = match ty {
            BasicType::Float => (i32::MIN.into(), 1f32.to_bits().into()),
            _ => (i64::MIN, 1f64.to_bits() as i64),
        };
        let (bits, size) = (self.ir.pure(Op::Reinterpret, &[number]), self.ir.pure(Op::Unary(Unary::Abs), &[number]));
        let (sign, zero) = (self.ir.binary_with(Binary::And, bits, sign), self.ir.graph.constant(Literal::zero(ty)));
        let (unit, has_size) =
            (self.ir.binary_with(Binary::Or, sign, one), self.ir.compare(Relation::Less, zero, size));
        let chosen = self.ir.select(has_size, unit, bits);
        let result = self.ir.pure(Op::Reinterpret, &[chosen]);
        self.expand_to(result)
    }

    /// Also without branches. Adding a half first would round twice.
    fn round(&mut self, number: Value) -> Expansion {
        let (ty, half) = match self.ir.graph.kind(number).basic_type() {
            BasicType::Float => (BasicType::Int, Literal::Float(0.5f32.to_bits())),
            _ => (BasicType::Long, Literal::Double(0.5f64.to_bits())),
        };
        let (floor, half) = (self.ir.pure(Op::Unary(Unary::Floor), &[number]), self.ir.graph.constant(half));
        let (whole, fraction) = (self.ir.convert(floor, ty), self.ir.binary(Binary::Sub, number, floor));
        let (goes_up, next) =
            (self.ir.compare(Relation::LessOrEqual, half, fraction), self.ir.binary_with(Binary::Add, whole, 1));
        // A number beyond the integers of that type has no fraction.
        let result = self.ir.select(goes_up, next, whole);
        self.expand_to(result)
    }

    fn exactly(&mut self, op: Binary, args: &[Value]) -> Expansion {
        if !self.may_require() {
            return Ok(None);
        }
        let overflows = self.ir.pure(Op::Overflows(op), args);
        self.require(!self.ir.condition(overflows))?;
        let result = self.ir.binary(op, args[0], args[1]);
        self.expand_to(result)
    }

    /// For a positive divisor. The bytecode branches on the sign of the dividend, which is often a hash.
    fn floor_modulus(&mut self, dividend: Value, divisor: Value) -> Expansion {
        let remainder = self.ir.binary(Binary::Rem, dividend, divisor);
        let (is_negative, raised) = (self.ir.is_negative(remainder), self.ir.binary(Binary::Add, remainder, divisor));
        let result = self.ir.select(is_negative, raised, remainder);
        self.expand_to(result)
    }

    pub(super) fn bit_intrinsic(&mut self, function: BitIntrinsic, args: &[Value]) -> Expansion {
        let cpu = self.compilation.cpu;
        let op = match function {
            BitIntrinsic::LeadingZeros if cpu.has_leading_zeros() => Op::Unary(Unary::LeadingZeros),
            BitIntrinsic::TrailingZeros if cpu.has_trailing_zeros() => Op::Unary(Unary::TrailingZeros),
            BitIntrinsic::BitCount if cpu.has_bit_count() => Op::Unary(Unary::BitCount),
            BitIntrinsic::ReverseBytes => Op::Unary(Unary::ReverseBytes),
            BitIntrinsic::Reverse if cpu.has_bit_reversal() => Op::Unary(Unary::ReverseBits),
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
