//! Operations that treat each lane by itself.

use bromo_arch::x64::VectorOp::*;
use bromo_arch::x64::VectorShiftOp::*;
use bromo_arch::x64::VectorUnaryOp::*;
use bromo_arch::x64::{self, Assembler, FloatOp, RAX, Rounding, VectorWidth, W32, XMM0, XMM1, Xmm};

use super::{by_size, precision, width};
use crate::backend::lir::Category;
use crate::backend::x64::emitter::Emitter;
use crate::backend::x64::float::float_op;
use crate::backend::x64::lowering::Lowering;
use crate::backend::x64::{FLOAT_SCRATCH, VOLATILE};
use crate::ir::{Binary, Lanes, Unary, Value};

impl Lowering<'_> {
    pub(super) fn vector_unary(&mut self, op: Unary, lanes: Lanes, value: Value, operand: Value) {
        let (operand, result) = (self.read_float(operand), self.write_float(value));
        let (width, precision) = (width(lanes), precision(lanes));
        self.pure(move |a, r| {
            let (result, operand) = (r[result], r[operand]);
            match op {
                Unary::Abs => a.vector_unary(by_size(lanes, [Vpabsb, Vpabsw, Vpabsd, Vpabsq]), width, result, operand),
                Unary::BitCount => {
                    a.vector_unary(by_size(lanes, [Vpopcntb, Vpopcntw, Vpopcntd, Vpopcntq]), width, result, operand);
                }
                Unary::LeadingZeros if lanes.shift() == 2 => a.vplzcntd(width, result, operand),
                Unary::LeadingZeros => a.vplzcntq(width, result, operand),
                Unary::Sqrt => a.vector_float(FloatOp::Sqrt, precision, width, result, result, operand),
                Unary::Floor => a.vroundp(precision, width, result, operand, Rounding::Down),
                Unary::Ceil => a.vroundp(precision, width, result, operand, Rounding::Up),
                Unary::Rint => a.vroundp(precision, width, result, operand, Rounding::NearestEven),
                Unary::ReverseBytes | Unary::ReverseBits => {
                    let order = a.vector_literal(width, |byte| byte ^ ((1 << lanes.shift()) - 1));
                    a.vpshufb(width, result, operand, order);
                    if op == Unary::ReverseBits {
                        reverse_each_byte(a, width, result, result);
                    }
                }
                Unary::ToHalf => a.vcvtps2ph(VectorWidth::holding(2 * lanes.bytes()), result, operand),
                Unary::FromHalf => a.vcvtph2ps(width, result, operand),
                Unary::Neg | Unary::TrailingZeros => unreachable!("no instruction is claimed for {op:?}"),
            }
        });
    }

    pub(super) fn vector_binary(&mut self, op: Binary, lanes: Lanes, value: Value, args: &[Value]) {
        if !lanes.is_float() || matches!(op, Binary::And | Binary::Or | Binary::Xor) {
            return self.one_instruction(integer_instruction(op, lanes), lanes, value, args);
        }
        let (left, right, result) = (self.read_float(args[0]), self.read_float(args[1]), self.write_float(value));
        self.pure(move |a, r| match float_op(op) {
            op @ (FloatOp::Min | FloatOp::Max) => extreme(a, op, lanes, r[result], [r[left], r[right]]),
            op => a.vector_float(op, precision(lanes), width(lanes), r[result], r[left], r[right]),
        });
    }

    pub(super) fn vector_function(&mut self, value: Value, args: &[Value]) {
        for (&arg, register) in args[1..].iter().zip([XMM0, XMM1]) {
            self.read_float_in(arg, register);
        }
        self.read_in(args[0], RAX);
        self.write_float_in(value, XMM0);
        self.finish(Category::Pure, VOLATILE, |a, _| a.call(RAX));
        self.lir.instructions.last_mut().expect("one has just been added").passes_vectors = true;
    }

    pub(super) fn one_instruction(&mut self, op: x64::VectorOp, lanes: Lanes, value: Value, args: &[Value]) {
        let (left, right, result) = (self.read_float(args[0]), self.read_float(args[1]), self.write_float(value));
        self.pure(move |a, r| a.vector(op, width(lanes), r[result], r[left], r[right]));
    }

    pub(super) fn vector_shift(&mut self, op: Binary, lanes: Lanes, value: Value, args: &[Value]) {
        let choices = match op {
            Binary::Shl => [Vpsllw, Vpslld, Vpsllq],
            Binary::Shr => [Vpsraw, Vpsrad, Vpsraq],
            _ => [Vpsrlw, Vpsrld, Vpsrlq],
        };
        let (op, vector) = (choices[usize::from(lanes.shift()) - 1], self.read_float(args[0]));
        if let Some(count) = self.immediate(args[1]) {
            let result = self.write_float(value);
            return self.pure(move |a, r| a.vector_shift(op, width(lanes), r[result], r[vector], count as u8));
        }
        let (count, result) = (self.read(args[1]), self.write_float(value));
        self.pure(move |a, r| {
            a.vmov_to_xmm(W32, FLOAT_SCRATCH, r[count]);
            a.vector_shift_by(op, width(lanes), r[result], r[vector], FLOAT_SCRATCH);
        });
    }

    pub(super) fn unsigned_extreme(&mut self, op: Binary, lanes: Lanes, value: Value, args: &[Value]) {
        let choices = match op {
            Binary::Min => [Vpminub, Vpminuw, Vpminud, Vpminuq],
            _ => [Vpmaxub, Vpmaxuw, Vpmaxud, Vpmaxuq],
        };
        self.one_instruction(by_size(lanes, choices), lanes, value, args);
    }

    pub(super) fn saturating(&mut self, op: Binary, is_signed: bool, lanes: Lanes, value: Value, args: &[Value]) {
        let choices = match (op, is_signed) {
            (Binary::Add, true) => [Vpaddsb, Vpaddsw],
            (Binary::Add, false) => [Vpaddusb, Vpaddusw],
            (_, true) => [Vpsubsb, Vpsubsw],
            (_, false) => [Vpsubusb, Vpsubusw],
        };
        self.one_instruction(choices[usize::from(lanes.shift())], lanes, value, args);
    }

    pub(super) fn wide_product(&mut self, is_signed: bool, lanes: Lanes, value: Value, args: &[Value]) {
        self.one_instruction(if is_signed { Vpmuldq } else { Vpmuludq }, lanes, value, args);
    }

    pub(super) fn vector_multiply_add(&mut self, lanes: Lanes, value: Value, args: &[Value]) {
        let (left, right, sum) =
            (self.read_float(args[0]), self.read_float(args[1]), self.update_float(args[2], value));
        self.pure(move |a, r| a.vfmadd231p(precision(lanes), width(lanes), r[sum], r[left], r[right]));
    }
}

