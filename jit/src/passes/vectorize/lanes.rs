//! Does the body of a loop for several iterations at once.
//!
//! A value is computed when something asks for it, in the narrowest lanes that give the bits which are asked for.

use bromo_arch::CpuFeatures;
use bromo_classfile::bytecode::Kind;
use bromo_layout::BasicType;
use bromo_layout::object::size_shift;
use foldhash::HashMap;

use super::candidate::{Candidate, Stream};
use crate::ir::{Binary, Lanes, Op, Range, Stamp, Unary, Value, VectorOp};
use crate::reduce::Reducer;
use crate::vectors::{Vectors, has_instruction, has_masked_access};

pub const INTEGERS: [BasicType; 4] = Lanes::INTEGERS;

/// Where a strip starts: at the iteration with the lowest addresses.
pub struct Origin {
    /// For each stream.
    pub addresses: Vec<Value>,
    /// For each induction variable.
    pub inductions: Vec<Value>,
}

/// A method gives `None` if the body cannot be vectorised.
pub struct Body<'r, 'a> {
    pub ir: &'r mut Reducer<'a>,
    pub cpu: CpuFeatures,
    pub candidate: &'r Candidate<'r>,
    pub origin: &'r Origin,
    /// How many elements lie between the origin and the first lane, as a long.
    pub position: Value,
    pub count: u8,
    /// How many of the lanes stand for iterations, if not all.
    pub active: Option<Value>,
    /// The shift of the widest lane so far.
    pub widest: u8,
    pub known: HashMap<(Value, BasicType), Value>,
}

