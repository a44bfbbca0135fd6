//! The operations that the back end for x86-64 has code for, given AVX2.

use bromo_arch::CpuFeatures;
use bromo_layout::BasicType;

use crate::ir::{Binary, Lanes, Relation, Unary, VectorOp};

pub fn has_instruction(cpu: CpuFeatures, op: VectorOp, lanes: Lanes) -> bool {
    use BasicType::*;
    let ty = lanes.ty;
    match op {
        VectorOp::Unary(op) => has_unary(cpu, op, lanes),
        VectorOp::Binary(op) | VectorOp::Accumulate(op) => has_binary(cpu, op, lanes),
        VectorOp::Shift(Binary::Shr) if ty == Long => cpu.avx512,
        VectorOp::Shift(Binary::RotateLeft) => false,
        VectorOp::Shift(_) => ty != Byte,
        VectorOp::Unsigned(_) => ty != Long || cpu.avx512,
        VectorOp::Saturating { .. } => matches!(ty, Byte | Short),
        VectorOp::FusedMultiplyAdd => cpu.fma,
        VectorOp::Compare(Relation::Below) | VectorOp::MaskFromBits => cpu.avx512,
        VectorOp::MaskToBits => ty != Short || cpu.avx512,
        VectorOp::Permute => match lanes.shift() {
            0 => lanes.bytes() <= 32 || cpu.avx512_bits,
            1 => cpu.avx512,
            2 => true,
            _ => cpu.avx512 && lanes.bytes() >= 32,
        },
        VectorOp::Compress | VectorOp::Expand => cpu.avx512_bits || cpu.avx512 && lanes.shift() >= 2,
        VectorOp::Convert(from) => match (from, ty) {
            (Int | Float | Double, Int | Float | Double) => true,
            (Long, Float | Double) | (Double, Long) => cpu.avx512,
            (Float | Double, _) | (_, Float | Double) => false,
            _ => true,
        },
        _ => true,
    }
}

fn has_unary(cpu: CpuFeatures, op: Unary, lanes: Lanes) -> bool {
    match op {
        Unary::Abs => !lanes.is_float() && (lanes.shift() < 3 || cpu.avx512),
        Unary::Sqrt | Unary::Floor | Unary::Ceil | Unary::Rint | Unary::ReverseBytes => true,
        Unary::BitCount | Unary::ReverseBits => cpu.avx512_bits,
        Unary::LeadingZeros => cpu.avx512 && lanes.shift() >= 2,
        Unary::ToHalf | Unary::FromHalf => cpu.f16c,
        Unary::Neg | Unary::TrailingZeros => false,
    }
}

fn has_binary(cpu: CpuFeatures, op: Binary, lanes: Lanes) -> bool {
    use Binary::*;
    match (op, lanes.shift()) {
        (Add | Sub | And | Or | Xor, _) => true,
        (Mul | Div | Min | Max, _) if lanes.is_float() => true,
        (Mul, 1 | 2) | (Min | Max, ..3) | (Shl | Ushr, 2..) | (Shr, 2) => true,
        (Mul | Min | Max | Shr, 3) | (Shl | Shr | Ushr, 1) | (RotateLeft, 2..) => cpu.avx512,
        _ => false,
    }
}

pub fn has_masked_access(cpu: CpuFeatures, lanes: Lanes) -> bool {
    cpu.avx512 || lanes.shift() >= 2
}

/// Whether an access with a mask is about as fast as one without, for any lanes.
pub fn has_cheap_masks(cpu: CpuFeatures) -> bool {
    cpu.avx512
}

pub fn has_gather(lanes: Lanes) -> bool {
    lanes.shift() >= 2 && lanes.bytes() >= 16
}
