//! What each method of the Vector API does with its operands.

use bromo_layout::BasicType;
use bromo_runtime::vector_intrinsics::{VectorOperation, VectorOperator, VectorRole};

use super::{Attempt, Builder, Failure, Request, lanewise, needed};
use crate::ir::{Binary, Lanes, Literal, Op, Relation, Unary, Value, Values, VectorOp};

impl Builder<'_> {
    /// Gives what the method returns.
    pub(super) fn vector_operation(&mut self, operation: VectorOperation, request: &Request) -> Attempt<Option<Value>> {
        let vector = match operation {
            VectorOperation::Store => return self.store_vector(request).map(|()| None),
            VectorOperation::Scatter => return self.scatter(request).map(|()| None),
            VectorOperation::Reduce { is_ordered } => return self.reduce_lanes(request, is_ordered).map(Some),
            VectorOperation::ReduceMask => return self.reduce_mask(request).map(Some),
            VectorOperation::Extract => return self.extract_lane(request).map(Some),
            VectorOperation::Load => self.load_vector(request),
            VectorOperation::Gather => self.gather(request),
            VectorOperation::Broadcast => self.broadcast_bits(request),
            VectorOperation::FirstLanes => self.lanes_up_to(request),
            VectorOperation::Progression => self.progression(request),
            VectorOperation::AddIndex => self.add_index(request),
            VectorOperation::Convert => self.convert_lanes(request),
            VectorOperation::Insert => self.insert_lane(request),
            VectorOperation::Lanewise | VectorOperation::Shift => self.lanewise(operation, request),
            VectorOperation::Compare => self.compare_lanes(request),
            VectorOperation::Rearrange => self.rearrange(request),
            VectorOperation::Select => self.select_lanes(request),
            VectorOperation::Blend => self.blend_lanes(request),
            VectorOperation::Compress => self.compress_lanes(request),
        }?;
        let boxed = match (operation, request.operator) {
            (VectorOperation::Convert, _) => needed(request.second)?.0,
            (VectorOperation::Compare, _) | (_, Some(VectorOperator::CompressMask)) => needed(request.mask_box)?,
            _ => request.boxed,
        };
        Ok(Some(self.box_vector(boxed, vector)))
    }

    fn operand(&mut self, request: &Request, index: usize) -> Attempt {
        Ok(self.unbox(request.boxed, request.operands[index])?)
    }

    fn lane_from_bits(&mut self, lanes: Lanes, bits: Value) -> Value {
        let integer = if lanes.shift() < 3 { self.ir.convert(bits, BasicType::Int) } else { bits };
        if lanes.is_float() { self.ir.pure(Op::Reinterpret, &[integer]) } else { integer }
    }

    fn lane_to_bits(&mut self, lanes: Lanes, lane: Value) -> Value {
        let integer = if lanes.is_float() { self.ir.pure(Op::Reinterpret, &[lane]) } else { lane };
        if lanes.shift() < 3 { self.ir.convert(integer, BasicType::Long) } else { integer }
    }

    /// An int as a scalar for such lanes.
    fn lane_from_int(&mut self, lanes: Lanes, number: Value) -> Value {
        self.ir.convert(number, lanes.ty)
    }

    fn broadcast_bits(&mut self, request: &Request) -> Attempt {
        let (lanes, bits) = (request.boxed.lanes, request.operands[0]);
        let mode = needed(request.operands.get(1).map_or(Some(0), |&mode| self.ir.graph.integer(mode)))?;
        if mode == 1 {
            return Ok(self.vectors(lanes).mask_from_bits(bits));
        }
        let lane = self.lane_from_bits(lanes, bits);
        Ok(self.vectors(lanes).broadcast(lane))
    }

    fn lanes_up_to(&mut self, request: &Request) -> Attempt {
        let count = self.ir.binary(Binary::Sub, request.operands[1], request.operands[0]);
        let count = self.ir.convert(count, BasicType::Int);
        // The library's own test may have overflowed.
        let all = self.ir.int(request.boxed.lanes.count.into());
        let is_partial = self.ir.compare(Relation::Below, count, all);
        self.require(is_partial)?;
        Ok(self.vectors(request.boxed.lanes).first_lanes(count))
    }

    fn progression(&mut self, request: &Request) -> Attempt {
        let (lanes, &[start, step, wraps]) = (request.boxed.lanes, &request.operands[..]) else {
            return Err(Failure::Declined);
        };
        let (wraps, count) = (needed(self.ir.graph.integer(wraps))? != 0, i64::from(lanes.count));
        if let Some((start, step)) = self.ir.graph.integer(start).zip(self.ir.graph.integer(step)) {
            let index = |lane| match i64::from((start + lane * step) as i32) {
                index if wraps || (0..count).contains(&index) => index & (count - 1),
                index => index | -count,
            };
            return Ok(self.vectors(lanes).table(index));
        }
        let vectors = &mut needed(wraps.then(|| self.vectors(lanes)))?;
        let (indices, starts, steps) = (vectors.indices(), vectors.broadcast(start), vectors.broadcast(step));
        let distances = vectors.binary(Binary::Mul, indices, steps);
        let all = vectors.binary(Binary::Add, starts, distances);
        Ok(vectors.binary_with(Binary::And, all, count - 1))
    }

    fn add_index(&mut self, request: &Request) -> Attempt {
        let (lanes, vector) = (request.boxed.lanes, self.operand(request, 0)?);
        let step = self.lane_from_int(lanes, request.operands[1]);
        let vectors = &mut self.vectors(lanes);
        let (indices, steps) = (vectors.indices(), vectors.broadcast(step));
        let distances = vectors.binary(Binary::Mul, indices, steps);
        Ok(vectors.binary(Binary::Add, vector, distances))
    }

    fn convert_lanes(&mut self, request: &Request) -> Attempt {
        let (from, (target, role)) = (request.boxed.lanes, needed(request.second)?);
        let (vector, to) = (self.operand(request, 0)?, target.lanes);
        if request.operator == Some(VectorOperator::Reinterpret) {
            return Ok(self.vectors(to).resize(vector));
        }
        if role == VectorRole::Shuffle && request.role == VectorRole::Vector {
            return self.vector_to_shuffle(from, to, vector);
        }
        let count = from.count.min(to.count);
        let source = self.vectors(from.with_count(count)).resize(vector);
        let vectors = &mut self.vectors(to.with_count(count));
        let converted = match request.operator {
            Some(VectorOperator::UnsignedCast) => vectors.zero_extend(from.ty, source),
            _ => vectors.convert(from.ty, source),
        };
        Ok(vectors.with(to).resize(converted))
    }

    /// Each lane counts as an int. One that is out of range wraps, and is marked by being negative.
    fn vector_to_shuffle(&mut self, from: Lanes, to: Lanes, vector: Value) -> Attempt {
        let (lanes, count) = (if from.shift() < 2 { from } else { from.of(BasicType::Int) }, i64::from(from.count));
        needed((from.count == to.count).then_some(()))?;
        let vectors = &mut self.vectors(lanes);
        let indices = vectors.convert(from.ty, vector);
        let (marked, all) = (vectors.binary_with(Binary::Or, indices, -count), vectors.constant(count));
        let is_valid = vectors.compare(Relation::Below, indices, all);
        let wrapped = vectors.blend(is_valid, indices, marked);
        Ok(vectors.with(to).convert(lanes.ty, wrapped))
    }

    fn reduce_lanes(&mut self, request: &Request, is_ordered: bool) -> Attempt {
        let (lanes, op) = (request.boxed.lanes, needed(request.operator.and_then(lanewise::as_binary))?);
        let (mut vector, mask) = (self.operand(request, 0)?, self.unbox_mask(request)?);
        let vectors = &mut self.vectors(lanes);
        if let Some(mask) = mask {
            let identity = vectors.constant(vectors.identity(op));
            vector = vectors.blend(mask, vector, identity);
        }
        let mut total = match is_ordered && lanes.is_float() && matches!(op, Binary::Add | Binary::Mul) {
            true => vectors.reduce_in_order(op, vector),
            false => vectors.reduce(op, vector),
        };
        // A sum starts from zero, so it is never negative zero.
        if op == Binary::Add && lanes.is_float() {
            let zero = self.ir.graph.constant(Literal::zero(lanes.ty));
            total = self.ir.binary(op, total, zero);
        }
        Ok(self.lane_to_bits(lanes, total))
    }

    fn reduce_mask(&mut self, request: &Request) -> Attempt {
        let (lanes, mask) = (request.boxed.lanes, self.operand(request, 0)?);
        let (bits, all) = (self.vectors(lanes).mask_to_bits(mask), self.vectors(lanes).all_lanes());
        let (ir, cpu) = (&mut self.ir, self.compilation.cpu);
        let number = match needed(request.operator)? {
            VectorOperator::ToLong => return Ok(bits),
            VectorOperator::AnyTrue => {
                let is_empty = ir.is_zero(bits);
                ir.materialize(!is_empty)
            }
            VectorOperator::AllTrue => {
                let all = ir.long(all);
                ir.pure(Op::Compare(Relation::Equal), &[bits, all])
            }
            VectorOperator::TrueCount if cpu.has_bit_count() => ir.pure(Op::Unary(Unary::BitCount), &[bits]),
            VectorOperator::FirstTrue if cpu.has_trailing_zeros() => {
                let bounded = ir.binary_with(Binary::Or, bits, !all);
                ir.pure(Op::Unary(Unary::TrailingZeros), &[bounded])
            }
            VectorOperator::LastTrue if cpu.has_leading_zeros() => {
                let (highest, zeros) = (ir.int(63), ir.pure(Op::Unary(Unary::LeadingZeros), &[bits]));
                ir.binary(Binary::Sub, highest, zeros)
            }
            _ => return Err(Failure::Declined),
        };
        Ok(if request.result == BasicType::Long { ir.convert(number, BasicType::Long) } else { number })
    }

    fn lane_index(&self, request: &Request) -> Attempt<u8> {
        let index = self.ir.graph.integer(request.operands[1]).and_then(|index| u8::try_from(index).ok());
        needed(index.filter(|&index| index < request.boxed.lanes.count))
    }

    fn extract_lane(&mut self, request: &Request) -> Attempt {
        let lanes = request.boxed.lanes;
        if request.boxed.is_mask() {
            let mask = self.operand(request, 0)?;
            let bits = self.vectors(lanes).mask_to_bits(mask);
            let moved = self.ir.binary(Binary::Ushr, bits, request.operands[1]);
            return Ok(self.ir.binary_with(Binary::And, moved, 1));
        }
        let (index, vector) = (self.lane_index(request)?, self.operand(request, 0)?);
        let lane = self.vectors(lanes).extract(vector, index);
        Ok(self.lane_to_bits(lanes, lane))
    }

    fn insert_lane(&mut self, request: &Request) -> Attempt {
        let (lanes, index, vector) = (request.boxed.lanes, self.lane_index(request)?, self.operand(request, 0)?);
        let lane = self.lane_from_bits(lanes, request.operands[2]);
        Ok(self.vectors(lanes).emit(VectorOp::Insert(index), &[vector, lane]))
    }

    fn function_for(&mut self, request: &Request) -> Option<Value> {
        let (VectorOperator::Function(name), lanes) = (request.operator?, request.boxed.lanes) else { return None };
        let address = self.ir.view.vector_function(name, lanes.ty, lanes.count)?;
        Some(self.ir.long(address.0 as i64))
    }

    fn lanewise(&mut self, operation: VectorOperation, request: &Request) -> Attempt {
        let (lanes, function) = (request.boxed.lanes, request.function.or_else(|| self.function_for(request)));
        let count = if operation == VectorOperation::Shift { 1 } else { request.operands.len() };
        let args = (0..count).map(|index| self.operand(request, index)).collect::<Attempt<Values>>()?;
        let mask = self.unbox_mask(request)?;
        let vectors = &mut self.vectors(lanes);
        let all = match (operation, request.operator) {
            _ if let Some(function) = function => vectors.emit(VectorOp::Function, &[&[function], &args[..]].concat()),
            (_, None) => return Err(Failure::Declined),
            (VectorOperation::Lanewise, Some(operator)) => needed(lanewise::apply(vectors, operator, &args))?,
            (_, Some(VectorOperator::RotateRight)) => {
                let negated = vectors.ir.pure(Op::Unary(Unary::Neg), &request.operands[1..]);
                let count = vectors.ir.binary_with(Binary::And, negated, lanes.lane_bits() - 1);
                vectors.shift(Binary::RotateLeft, args[0], count)
            }
            (_, Some(operator)) => vectors.shift(needed(lanewise::as_binary(operator))?, args[0], request.operands[1]),
        };
        Ok(mask.map_or(all, |mask| vectors.blend(mask, all, args[0])))
    }

    /// With zeros outside the request's mask.
    fn within_mask(&mut self, request: &Request, vector: Value) -> Attempt {
        let mask = self.unbox_mask(request)?;
        Ok(mask.map_or(vector, |mask| self.vectors(request.boxed.lanes).binary(Binary::And, vector, mask)))
    }

    fn compare_lanes(&mut self, request: &Request) -> Attempt {
        let operands = [self.operand(request, 0)?, self.operand(request, 1)?];
        let mask = lanewise::compare(&mut self.vectors(request.boxed.lanes), needed(request.operator)?, operands);
        self.within_mask(request, needed(mask)?)
    }

    fn blend_lanes(&mut self, request: &Request) -> Attempt {
        let (no, yes, mask) = (self.operand(request, 0)?, self.operand(request, 1)?, self.unbox_mask(request)?);
        Ok(self.vectors(request.boxed.lanes).blend(needed(mask)?, yes, no))
    }

    /// `indices` have integers of the size of the lanes, and wrap around.
    fn permute_wrapping(&mut self, lanes: Lanes, vector: Value, indices: Value) -> Value {
        let vectors = &mut self.vectors(lanes.integral());
        let wrapped = vectors.binary_with(Binary::And, indices, i64::from(lanes.count) - 1);
        vectors.permute(vector, wrapped)
    }

    fn rearrange(&mut self, request: &Request) -> Attempt {
        let (lanes, (shuffle_box, _)) = (request.boxed.lanes, needed(request.second)?);
        let (vector, shuffle) = (self.operand(request, 0)?, self.unbox(shuffle_box, request.operands[1])?);
        let indices = self.vectors(lanes.integral()).convert(shuffle_box.lanes.ty, shuffle);
        let moved = self.permute_wrapping(lanes, vector, indices);
        self.within_mask(request, moved)
    }

    fn select_lanes(&mut self, request: &Request) -> Attempt {
        let (lanes, has_two) = (request.boxed.lanes, request.operands.len() == 3);
        let (mut ty, mut indices) = (lanes.ty, self.operand(request, 0)?);
        // With two vectors, the library takes a double as an int.
        if has_two && ty == BasicType::Double {
            (ty, indices) = (BasicType::Int, self.vectors(lanes.of(BasicType::Int)).convert(ty, indices));
        }
        let (indices, first) = (self.vectors(lanes.integral()).convert(ty, indices), self.operand(request, 1)?);
        let from_first = self.permute_wrapping(lanes, first, indices);
        if !has_two {
            return self.within_mask(request, from_first);
        }
        let second = self.operand(request, 2)?;
        let from_second = self.permute_wrapping(lanes, second, indices);
        let vectors = &mut self.vectors(lanes.integral());
        let (which, zero) = (vectors.binary_with(Binary::And, indices, lanes.count.into()), vectors.constant(0));
        let is_first = vectors.compare(Relation::Equal, which, zero);
        Ok(vectors.blend(is_first, from_first, from_second))
    }

    fn compress_lanes(&mut self, request: &Request) -> Attempt {
        let (lanes, mask) = (request.boxed.lanes.integral(), needed(self.unbox_mask(request)?)?);
        let op = match needed(request.operator)? {
            VectorOperator::CompressMask if self.compilation.cpu.has_bit_count() => {
                let bits = self.vectors(lanes).mask_to_bits(mask);
                let count = self.ir.pure(Op::Unary(Unary::BitCount), &[bits]);
                return Ok(self.vectors(lanes).first_lanes(count));
            }
            VectorOperator::Compress if self.vectors(lanes).can_compress() => VectorOp::Compress,
            VectorOperator::Expand if self.vectors(lanes).can_compress() => VectorOp::Expand,
            _ => return Err(Failure::Declined),
        };
        let vector = self.operand(request, 0)?;
        Ok(self.vectors(lanes).compress(op, vector, mask))
    }
}
