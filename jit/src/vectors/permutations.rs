//! Moving lanes within a vector.

use bromo_layout::BasicType;

use super::Vectors;
use crate::ir::{Binary, Lanes, Op, Unary, Value, VectorOp};

impl Vectors<'_, '_> {
    /// The indices are within range.
    pub fn permute(&mut self, vector: Value, indices: Value) -> Value {
        if self.has(VectorOp::Permute) {
            return self.emit(VectorOp::Permute, &[vector, indices]);
        }
        if self.lanes.ty == BasicType::Byte {
            return self.permute_bytes_in_shorts(vector, indices);
        }
        // Each index becomes those of the lane's two halves.
        let (halves, bits) = (self.lanes.as_integers(self.lanes.shift() - 1), self.lanes.lane_bits() / 2);
        let integers = &mut self.integral();
        let [low, high] = [1, bits + 1].map(|count| integers.shift_by(Binary::Shl, indices, count));
        let both = integers.binary(Binary::Or, low, high);
        let both = integers.binary_with(Binary::Or, both, 1 << bits);
        self.with(halves).permute(vector, both)
    }

    fn permute_bytes_in_shorts(&mut self, vector: Value, indices: Value) -> Value {
        let shorts = &mut self.paired();
        let wanted = [shorts.binary_with(Binary::And, indices, 0xff), shorts.shift_by(Binary::Ushr, indices, 8)];
        let [even, odd] = wanted.map(|indices| {
            let (pairs, places) =
                (shorts.shift_by(Binary::Ushr, indices, 1), shorts.binary_with(Binary::And, indices, 1));
            let (found, counts) = (shorts.permute(vector, pairs), shorts.shift_by(Binary::Shl, places, 3));
            shorts.binary(Binary::Ushr, found, counts)
        });
        let (low, high) = (shorts.binary_with(Binary::And, even, 0xff), shorts.shift_by(Binary::Shl, odd, 8));
        shorts.binary(Binary::Or, low, high)
    }

    pub fn can_compress(&self) -> bool {
        self.has(VectorOp::Compress) || self.lanes.count <= 8 && self.cpu.has_bit_compression()
    }

    /// `op` is [`VectorOp::Compress`] or [`VectorOp::Expand`].
    pub fn compress(&mut self, op: VectorOp, vector: Value, mask: Value) -> Value {
        if self.has(op) {
            let whole = self.whole_mask(mask);
            return self.emit(op, &[vector, whole]);
        }
        // The indices of eight lanes fit into a long, where the scalar instruction can move them as bytes.
        let (bits, ones) = (self.mask_to_bits(mask), self.ir.long(0x0101_0101_0101_0101));
        let spread = self.ir.binary(Binary::ExpandBits, bits, ones);
        let (chosen, all) = (self.ir.binary_with(Binary::Mul, spread, 0xff), self.ir.long(0x0706_0504_0302_0100));
        let (scalar, kept) = match op {
            VectorOp::Compress => {
                let count = self.ir.pure(Op::Unary(Unary::BitCount), &[bits]);
                (Binary::CompressBits, self.first_lanes(count))
            }
            _ => (Binary::ExpandBits, mask),
        };
        let order = self.ir.binary(scalar, all, chosen);
        let order = self.with(Lanes { ty: BasicType::Long, count: 1 }).broadcast(order);
        let order = self.with(self.lanes.of(BasicType::Byte)).resize(order);
        let order = self.integral().convert(BasicType::Byte, order);
        let moved = self.permute(vector, order);
        self.binary(Binary::And, moved, kept)
    }
}
