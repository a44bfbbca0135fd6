//! The products and shifts of `BigInteger`.

use bromo_layout::BasicType;
use bromo_runtime::Leaf;
use bromo_runtime::intrinsics::BigIntegerIntrinsic;

use super::routines::Span;
use super::{Builder, Expansion, Flow};
use crate::ir::{Binary, Op, Relation, Routine, Stamp, Value};

impl Builder<'_> {
    pub(super) fn big_number_intrinsic(&mut self, operation: BigIntegerIntrinsic, args: &[Value]) -> Expansion {
        let result = match operation {
            _ if !self.may_require() => return Ok(None),
            BigIntegerIntrinsic::Multiply => self.multiply([(args[0], args[1]), (args[2], args[3])], args[4])?,
            BigIntegerIntrinsic::Square => {
                let twice = self.ir.binary(Binary::Add, args[1], args[1]);
                let is_filled = self.ir.compare(Relation::Equal, twice, args[3]);
                self.require(is_filled)?;
                self.multiply([(args[0], args[1]); 2], args[2])?
            }
            BigIntegerIntrinsic::MultiplyAdd => self.multiply_add(args)?,
            BigIntegerIntrinsic::MontgomeryMultiply => self.montgomery(args[0], &args[1..])?,
            BigIntegerIntrinsic::MontgomerySquare => self.montgomery(args[0], args)?,
            BigIntegerIntrinsic::ShiftLeft => self.shift_magnitude(args, args[3], 0)?,
            BigIntegerIntrinsic::ShiftRight => {
                self.require_below(args[2], 2)?;
                let width = self.ir.int(32);
                let bits = self.ir.binary(Binary::Sub, width, args[3]);
                self.shift_magnitude(args, bits, 1)?
            }
        };
        self.expand_to(result)
    }

    /// The first ints of an array, at least one.
    fn magnitude(&mut self, array: Value, length: Value) -> Flow<Span> {
        let zero = self.ir.int(0);
        let is_positive = self.ir.compare(Relation::Less, zero, length);
        self.require(is_positive)?;
        self.span(BasicType::Int, array, zero, length)
    }

    /// The product goes into `offered`, unless that is null or too short.
    fn multiply(&mut self, [(a, a_ints), (b, b_ints)]: [(Value, Value); 2], offered: Value) -> Flow<Value> {
        let (a, b) = (self.magnitude(a, a_ints)?, self.magnitude(b, b_ints)?);
        let (length, ints) = (self.ir.binary(Binary::Add, a_ints, b_ints), self.array_class(BasicType::Int));
        self.require_not_negative(length)?;
        let fresh = move |builder: &mut Self| {
            let array = builder.allocate(Op::NewArray(ints), &[length], Stamp::instance(ints))?;
            builder.complete(array)
        };
        let reused = |builder: &mut Self| {
            let room = builder.ir.length(offered);
            let is_short = builder.ir.compare(Relation::Less, room, length);
            builder.either((is_short, 0.1), fresh, |builder| builder.complete(offered))
        };
        let is_null = self.ir.is_null(offered);
        let outcomes = self.either((is_null, 0.5), fresh, reused)?;
        let product = self.merge(outcomes)?.result().ok_or_else(|| self.give_up("an array is missing"))?;
        let spans = [self.magnitude(product, length)?, a, b];
        self.run(Routine::Leaf(Leaf::Multiply), &spans, &[a_ints, b_ints]);
        Ok(product)
    }

    /// `(sum, term, how far from its end the sum's part ends, length, factor)`
    fn multiply_add(&mut self, args: &[Value]) -> Flow<Value> {
        let (zero, is_same) = (self.ir.int(0), self.ir.compare(Relation::Equal, args[0], args[1]));
        self.require(!is_same)?;
        self.require_not_null(args[0])?;
        let room = self.ir.length(args[0]);
        let end = self.ir.binary(Binary::Sub, room, args[2]);
        let start = self.ir.binary(Binary::Sub, end, args[3]);
        let sum = self.span(BasicType::Int, args[0], start, args[3])?;
        let term = self.span(BasicType::Int, args[1], zero, args[3])?;
        Ok(self.run(Routine::Leaf(Leaf::MultiplyAdd), &[sum, term], &args[3..]))
    }

    /// `(target, source, start in the target, _, count)`, to the left by `bits`. If both are one array, the method's
    /// loop reads each int before it overwrites it only if the start is `start_in_place`.
    fn shift_magnitude(&mut self, args: &[Value], bits: Value, start_in_place: i32) -> Flow<Value> {
        let (start, count, usual) = (args[2], args[4], self.ir.int(start_in_place));
        let bits_less_one = self.ir.binary_with(Binary::Add, bits, -1);
        self.require_below(bits_less_one, 31)?;
        let is_in_place = self.ir.compare(Relation::Equal, args[0], args[1]);
        let checked = self.ir.select(is_in_place, start, usual);
        let is_usual = self.ir.compare(Relation::Equal, checked, usual);
        self.require(is_usual)?;
        let length = self.ir.binary_with(Binary::Add, count, 1);
        let spans = [self.span(BasicType::Int, args[0], start, count)?, self.magnitude(args[1], length)?];
        Ok(self.run(Routine::Leaf(Leaf::ShiftMagnitude), &spans, &[count, bits]))
    }

    /// `rest` is `(other factor, modulus, length, inverse, product)`.
    fn montgomery(&mut self, factor: Value, rest: &[Value]) -> Flow<Value> {
        let (length, product) = (rest[2], rest[4]);
        let odd = self.ir.binary_with(Binary::And, length, 1);
        let is_even = self.ir.is_zero(odd);
        self.require(is_even)?;
        let arrays = [product, factor, rest[0], rest[1]];
        let spans = arrays.into_iter().map(|array| self.magnitude(array, length)).collect::<Flow<Vec<_>>>()?;
        self.run(Routine::Leaf(Leaf::MontgomeryMultiply), &spans, &[length, rest[3]]);
        Ok(product)
    }
}