fn integer_instruction(op: Binary, lanes: Lanes) -> x64::VectorOp {
    // Each list ends with the instruction for longs.
    let choices: &[_] = match op {
        Binary::And => return Vpand,
        Binary::Or => return Vpor,
        Binary::Xor => return Vpxor,
        Binary::Add => &[Vpaddb, Vpaddw, Vpaddd, Vpaddq],
        Binary::Sub => &[Vpsubb, Vpsubw, Vpsubd, Vpsubq],
        Binary::Min => &[Vpminsb, Vpminsw, Vpminsd, Vpminsq],
        Binary::Max => &[Vpmaxsb, Vpmaxsw, Vpmaxsd, Vpmaxsq],
        Binary::Mul => &[Vpmullw, Vpmulld, Vpmullq],
        Binary::Shl => &[Vpsllvw, Vpsllvd, Vpsllvq],
        Binary::Shr => &[Vpsravw, Vpsravd, Vpsravq],
        Binary::Ushr => &[Vpsrlvw, Vpsrlvd, Vpsrlvq],
        Binary::RotateLeft => &[Vprolvd, Vprolvq],
        _ => unreachable!("no instruction is claimed for {op:?}"),
    };
    choices[choices.len() + usize::from(lanes.shift()) - 4]
}

/// `Math.min` or `Math.max`. The instruction gives its second operand for NaN and for two zeros, so it runs both ways.
fn extreme(a: &mut Assembler, op: FloatOp, lanes: Lanes, result: Xmm, [left, right]: [Xmm; 2]) {
    let (precision, width) = (precision(lanes), width(lanes));
    a.vector_float(op, precision, width, FLOAT_SCRATCH, left, right);
    a.vector_float(op, precision, width, result, right, left);
    if op == FloatOp::Min {
        return a.vorps(width, result, result, FLOAT_SCRATCH);
    }
    // The union of the bits is NaN if either is. Subtracting their difference clears the sign of unequal zeros.
    a.vxorps(width, result, result, FLOAT_SCRATCH);
    a.vorps(width, FLOAT_SCRATCH, FLOAT_SCRATCH, result);
    a.vector_float(FloatOp::Sub, precision, width, result, FLOAT_SCRATCH, result);
}

/// Multiplies the bits of each byte by the matrix that has ones on its other diagonal.
pub fn reverse_each_byte(a: &mut Emitter<'_>, width: VectorWidth, result: Xmm, operand: Xmm) {
    let matrix = a.vector_literal(width, |row| 1 << (row % 8));
    a.vgf2p8affineqb(width, result, operand, matrix);
}
