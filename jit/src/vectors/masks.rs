//! Comparing lanes, and what can be done with the masks.

use bromo_layout::BasicType;

use super::Vectors;
use crate::ir::{Binary, Op, Relation, Value, VectorOp};

impl Vectors<'_, '_> {
    pub fn compare(&mut self, relation: Relation, left: Value, right: Value) -> Value {
        if self.has(VectorOp::Compare(relation)) {
            return self.emit(VectorOp::Compare(relation), &[left, right]);
        }
        let [left, right] = [left, right].map(|operand| self.binary_with(Binary::Xor, operand, self.sign_bit()));
        self.compare(Relation::Less, left, right)
    }

    pub fn blend(&mut self, mask: Value, yes: Value, no: Value) -> Value {
        self.emit(VectorOp::Blend, &[mask, yes, no])
    }

    /// A long with a bit for each lane.
    pub fn all_lanes(&self) -> i64 {
        (u64::MAX >> (64 - self.lanes.count)) as i64
    }

    /// A long with a bit for each lane that is set.
    pub fn mask_to_bits(&mut self, mask: Value) -> Value {
        if !self.has(VectorOp::MaskToBits) {
            let from = self.lanes.ty;
            let bytes = &mut self.with(self.lanes.of(BasicType::Byte));
            let narrowed = bytes.convert(from, mask);
            return bytes.mask_to_bits(narrowed);
        }
        let bits = self.emit(VectorOp::MaskToBits, &[mask]);
        self.ir.binary_with(Binary::And, bits, self.all_lanes())
    }

    /// The inverse. Further bits are ignored.
    pub fn mask_from_bits(&mut self, bits: Value) -> Value {
        let bits = self.ir.binary_with(Binary::And, bits, self.all_lanes());
        if self.has(VectorOp::MaskFromBits) {
            return self.emit(VectorOp::MaskFromBits, &[bits]);
        }
        // Each lane gets the piece of the long that has its own bit.
        let (lanes, size) = (self.lanes.integral(), self.lanes.lane_bits());
        let mut pieces = self.with(lanes.as_integers(3)).broadcast(bits);
        let integers = &mut self.with(lanes);
        if lanes.count > 1 {
            let order = integers.table(|lane| lane / size);
            pieces = integers.permute(pieces, order);
        }
        let own = integers.table(|lane| 1 << (lane % size));
        let found = integers.binary(Binary::And, pieces, own);
        integers.compare(Relation::Equal, found, own)
    }

    /// A mask of so many lanes, an int from zero to all.
    pub fn first_lanes(&mut self, count: Value) -> Value {
        if self.has(VectorOp::MaskFromBits) && self.cpu.has_bit_compression() {
            // Two shifts, since one by 64 would do nothing.
            let (ones, half) = (self.ir.long(-1), self.ir.binary_with(Binary::Shr, count, 1));
            let (rest, some) = (self.ir.binary(Binary::Sub, count, half), self.ir.binary(Binary::Shl, ones, half));
            let others = match self.lanes.count {
                64 => self.ir.binary(Binary::Shl, some, rest),
                _ => self.ir.binary(Binary::Shl, ones, count),
            };
            let bits = self.ir.binary_with(Binary::Xor, others, -1);
            return self.emit(VectorOp::MaskFromBits, &[bits]);
        }
        let integers = &mut self.integral();
        let count = integers.ir.convert(count, integers.lanes.ty);
        let (indices, counts) = (integers.indices(), integers.broadcast(count));
        integers.compare(Relation::Less, indices, counts)
    }

    /// The mask, with clear lanes up to the smallest register, of which an instruction sees all.
    pub(super) fn whole_mask(&mut self, mask: Value) -> Value {
        let whole = &mut self.with(self.lanes.with_count(self.lanes.count.max(16 >> self.lanes.shift())));
        match (whole.ir.graph[mask].op, whole.ir.graph[mask].args.first()) {
            (Op::Vector(VectorOp::MaskFromBits, lanes), Some(&bits)) if lanes.shift() == whole.lanes.shift() => {
                whole.emit(VectorOp::MaskFromBits, &[bits])
            }
            _ => whole.resize(mask),
        }
    }

    /// A mask from the bytes of as many booleans.
    pub fn mask_from_booleans(&mut self, booleans: Value) -> Value {
        let bytes = &mut self.with(self.lanes.of(BasicType::Byte));
        let zero = bytes.constant(0);
        let narrow = bytes.compare(Relation::Less, zero, booleans);
        self.integral().convert(BasicType::Byte, narrow)
    }

    pub fn mask_to_booleans(&mut self, mask: Value) -> Value {
        let from = self.lanes.integral().ty;
        let bytes = &mut self.with(self.lanes.of(BasicType::Byte));
        let narrow = bytes.convert(from, mask);
        bytes.binary_with(Binary::And, narrow, 1)
    }
}
