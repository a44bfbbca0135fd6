//! Vectors, in AVX2 and AVX-512. The bytes of a register beyond its vector may be anything.

mod arithmetic;
mod conversions;
mod keeping;
mod lanes;
mod masks;
mod memory;

use bromo_arch::x64::{F32, F64, Precision, VectorWidth, W8, W16, W32, W64, Width};

use super::lowering::Lowering;
use crate::ir::{Lanes, Value, VectorOp};
pub use arithmetic::reverse_each_byte;
pub use keeping::emit_keeper;

fn width(lanes: Lanes) -> VectorWidth {
    VectorWidth::holding(lanes.bytes())
}

/// Chooses by the size of a lane.
fn by_size<T: Copy>(lanes: Lanes, choices: [T; 4]) -> T {
    choices[usize::from(lanes.shift())]
}

fn lane_width(lanes: Lanes) -> Width {
    by_size(lanes, [W8, W16, W32, W64])
}

fn precision(lanes: Lanes) -> Precision {
    by_size(lanes, [F32, F32, F32, F64])
}

impl Lowering<'_> {
    pub(super) fn vector(&mut self, op: VectorOp, lanes: Lanes, value: Value, args: &[Value]) {
        match op {
            VectorOp::Constant(table) => self.vector_constant(self.graph.tables[table].clone(), value),
            VectorOp::Broadcast => self.broadcast(lanes, value, args[0]),
            VectorOp::Unary(op) => self.vector_unary(op, lanes, value, args[0]),
            VectorOp::Binary(op) | VectorOp::Accumulate(op) => self.vector_binary(op, lanes, value, args),
            VectorOp::Shift(op) => self.vector_shift(op, lanes, value, args),
            VectorOp::Unsigned(op) => self.unsigned_extreme(op, lanes, value, args),
            VectorOp::Saturating { op, is_signed } => self.saturating(op, is_signed, lanes, value, args),
            VectorOp::WideProduct { is_signed } => self.wide_product(is_signed, lanes, value, args),
            VectorOp::FusedMultiplyAdd => self.vector_multiply_add(lanes, value, args),
            VectorOp::Function => self.vector_function(value, args),
            VectorOp::Compare(relation) => self.vector_compare(relation, lanes, value, args),
            VectorOp::Blend => self.blend(lanes, value, args),
            VectorOp::MaskToBits => self.mask_to_bits(lanes, value, args[0]),
            VectorOp::MaskFromBits => self.mask_value(lanes, value),
            VectorOp::Compress | VectorOp::Expand => self.compress(op, lanes, value, args),
            VectorOp::Permute => self.permute(lanes, value, args),
            VectorOp::Convert(from) => self.vector_conversion(from, lanes, value, args[0]),
            VectorOp::ZeroExtend => self.vector_zero_extension(lanes, value, args[0]),
            VectorOp::Part(index) => self.part(index, lanes, value, args[0]),
            VectorOp::Pad => self.pad(value, args[0]),
            VectorOp::Extract(lane) => self.extract(lane, lanes, value, args[0]),
            VectorOp::Insert(lane) => self.insert(lane, lanes, value, args),
        }
    }
}
