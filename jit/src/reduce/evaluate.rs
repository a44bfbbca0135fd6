//! Java's arithmetic on constants.

use bromo_layout::BasicType;

use crate::ir::{Binary, Literal, Unary};

macro_rules! integer_binary {
    ($op:expr, $a:expr, $b:expr, $count:expr) => {
        match $op {
            Binary::Add => $a.wrapping_add($b),
            Binary::Sub => $a.wrapping_sub($b),
            Binary::Mul => $a.wrapping_mul($b),
            Binary::Div | Binary::Rem if $b == 0 => return None,
            Binary::Div => $a.wrapping_div($b),
            Binary::Rem => $a.wrapping_rem($b),
            Binary::And => $a & $b,
            Binary::Or => $a | $b,
            Binary::Xor => $a ^ $b,
            Binary::Shl => $a.wrapping_shl($count),
            Binary::Shr => $a.wrapping_shr($count),
            Binary::Ushr => $a.cast_unsigned().wrapping_shr($count).cast_signed(),
            Binary::RotateLeft => $a.rotate_left($count),
            Binary::Min => $a.min($b),
            Binary::Max => $a.max($b),
            Binary::MulHigh => ((i128::from($a) * i128::from($b)) >> 64) as _,
            Binary::UnsignedMulHigh => ((u128::from($a.cast_unsigned()) * u128::from($b.cast_unsigned())) >> 64) as _,
            Binary::CompressBits | Binary::ExpandBits => return None,
        }
    };
}

macro_rules! float_binary {
    ($op:expr, $a:expr, $b:expr) => {
        match $op {
            Binary::Add => $a + $b,
            Binary::Sub => $a - $b,
            Binary::Mul => $a * $b,
            Binary::Div => $a / $b,
            _ => return None,
        }
    };
}

macro_rules! integer_unary {
    ($op:expr, $a:expr, $same:path) => {
        match $op {
            Unary::Neg => $same($a.wrapping_neg()),
            Unary::Abs => $same($a.wrapping_abs()),
            Unary::ReverseBytes => $same($a.swap_bytes()),
            Unary::ReverseBits => $same($a.reverse_bits()),
            Unary::LeadingZeros => Literal::Int($a.leading_zeros() as i32),
            Unary::TrailingZeros => Literal::Int($a.trailing_zeros() as i32),
            Unary::BitCount => Literal::Int($a.count_ones() as i32),
            _ => return None,
        }
    };
}

pub fn binary(op: Binary, left: Literal, right: Literal) -> Option<Literal> {
    use Literal::*;
    Some(match (left, right) {
        (Int(a), Int(b)) => Int(integer_binary!(op, a, b, b as u32)),
        (Long(a), Int(count)) => Long(integer_binary!(op, a, i64::from(count), count as u32)),
        (Long(a), Long(b)) => Long(integer_binary!(op, a, b, b as u32)),
        (Float(a), Float(b)) => Float(float_binary!(op, f32::from_bits(a), f32::from_bits(b)).to_bits()),
        (Double(a), Double(b)) => Double(float_binary!(op, f64::from_bits(a), f64::from_bits(b)).to_bits()),
        _ => return None,
    })
}

pub fn unary(op: Unary, operand: Literal) -> Option<Literal> {
    use Literal::*;
    Some(match (op, operand) {
        (_, Int(a)) => integer_unary!(op, a, Int),
        (_, Long(a)) => integer_unary!(op, a, Long),
        (Unary::Neg, Float(bits)) => Float(bits ^ 1 << 31),
        (Unary::Neg, Double(bits)) => Double(bits ^ 1 << 63),
        (Unary::Sqrt, Double(bits)) => Double(f64::from_bits(bits).sqrt().to_bits()),
        _ => return None,
    })
}

/// Rust's casts saturate and treat NaN as Java's do.
pub fn convert(operand: Literal, to: BasicType) -> Option<Literal> {
    macro_rules! cast {
        ($number:expr) => {
            match to {
                BasicType::Byte => Literal::Int(($number as i8).into()),
                BasicType::Char => Literal::Int(($number as u16).into()),
                BasicType::Short => Literal::Int(($number as i16).into()),
                BasicType::Int => Literal::Int($number as i32),
                BasicType::Long => Literal::Long($number as i64),
                BasicType::Float => Literal::Float(($number as f32).to_bits()),
                BasicType::Double => Literal::Double(($number as f64).to_bits()),
                _ => return None,
            }
        };
    }
    Some(match operand {
        Literal::Int(number) => cast!(number),
        Literal::Long(number) => cast!(number),
        Literal::Float(bits) => cast!(f32::from_bits(bits)),
        Literal::Double(bits) => cast!(f64::from_bits(bits)),
        _ => return None,
    })
}

pub fn reinterpret(operand: Literal) -> Option<Literal> {
    Some(match operand {
        Literal::Int(bits) => Literal::Float(bits as u32),
        Literal::Long(bits) => Literal::Double(bits as u64),
        Literal::Float(bits) => Literal::Int(bits as i32),
        Literal::Double(bits) => Literal::Long(bits as i64),
        _ => return None,
    })
}

/// A float or double, widened, which keeps its order.
pub fn real(operand: Literal) -> Option<f64> {
    match operand {
        Literal::Float(bits) => Some(f32::from_bits(bits).into()),
        Literal::Double(bits) => Some(f64::from_bits(bits)),
        _ => None,
    }
}
