//! Changing the type of the lanes.

use bromo_arch::x64::VectorOp::{Vpunpckldq, Vpunpcklqdq, Vpunpcklwd};
use bromo_arch::x64::VectorUnaryOp::{self, *};
use bromo_arch::x64::{V128, V256, VectorWidth, Xmm};
use bromo_layout::BasicType::{self, *};

use super::{lane_width, width};
use crate::backend::x64::FLOAT_SCRATCH;
use crate::backend::x64::emitter::Emitter;
use crate::backend::x64::lowering::Lowering;
use crate::ir::{Lanes, Value};

impl Lowering<'_> {
    pub(super) fn vector_conversion(&mut self, from: BasicType, lanes: Lanes, value: Value, operand: Value) {
        let (source, has_avx512) = (lanes.of(from), self.cpu.avx512);
        let wider = VectorWidth::holding(source.bytes().max(lanes.bytes()));
        let (operand, result) = (self.read_float(operand), self.write_float(value));
        self.pure(move |a, r| match instruction(from, lanes.ty) {
            Some(op) => a.vector_unary(op, wider, r[result], r[operand]),
            None if has_avx512 => a.vpmov([source, lanes].map(lane_width), wider, r[result], r[operand]),
            None => narrow(a, [source, lanes], r[result], r[operand]),
        });
    }

    pub(super) fn vector_zero_extension(&mut self, lanes: Lanes, value: Value, operand: Value) {
        let (operand, result) = (self.read_float(operand), self.write_float(value));
        self.pure(move |a, r| a.vpmovzxdq(width(lanes), r[result], r[operand]));
    }
}

/// `None` from integers to narrower ones.
fn instruction(from: BasicType, to: BasicType) -> Option<VectorUnaryOp> {
    Some(match (from, to) {
        (Byte, Short) => Vpmovsxbw,
        (Byte, Int) => Vpmovsxbd,
        (Byte, Long) => Vpmovsxbq,
        (Boolean, Short) => Vpmovzxbw,
        (Boolean, Int) => Vpmovzxbd,
        (Boolean, Long) => Vpmovzxbq,
        (Short, Int) => Vpmovsxwd,
        (Short, Long) => Vpmovsxwq,
        (Char, Int) => Vpmovzxwd,
        (Char, Long) => Vpmovzxwq,
        (Int, Long) => Vpmovsxdq,
        (Int, Float) => Vcvtdq2ps,
        (Int, Double) => Vcvtdq2pd,
        (Long, Float) => Vcvtqq2ps,
        (Long, Double) => Vcvtqq2pd,
        (Float, Int) => Vcvttps2dq,
        (Float, Double) => Vcvtps2pd,
        (Double, Int) => Vcvttpd2dq,
        (Double, Long) => Vcvttpd2qq,
        (Double, Float) => Vcvtpd2ps,
        _ => return None,
    })
}

/// Gathers the low bytes of the lanes within each block of 16 bytes, and then joins the blocks.
fn narrow(a: &mut Emitter<'_>, [from, to]: [Lanes; 2], result: Xmm, operand: Xmm) {
    let source_of = |byte: u8| ((byte % 16) >> to.shift() << from.shift()) + byte % (1 << to.shift());
    let order = a.vector_literal(width(from), source_of);
    a.vpshufb(width(from), result, operand, order);
    if width(from) == V256 {
        let join = match to.bytes() {
            4 => Vpunpcklwd,
            8 => Vpunpckldq,
            _ => Vpunpcklqdq,
        };
        a.vextract_block(V256, FLOAT_SCRATCH, result, 1);
        a.vector(join, V128, result, result, FLOAT_SCRATCH);
    }
}
