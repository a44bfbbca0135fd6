//! The operators of the Vector API, on unboxed vectors.

use bromo_runtime::vector_intrinsics::VectorOperator;

use crate::ir::{Binary, Relation, Unary, Value, VectorOp};
use crate::vectors::{Vectors, has_instruction};

/// The operator, if scalars have it too.
pub(super) fn as_binary(operator: VectorOperator) -> Option<Binary> {
    Some(match operator {
        VectorOperator::Add => Binary::Add,
        VectorOperator::Sub => Binary::Sub,
        VectorOperator::Mul => Binary::Mul,
        VectorOperator::Div => Binary::Div,
        VectorOperator::Min => Binary::Min,
        VectorOperator::Max => Binary::Max,
        VectorOperator::And => Binary::And,
        VectorOperator::Or => Binary::Or,
        VectorOperator::Xor => Binary::Xor,
        VectorOperator::Shl => Binary::Shl,
        VectorOperator::Shr => Binary::Shr,
        VectorOperator::Ushr => Binary::Ushr,
        VectorOperator::RotateLeft => Binary::RotateLeft,
        _ => return None,
    })
}

pub(super) fn apply(vectors: &mut Vectors<'_, '_>, operator: VectorOperator, args: &[Value]) -> Option<Value> {
    use VectorOperator::*;
    let (cpu, lanes) = (vectors.cpu, vectors.lanes);
    Some(match (operator, args) {
        (Abs, &[only]) => vectors.unary(Unary::Abs, only),
        (Neg, &[only]) => vectors.unary(Unary::Neg, only),
        (Sqrt, &[only]) => vectors.unary(Unary::Sqrt, only),
        (BitCount, &[only]) => vectors.unary(Unary::BitCount, only),
        (TrailingZeros, &[only]) => vectors.unary(Unary::TrailingZeros, only),
        (LeadingZeros, &[only]) => vectors.unary(Unary::LeadingZeros, only),
        (ReverseBytes, &[only]) => vectors.unary(Unary::ReverseBytes, only),
        (ReverseBits, &[only]) => vectors.unary(Unary::ReverseBits, only),
        (RotateRight, &[vector, counts]) => {
            let counts = vectors.complement_counts(counts);
            vectors.binary(Binary::RotateLeft, vector, counts)
        }
        (CompressBits, &[a, b]) if cpu.has_bit_compression() => vectors.binary(Binary::CompressBits, a, b),
        (ExpandBits, &[a, b]) if cpu.has_bit_compression() => vectors.binary(Binary::ExpandBits, a, b),
        (SaturatingAdd, &[a, b]) => vectors.saturating(Binary::Add, true, a, b),
        (SaturatingSub, &[a, b]) => vectors.saturating(Binary::Sub, true, a, b),
        (SaturatingUnsignedAdd, &[a, b]) => vectors.saturating(Binary::Add, false, a, b),
        (SaturatingUnsignedSub, &[a, b]) => vectors.saturating(Binary::Sub, false, a, b),
        (UnsignedMin, &[a, b]) => vectors.unsigned(Binary::Min, a, b),
        (UnsignedMax, &[a, b]) => vectors.unsigned(Binary::Max, a, b),
        (Fma, _) if has_instruction(cpu, VectorOp::FusedMultiplyAdd, lanes) => {
            vectors.emit(VectorOp::FusedMultiplyAdd, args)
        }
        (_, &[a, b]) => vectors.binary(as_binary(operator)?, a, b),
        _ => return None,
    })
}

pub(super) fn compare(vectors: &mut Vectors<'_, '_>, operator: VectorOperator, [a, b]: [Value; 2]) -> Option<Value> {
    use VectorOperator::*;
    let (relation, [left, right], holds) = match operator {
        Equal => (Relation::Equal, [a, b], true),
        NotEqual => (Relation::Equal, [a, b], false),
        Less => (Relation::Less, [a, b], true),
        Greater => (Relation::Less, [b, a], true),
        LessOrEqual if vectors.lanes.is_float() => (Relation::LessOrEqual, [a, b], true),
        GreaterOrEqual if vectors.lanes.is_float() => (Relation::LessOrEqual, [b, a], true),
        LessOrEqual => (Relation::Less, [b, a], false),
        GreaterOrEqual => (Relation::Less, [a, b], false),
        Below => (Relation::Below, [a, b], true),
        Above => (Relation::Below, [b, a], true),
        BelowOrEqual => (Relation::Below, [b, a], false),
        AboveOrEqual => (Relation::Below, [a, b], false),
        _ => return None,
    };
    let mask = vectors.compare(relation, left, right);
    Some(if holds { mask } else { vectors.not(mask) })
}
