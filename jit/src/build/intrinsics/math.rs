//! `Math`, and the bit operations of the boxes.

use bromo_classfile::bytecode::Kind;
use bromo_layout::BasicType;
use bromo_runtime::Leaf;

use super::{Builder, Candidate, Expansion};
use crate::ir::{Binary, Literal, Op, Relation, Unary, Value};

impl Builder<'_> {
    pub(super) fn math_intrinsic(&mut self, Candidate { class, name, args, .. }: Candidate<'_>) -> Expansion {
        let cpu = self.compilation.cpu;
        let op = match name {
            "abs" => Op::Unary(Unary::Abs),
            "sqrt" => Op::Unary(Unary::Sqrt),
            "min" => Op::Binary(Binary::Min),
            "max" => Op::Binary(Binary::Max),
            _ if class == "java/lang/StrictMath" => return Ok(None),
            "floor" if cpu.has_rounding() => Op::Unary(Unary::Floor),
            "ceil" if cpu.has_rounding() => Op::Unary(Unary::Ceil),
            "rint" if cpu.has_rounding() => Op::Unary(Unary::Rint),
            "fma" if cpu.has_fused_multiply_add() => Op::FusedMultiplyAdd,
            "multiplyHigh" => Op::Binary(Binary::MulHigh),
            "sin" => Op::Math(Leaf::Sin),
            "cos" => Op::Math(Leaf::Cos),
            "tan" => Op::Math(Leaf::Tan),
            "log" => Op::Math(Leaf::Log),
            "log10" => Op::Math(Leaf::Log10),
            "exp" => Op::Math(Leaf::Exp),
            "pow" if self.ir.graph.literal(args[1]) == Some(Literal::Double(2f64.to_bits())) => {
                let square = self.ir.binary(Binary::Mul, args[0], args[0]);
                return self.expand_to(square);
            }
            "pow" => Op::Math(Leaf::Pow),
            "multiplyExact" if self.ir.graph.kind(args[0]) == Kind::Long && self.may_require() => {
                return self.multiply_exactly(args[0], args[1]);
            }
            _ => return Ok(None),
        };
        let result = self.ir.pure(op, args);
        self.expand_to(result)
    }

    /// The product fits if its upper half only repeats the sign of its lower half.
    fn multiply_exactly(&mut self, left: Value, right: Value) -> Expansion {
        let [low, high] = [Binary::Mul, Binary::MulHigh].map(|half| self.ir.binary(half, left, right));
        let sign = self.ir.binary_with(Binary::Shr, low, 63);
        let fits = self.ir.compare(Relation::Equal, high, sign);
        self.require(fits)?;
        self.expand_to(low)
    }

    pub(super) fn bit_intrinsic(&mut self, Candidate { name, args, .. }: Candidate<'_>) -> Expansion {
        let cpu = self.compilation.cpu;
        let op = match name {
            "numberOfLeadingZeros" if cpu.has_leading_zeros() => Op::Unary(Unary::LeadingZeros),
            "numberOfTrailingZeros" if cpu.has_trailing_zeros() => Op::Unary(Unary::TrailingZeros),
            "bitCount" if cpu.has_bit_count() => Op::Unary(Unary::BitCount),
            "reverseBytes" => Op::Unary(Unary::ReverseBytes),
            "floatToRawIntBits" | "intBitsToFloat" | "doubleToRawLongBits" | "longBitsToDouble" => Op::Reinterpret,
            "floatToIntBits" => return self.canonical_bits(args[0], BasicType::Int, f32::NAN.to_bits().into()),
            "doubleToLongBits" => return self.canonical_bits(args[0], BasicType::Long, f64::NAN.to_bits() as i64),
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
