//! Shifts, rotations and counts of bits.

use super::Vectors;
use crate::ir::{Binary, Op, Unary, Value, VectorOp};

/// Every other group of so many bits, from the lowest.
fn alternating(bits: u32) -> i64 {
    (u64::MAX / ((1 << bits) + 1)) as i64
}

impl Vectors<'_, '_> {
    pub fn shift_by(&mut self, op: Binary, vector: Value, count: i64) -> Value {
        let count = self.ir.int(count as i32);
        self.shift(op, vector, count)
    }

    /// `count` is an int, less than the bits of a lane.
    pub fn shift(&mut self, op: Binary, vector: Value, count: Value) -> Value {
        if self.has(VectorOp::Shift(op)) {
            return self.emit(VectorOp::Shift(op), &[vector, count]);
        }
        match op {
            Binary::RotateLeft if self.has(VectorOp::Binary(op)) => {
                let count = self.ir.convert(count, self.lanes.ty);
                let counts = self.broadcast(count);
                self.binary(op, vector, counts)
            }
            Binary::RotateLeft => {
                let negated = self.ir.pure(Op::Unary(Unary::Neg), &[count]);
                let rest = self.ir.binary_with(Binary::And, negated, self.lanes.lane_bits() - 1);
                let (high, low) = (self.shift(Binary::Shl, vector, count), self.shift(Binary::Ushr, vector, rest));
                self.binary(Binary::Or, high, low)
            }
            Binary::Shr => self.shift_with_sign(vector, |this, vector| this.shift(Binary::Ushr, vector, count)),
            // Bytes move in pairs, and then lose the bits that have come from their neighbours.
            _ => {
                let (moved, all) = (self.paired().shift(op, vector, count), self.ir.int(0xff));
                let own = self.ir.binary(op, all, count);
                let own = self.broadcast(own);
                self.binary(Binary::And, moved, own)
            }
        }
    }

    /// Spreads the sign from where `shift`, which has none, has put it.
    fn shift_with_sign(&mut self, vector: Value, shift: impl Fn(&mut Self, Value) -> Value) -> Value {
        let sign = self.constant(self.sign_bit());
        let (moved, sign) = (shift(self, vector), shift(self, sign));
        let flipped = self.binary(Binary::Xor, moved, sign);
        self.binary(Binary::Sub, flipped, sign)
    }

    /// A shift with a count for each lane, that the processor lacks.
    pub(super) fn shift_each(&mut self, op: Binary, vector: Value, counts: Value) -> Value {
        let bits = self.lanes.lane_bits();
        match op {
            Binary::RotateLeft => {
                let rest = self.complement_counts(counts);
                let (high, low) = (self.binary(Binary::Shl, vector, counts), self.binary(Binary::Ushr, vector, rest));
                self.binary(Binary::Or, high, low)
            }
            Binary::Shr => self.shift_with_sign(vector, |this, vector| this.binary(Binary::Ushr, vector, counts)),
            // The even lanes and the odd ones move apart, each within a lane of twice the size.
            _ => {
                let (pairs, low) = (&mut self.paired(), (1 << bits) - 1);
                let counts = [pairs.binary_with(Binary::And, counts, low), pairs.shift_by(Binary::Ushr, counts, bits)];
                let [even, odd] = [(low, counts[0]), (!low, counts[1])].map(|(own, counts)| {
                    let alone = pairs.binary_with(Binary::And, vector, own);
                    let moved = pairs.binary(op, alone, counts);
                    pairs.binary_with(Binary::And, moved, own)
                });
                pairs.binary(Binary::Or, even, odd)
            }
        }
    }

    /// The counts for the same rotations in the other direction.
    pub fn complement_counts(&mut self, counts: Value) -> Value {
        let negated = self.unary(Unary::Neg, counts);
        self.binary_with(Binary::And, negated, self.lanes.lane_bits() - 1)
    }

    /// Every other group of so many bits, and the groups between those, both moved to the low places.
    fn split_groups(&mut self, vector: Value, bits: u32) -> [Value; 2] {
        // The mask hides what a wider lane lets in.
        let moved = match self.lanes.shift() {
            0 => self.paired().shift_by(Binary::Ushr, vector, bits.into()),
            _ => self.shift_by(Binary::Ushr, vector, bits.into()),
        };
        [vector, moved].map(|groups| self.binary_with(Binary::And, groups, alternating(bits)))
    }

    /// Adds up ever larger groups.
    pub(super) fn count_bits(&mut self, vector: Value) -> Value {
        (0..3 + self.lanes.shift()).fold(vector, |counts, step| {
            let [low, high] = self.split_groups(counts, 1 << step);
            self.binary(Binary::Add, low, high)
        })
    }

    pub(super) fn count_leading_zeros(&mut self, vector: Value) -> Value {
        let smeared = (0..3 + self.lanes.shift()).fold(vector, |bits, step| {
            let lower = self.shift_by(Binary::Ushr, bits, 1 << step);
            self.binary(Binary::Or, bits, lower)
        });
        let zeros = self.not(smeared);
        self.unary(Unary::BitCount, zeros)
    }

    pub(super) fn count_trailing_zeros(&mut self, vector: Value) -> Value {
        let (below, clear) = (self.binary_with(Binary::Add, vector, -1), self.not(vector));
        let zeros = self.binary(Binary::And, below, clear);
        self.unary(Unary::BitCount, zeros)
    }

    pub(super) fn reverse_bits(&mut self, vector: Value) -> Value {
        let reversed = self.unary(Unary::ReverseBytes, vector);
        let shorts = &mut self.with(self.lanes.as_integers(1));
        [1, 2, 4].into_iter().fold(reversed, |bytes, bits| {
            let [low, high] = shorts.split_groups(bytes, bits);
            let raised = shorts.shift_by(Binary::Shl, low, bits.into());
            shorts.binary(Binary::Or, raised, high)
        })
    }
}