impl<'a> Body<'_, 'a> {
    pub fn vectors(&mut self, ty: BasicType) -> Vectors<'_, 'a> {
        self.widest = self.widest.max(size_shift(ty));
        Vectors { ir: self.ir, cpu: self.cpu, lanes: Lanes { ty, count: self.count } }
    }

    /// Makes the loads and stores, in their order.
    pub fn access_memory(&mut self) -> Option<()> {
        for (stream, &start) in self.candidate.streams.iter().zip(&self.origin.addresses) {
            let (ty, offset) =
                (lane_type(stream.ty), self.ir.binary_with(Binary::Shl, self.position, size_shift(stream.ty).into()));
            let (address, mask) = ([self.ir.null(), self.ir.binary(Binary::Add, start, offset)], self.mask_of(stream)?);
            if mask.is_some() && !has_masked_access(self.cpu, self.vectors(ty).lanes) {
                return None;
            }
            if stream.is_store {
                let vector = self.lanes(*self.ir.graph[stream.access].args.last()?, ty)?;
                self.vectors(ty).store(address, vector, mask);
            } else {
                let vector = self.vectors(ty).load(address, mask);
                self.known.insert((stream.access, ty), vector);
            }
        }
        Some(())
    }

    /// The lanes in which the access may touch memory, if not all.
    fn mask_of(&mut self, stream: &Stream) -> Option<Option<Value>> {
        let (candidate, shift) = (self.candidate, size_shift(stream.ty));
        let always =
            |other: &Stream| other.reaches_same(stream) && candidate.is_unconditional(self.ir.graph, other.access);
        let reached = match !stream.is_store && candidate.streams.iter().any(always) {
            true => None,
            false => self.reach(self.ir.graph[stream.access].block?, shift)?,
        };
        let active = self.active_lanes(shift);
        Some(self.both(shift, active, reached))
    }

    /// The type of lane that holds all of a value of its kind.
    pub fn full_type(&self, value: Value) -> Option<BasicType> {
        self.ir.graph[value].stamp.kind().filter(|&kind| kind != Kind::Reference).map(Kind::basic_type)
    }

    /// The narrowest type of at least `1 << least` bytes that holds each of these values, with sign.
    pub fn exact_type(&self, values: &[Value], least: u8) -> Option<BasicType> {
        let full = self.full_type(values[0])?;
        let holds = |ty: &BasicType| values.iter().all(|&value| self.is_within(value, Stamp::of_type(*ty).range()));
        let narrower =
            INTEGERS[usize::from(least)..].iter().copied().take_while(|&ty| size_shift(ty) < size_shift(full));
        Some(narrower.filter(|_| INTEGERS.contains(&full)).find(holds).unwrap_or(full))
    }

    fn is_within(&self, value: Value, range: Range) -> bool {
        self.ir.graph[value].stamp.range().is_within(range)
    }

    /// A float or double, or else as many low bits of an integer as `ty` has, which is no wider than its kind.
    pub fn lanes(&mut self, value: Value, ty: BasicType) -> Option<Value> {
        if let Some(&vector) = self.known.get(&(value, ty)) {
            return Some(vector);
        }
        let vector = self.compute(value, ty)?;
        self.known.insert((value, ty), vector);
        Some(vector)
    }

    fn compute(&mut self, value: Value, ty: BasicType) -> Option<Value> {
        let (op, args) = (self.ir.graph[value].op, self.ir.graph[value].args.clone());
        if self.candidate.is_invariant(self.ir.graph, value) {
            return Some(self.vectors(ty).broadcast(value));
        }
        if let Some((condition, yes, no)) = self.choice(value) {
            let (mask, yes, no) = (self.mask(condition, size_shift(ty))?, self.lanes(yes, ty)?, self.lanes(no, ty)?);
            return Some(self.vectors(ty).blend(mask, yes, no));
        }
        match op {
            _ if self.ir.graph[self.candidate.header].params.contains(&value) => self.induction(value, ty),
            Op::Param => self.merge(value, ty, &mut |this, arg| this.lanes(arg, ty)),
            Op::Load(access) => {
                let loaded = *self.known.get(&(value, lane_type(access.ty)))?;
                Some(self.vectors(ty).convert(access.ty, loaded))
            }
            Op::Compare(_) => {
                let mask = self.mask(value, size_shift(ty))?;
                Some(self.vectors(ty).binary_with(Binary::And, mask, 1))
            }
            Op::Convert(to) => self.convert(args[0], to, ty),
            Op::ZeroExtend if ty != BasicType::Long => self.lanes(args[0], ty),
            Op::ZeroExtend => {
                self.lanes(args[0], BasicType::Int).map(|ints| self.vectors(ty).zero_extend(BasicType::Int, ints))
            }
            Op::Reinterpret => {
                let from = self.full_type(args[0])?;
                let (bits, own) = (self.lanes(args[0], from)?, self.full_type(value)?);
                Some(self.vectors(ty).convert(own, bits))
            }
            Op::Unary(op) => self.unary(op, args[0], ty),
            Op::Binary(op) if op.is_shift() => self.shift(op, args[0], args[1], ty),
            Op::Binary(op) => self.binary(op, &args, ty),
            Op::FusedMultiplyAdd => {
                let operands = [self.lanes(args[0], ty)?, self.lanes(args[1], ty)?, self.lanes(args[2], ty)?];
                Some(self.vectors(ty).emit(VectorOp::FusedMultiplyAdd, &operands))
            }
            _ => None,
        }
    }

    fn induction(&mut self, param: Value, ty: BasicType) -> Option<Value> {
        let index = self.candidate.inductions.iter().position(|&(other, _)| other == param)?;
        let step = self.candidate.inductions[index].1.wrapping_mul(self.candidate.direction());
        let position = self.ir.convert(self.position, self.full_type(param)?);
        let offset = self.ir.binary_with(Binary::Mul, position, step);
        let first = self.ir.binary(Binary::Add, self.origin.inductions[index], offset);
        let vectors = &mut self.vectors(ty);
        let (firsts, offsets) = (vectors.broadcast(first), vectors.table(|lane| lane.wrapping_mul(step)));
        Some(vectors.binary(Binary::Add, firsts, offsets))
    }

    fn convert(&mut self, operand: Value, to: BasicType, ty: BasicType) -> Option<Value> {
        use BasicType::*;
        let (full, own) = (self.full_type(operand)?, lane_type(to));
        if INTEGERS.contains(&full) && INTEGERS.contains(&own) {
            let from = if size_shift(to) < size_shift(full) { to } else { self.exact_type(&[operand], 0)? };
            return match size_shift(ty) <= size_shift(from) {
                true => self.lanes(operand, ty),
                false => self.lanes(operand, lane_type(from)).map(|narrow| self.vectors(ty).convert(from, narrow)),
            };
        }
        let from = self.exact_type(&[operand], size_shift(Int))?;
        let needs_longs = from == Long || own == Long;
        if needs_longs && !has_instruction(self.cpu, VectorOp::Convert(Double), self.vectors(Long).lanes) {
            return None;
        }
        let converted = self.lanes(operand, from).map(|vector| self.vectors(own).convert(from, vector))?;
        Some(self.vectors(ty).convert(own, converted))
    }

    fn unary(&mut self, op: Unary, operand: Value, ty: BasicType) -> Option<Value> {
        let (from, to) = match op {
            Unary::Neg => (ty, ty),
            Unary::ToHalf => (BasicType::Float, BasicType::Short),
            Unary::FromHalf => (BasicType::Short, BasicType::Float),
            _ => (self.full_type(operand)?, self.full_type(operand)?),
        };
        let vector = self.lanes(operand, from)?;
        let result = self.vectors(to).unary(op, vector);
        Some(self.vectors(ty).convert(to, result))
    }

    fn binary(&mut self, op: Binary, args: &[Value], ty: BasicType) -> Option<Value> {
        use Binary::*;
        let own = match op {
            Add | Sub | Mul | And | Or | Xor => ty,
            Div if !INTEGERS.contains(&ty) => ty,
            Min | Max => self.exact_type(args, size_shift(ty))?,
            _ => return None,
        };
        let (left, right) = (self.lanes(args[0], own)?, self.lanes(args[1], own)?);
        if op == Mul && ty == BasicType::Long && args.iter().all(|&arg| self.is_within(arg, Range::INT)) {
            return Some(self.vectors(ty).emit(VectorOp::WideProduct { is_signed: true }, &[left, right]));
        }
        let result = self.vectors(own).binary(op, left, right);
        Some(self.vectors(ty).convert(own, result))
    }

    fn shift(&mut self, op: Binary, operand: Value, count: Value, ty: BasicType) -> Option<Value> {
        let full = self.full_type(operand)?;
        let bits = |ty: BasicType| 8i64 << size_shift(ty);
        let constant = self.ir.graph.integer(count).map(|count| count & (bits(full) - 1));
        let (op, own) = constant.and_then(|count| self.narrow_shift(op, operand, count, ty)).unwrap_or((op, full));
        let vector = self.lanes(operand, own)?;
        let result = if self.candidate.is_invariant(self.ir.graph, count) {
            let count = self.ir.binary_with(Binary::And, count, bits(full) - 1);
            self.vectors(own).shift(op, vector, count)
        } else {
            let counts = self.lanes(count, BasicType::Int)?;
            let counts = self.vectors(BasicType::Int).binary_with(Binary::And, counts, bits(full) - 1);
            let counts = self.vectors(own).convert(BasicType::Int, counts);
            self.vectors(own).binary(op, vector, counts)
        };
        Some(self.vectors(ty).convert(own, result))
    }

    /// A shift in lanes that are narrower than the operand's kind, whose low bits are the same.
    fn narrow_shift(&self, op: Binary, operand: Value, count: i64, ty: BasicType) -> Option<(Binary, BasicType)> {
        let bits = |ty: BasicType| 8i64 << size_shift(ty);
        let full = bits(self.full_type(operand)?);
        let mut types = INTEGERS[usize::from(size_shift(ty))..].iter().copied();
        types.find_map(|own| {
            let op = match op {
                _ if bits(own) >= full || count >= bits(own) => return None,
                Binary::Shl => op,
                Binary::RotateLeft => return None,
                _ if self.is_within(operand, Range::new(0, (1 << bits(own)) - 1)) => Binary::Ushr,
                _ if self.is_within(operand, Stamp::of_type(own).range()) => Binary::Shr,
                _ if count + bits(ty) <= bits(own) => op,
                _ => return None,
            };
            Some((op, own))
        })
    }
}

pub fn lane_type(ty: BasicType) -> BasicType {
    match ty {
        BasicType::Boolean => BasicType::Byte,
        BasicType::Char => BasicType::Short,
        _ => ty,
    }
}
