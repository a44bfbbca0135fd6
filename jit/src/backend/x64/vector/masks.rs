//! Making and using masks. With AVX-512 the user of a mask computes it into the mask register, just before it is needed.

use bromo_arch::x64::VectorOp::{Vpcmpeqb, Vpcmpeqd, Vpcmpeqq, Vpcmpeqw, Vpcmpgtb, Vpcmpgtd, Vpcmpgtq, Vpcmpgtw};
use bromo_arch::x64::{Assembler, Predicate, V512};

use super::{by_size, lane_width, precision, width};
use crate::backend::x64::lowering::Lowering;
use crate::backend::x64::operands::{Fpr, Gpr, Homes};
use crate::ir::{Binary, Lanes, Op, Relation, Value, VectorOp};

/// How to fill the mask register.
#[derive(Clone, Copy)]
pub enum Mask {
    Comparison { lanes: Lanes, relation: Relation, holds: bool, operands: [Fpr; 2] },
    Bits(Gpr),
    Vector(Lanes, Fpr),
}

impl Mask {
    pub fn emit(self, a: &mut Assembler, r: Homes<'_>) {
        match self {
            Self::Bits(bits) => a.mask_from_bits(r[bits]),
            Self::Vector(lanes, vector) => a.mask_from_vector(lane_width(lanes), width(lanes), r[vector]),
            Self::Comparison { lanes, relation, holds, operands } => {
                let (operands, test) = (operands.map(|operand| r[operand]), predicate(relation, holds));
                match relation {
                    _ if lanes.is_float() => a.mask_from_floats(precision(lanes), width(lanes), operands, test),
                    Relation::Below => a.mask_from_unsigned(lane_width(lanes), width(lanes), operands, test),
                    _ => a.mask_from_signed(lane_width(lanes), width(lanes), operands, test),
                }
            }
        }
    }
}

fn predicate(relation: Relation, holds: bool) -> Predicate {
    match (relation, holds) {
        (Relation::Equal, true) => Predicate::Equal,
        (Relation::Equal, false) => Predicate::NotEqual,
        (Relation::Less | Relation::Below, true) => Predicate::Less,
        (Relation::Less | Relation::Below, false) => Predicate::NotLess,
        (Relation::LessOrEqual, true) => Predicate::LessOrEqual,
        (Relation::LessOrEqual, false) => Predicate::NotLessOrEqual,
    }
}

impl Lowering<'_> {
    /// The operand of `mask`, if it is a complement.
    fn complemented(&self, mask: Value) -> Option<Value> {
        let node = &self.graph[mask];
        let Op::Vector(VectorOp::Binary(Binary::Xor), _) = node.op else { return None };
        let Op::Vector(VectorOp::Constant(table), _) = self.graph[node.args[1]].op else { return None };
        self.graph.tables[table].iter().all(|&byte| byte == 0xff).then(|| node.args[0])
    }

    /// For a user with these lanes.
    pub(super) fn read_mask(&mut self, lanes: Lanes, mask: Value) -> Mask {
        let (source, holds) = self.complemented(mask).map_or((mask, true), |operand| (operand, false));
        let args = &self.graph[source].args;
        match self.graph[source].op {
            Op::Vector(VectorOp::Compare(relation), own) if own.shift() == lanes.shift() => {
                let operands = [self.read_float(args[0]), self.read_float(args[1])];
                Mask::Comparison { lanes: own, relation, holds, operands }
            }
            Op::Vector(VectorOp::MaskFromBits, own) if own.shift() == lanes.shift() && holds => {
                Mask::Bits(self.read(args[0]))
            }
            _ => Mask::Vector(lanes, self.read_float(mask)),
        }
    }

    /// A comparison or a [`VectorOp::MaskFromBits`], by way of the mask register.
    pub(super) fn mask_value(&mut self, lanes: Lanes, value: Value) {
        let (mask, result) = (self.read_mask(lanes, value), self.write_float(value));
        self.pure(move |a, r| {
            mask.emit(a, r);
            a.mask_to_vector(lane_width(lanes), width(lanes), r[result]);
        });
    }

    pub(super) fn vector_compare(&mut self, relation: Relation, lanes: Lanes, value: Value, args: &[Value]) {
        if width(lanes) == V512 || relation == Relation::Below {
            return self.mask_value(lanes, value);
        }
        if lanes.is_float() {
            let (operands, result) = ([self.read_float(args[0]), self.read_float(args[1])], self.write_float(value));
            return self.pure(move |a, r| {
                let operands = operands.map(|operand| r[operand]);
                a.vcmpp(precision(lanes), width(lanes), r[result], operands, predicate(relation, true));
            });
        }
        let choices = match relation {
            Relation::Equal => [Vpcmpeqb, Vpcmpeqw, Vpcmpeqd, Vpcmpeqq],
            _ => [Vpcmpgtb, Vpcmpgtw, Vpcmpgtd, Vpcmpgtq],
        };
        self.one_instruction(by_size(lanes, choices), lanes, value, &[args[1], args[0]]);
    }

    pub(super) fn blend(&mut self, lanes: Lanes, value: Value, args: &[Value]) {
        let (mask, choices) = match self.complemented(args[0]) {
            Some(operand) => (operand, [args[2], args[1]]),
            None => (args[0], [args[1], args[2]]),
        };
        let choices = choices.map(|choice| self.read_float(choice));
        if !self.cpu.avx512 {
            let (mask, result) = (self.read_float(mask), self.write_float(value));
            return self.pure(move |a, r| a.vpblendvb(width(lanes), r[result], choices.map(|it| r[it]), r[mask]));
        }
        let (mask, result) = (self.read_mask(lanes, mask), self.write_float(value));
        self.pure(move |a, r| {
            mask.emit(a, r);
            a.masked_blend(lane_width(lanes), width(lanes), r[result], choices.map(|it| r[it]));
        });
    }

    pub(super) fn mask_to_bits(&mut self, lanes: Lanes, value: Value, mask: Value) {
        if self.cpu.avx512 {
            let (mask, result) = (self.read_mask(lanes, mask), self.write(value));
            return self.pure(move |a, r| {
                mask.emit(a, r);
                a.mask_to_bits(r[result]);
            });
        }
        let (mask, result) = (self.read_float(mask), self.write(value));
        self.pure(move |a, r| match lanes.shift() {
            0 => a.vpmovmskb(width(lanes), r[result], r[mask]),
            _ => a.vmovmskp(precision(lanes), width(lanes), r[result], r[mask]),
        });
    }

    pub(super) fn compress(&mut self, op: VectorOp, lanes: Lanes, value: Value, args: &[Value]) {
        let (vector, mask, result) =
            (self.read_float(args[0]), self.read_mask(lanes, args[1]), self.write_float(value));
        self.pure(move |a, r| {
            mask.emit(a, r);
            match op {
                VectorOp::Compress => a.masked_compress(lane_width(lanes), width(lanes), r[result], r[vector]),
                _ => a.masked_expand(lane_width(lanes), width(lanes), r[result], r[vector]),
            }
        });
    }
}
