//! Changing the type or the number of lanes.

use bromo_layout::BasicType;
use bromo_layout::object::size_shift;

use super::Vectors;
use crate::ir::{Binary, Op, Relation, Value, VectorOp};

impl Vectors<'_, '_> {
    /// The first lanes of a vector of any size. Those that it lacks are zero.
    pub fn resize(&mut self, vector: Value) -> Value {
        let is_wider = self.ir.graph[vector].stamp.vector_size() > self.lanes.bytes();
        self.emit(if is_wider { VectorOp::Part(0) } else { VectorOp::Pad }, &[vector])
    }

    /// From as many lanes of another type, as Java's casts do. `Char` and `Boolean` are widened without sign.
    pub fn convert(&mut self, from: BasicType, vector: Value) -> Value {
        use BasicType::*;
        let (to, is_from_float) = (self.lanes.ty, matches!(from, Float | Double));
        let mut through = |middle| {
            let halfway = self.with(self.lanes.of(middle)).convert(from, vector);
            self.convert(middle, halfway)
        };
        match (from, to) {
            (Float | Double, Byte | Short) | (Boolean | Byte | Char | Short, Float | Double) => through(Int),
            (Float, Long) => through(Double),
            _ if size_shift(from) == size_shift(to) && is_from_float == self.lanes.is_float() => vector,
            _ if !self.has(VectorOp::Convert(from)) => self.one_by_one(Op::Convert(to), from, &[vector]),
            (Float | Double, Int | Long) => self.truncate(from, vector),
            _ => self.emit(VectorOp::Convert(from), &[vector]),
        }
    }

    /// From integers without sign.
    pub fn zero_extend(&mut self, from: BasicType, vector: Value) -> Value {
        match from {
            BasicType::Byte => self.convert(BasicType::Boolean, vector),
            BasicType::Short => self.convert(BasicType::Char, vector),
            BasicType::Int if self.lanes.ty == BasicType::Long => self.emit(VectorOp::ZeroExtend, &[vector]),
            _ => self.convert(from, vector),
        }
    }

    /// In Java, NaN gives zero, and a number that is too large gives the greatest integer.
    fn truncate(&mut self, from: BasicType, vector: Value) -> Value {
        let (integers, lanes) = (self.lanes, self.lanes.of(from));
        let floats = &mut self.with(lanes);
        let is_number = floats.compare(Relation::Equal, vector, vector);
        let numbers = floats.binary(Binary::And, vector, is_number);
        // Rounding makes this the first number past the range, unless it is the greatest integer itself.
        let limit = floats.constant(Self::bits_of(lanes, i64::MAX >> (64 - integers.lane_bits())));
        let is_large = floats.compare(Relation::LessOrEqual, limit, numbers);
        let (is_large, greatest) = (self.convert(lanes.integral().ty, is_large), self.constant(!self.sign_bit()));
        let truncated = self.emit(VectorOp::Convert(from), &[numbers]);
        self.blend(is_large, greatest, truncated)
    }
}
