//! Arithmetic on floats and doubles.

use bromo_arch::x64::sequences::NanOrder;
use bromo_arch::x64::{Assembler, Cond, F64, FloatOp, Precision, Rounding, V128, VectorOp, W16, W32, XMM0, XMM1, Xmm};
use bromo_runtime::Leaf;

use super::lowering::Lowering;
use super::{FLOAT_SCRATCH, VOLATILE};
use crate::backend::lir::Category;
use crate::ir::{Binary, Unary, Value};

impl Lowering<'_> {
    pub(super) fn float_unary(&mut self, op: Unary, value: Value, operand: Value) {
        let precision = self.precision(value);
        let sign = 1u64 << (precision.width().bits() - 1);
        if self.cpu.avx && matches!(op, Unary::Neg | Unary::Abs) {
            let (op, mask) = if op == Unary::Neg { (VectorOp::Vpxor, sign) } else { (VectorOp::Vpand, sign - 1) };
            let (operand, result) = (self.read_float(operand), self.write_float(value));
            return self.pure(move |a, r| {
                let mask = a.vector_literal(V128, |byte| mask.unbounded_shr(8 * u32::from(byte)) as u8);
                a.vector(op, V128, r[result], r[operand], mask);
            });
        }
        let result = self.update_float(operand, value);
        self.pure(move |a, r| match op {
            Unary::Neg => {
                a.load_float(FLOAT_SCRATCH, sign);
                a.xorps(r[result], FLOAT_SCRATCH);
            }
            Unary::Abs => {
                a.load_float(FLOAT_SCRATCH, sign - 1);
                a.andps(r[result], FLOAT_SCRATCH);
            }
            Unary::Floor => a.rounds(precision, r[result], r[result], Rounding::Down),
            Unary::Ceil => a.rounds(precision, r[result], r[result], Rounding::Up),
            Unary::Rint => a.rounds(precision, r[result], r[result], Rounding::NearestEven),
            _ => a.sqrts(precision, r[result], r[result]),
        });
    }

    pub(super) fn float_binary(&mut self, op: Binary, value: Value, left: Value, right: Value) {
        let precision = self.precision(value);
        let op = float_op(op);
        let is_extreme = matches!(op, FloatOp::Min | FloatOp::Max);
        if self.cpu.avx && !is_extreme {
            let (left, right, result) = (self.read_float(left), self.read_float(right), self.write_float(value));
            return self.pure(move |a, r| a.vfloat(op, precision, r[result], r[left], r[right]));
        }
        let (right, result) = (self.read_float(right), self.update_float(left, value));
        self.pure(move |a, r| match is_extreme {
            true => extreme(a, op, precision, r[result], r[right]),
            false => a.float(op, precision, r[result], r[right]),
        });
    }

    pub(super) fn fused_multiply_add(&mut self, value: Value, args: &[Value]) {
        let (left, right) = (self.read_float(args[0]), self.read_float(args[1]));
        let (precision, sum) = (self.precision(value), self.update_float(args[2], value));
        self.pure(move |a, r| a.vfmadd231s(precision, r[sum], r[left], r[right]));
    }

    pub(super) fn float_conversion(&mut self, value: Value, operand: Value) {
        let (from, to) = (self.precision(operand), self.precision(value));
        if !self.is_float(operand) {
            let (operand, result) = (self.read(operand), self.write_float(value));
            self.pure(move |a, r| {
                // The conversion would wait for whatever wrote the register last.
                a.xorps(r[result], r[result]);
                a.cvtsi2s(to, from.width(), r[result], r[operand]);
            });
        } else if !self.is_float(value) {
            let (operand, result) = (self.read_float(operand), self.write(value));
            self.pure(move |a, r| a.float_to_integer(to.width(), from, r[result], r[operand]));
        } else {
            let result = self.update_float(operand, value);
            self.pure(
                move |a, r| if to == F64 { a.cvtss2sd(r[result], r[result]) } else { a.cvtsd2ss(r[result], r[result]) },
            );
        }
    }

    pub(super) fn half_float(&mut self, op: Unary, value: Value, operand: Value) {
        if op == Unary::ToHalf {
            let (operand, result) = (self.read_float(operand), self.write(value));
            return self.pure(move |a, r| {
                a.vcvtps2ph(V128, FLOAT_SCRATCH, r[operand]);
                a.vmov_from_xmm(W32, r[result], FLOAT_SCRATCH);
                a.movsx(W32, W16, r[result], r[result]);
            });
        }
        let (operand, result) = (self.read(operand), self.write_float(value));
        self.pure(move |a, r| {
            a.vmov_to_xmm(W32, r[result], r[operand]);
            a.vcvtph2ps(V128, r[result], r[result]);
        });
    }

    pub(super) fn reinterpret(&mut self, value: Value, operand: Value) {
        let width = self.width(value);
        if self.is_float(value) {
            let (operand, result) = (self.read(operand), self.write_float(value));
            self.pure(move |a, r| a.mov_to_xmm(width, r[result], r[operand]));
        } else {
            let (operand, result) = (self.read_float(operand), self.write(value));
            self.pure(move |a, r| a.mov_from_xmm(width, r[result], r[operand]));
        }
    }

    pub(super) fn math(&mut self, leaf: Leaf, value: Value, args: &[Value]) {
        for (&arg, register) in args.iter().zip([XMM0, XMM1]) {
            self.read_float_in(arg, register);
        }
        self.write_float_in(value, XMM0);
        self.finish(Category::Pure, VOLATILE, move |a, _| a.call_leaf(leaf));
    }

    pub(super) fn order(&mut self, unordered: i8, value: Value, left: Value, right: Value) {
        if self.is_float(left) {
            let (precision, nan) =
                (self.precision(left), if unordered < 0 { NanOrder::Less } else { NanOrder::Greater });
            let (left, right, result) = (self.read_float(left), self.read_float(right), self.write(value));
            self.pure(move |a, r| a.compare_floats(precision, nan, r[result], r[left], r[right]));
        } else {
            let (left, right, result) = (self.read(left), self.source(right), self.write(value));
            self.pure(move |a, r| a.compare_longs(r[result], r[left], r.get(right)));
        }
    }
}

pub fn float_op(op: Binary) -> FloatOp {
    match op {
        Binary::Add => FloatOp::Add,
        Binary::Sub => FloatOp::Sub,
        Binary::Mul => FloatOp::Mul,
        Binary::Min => FloatOp::Min,
        Binary::Max => FloatOp::Max,
        _ => FloatOp::Div,
    }
}

/// `Math.min` or `Math.max`: NaN wins, and negative zero is less than zero.
fn extreme(a: &mut Assembler, op: FloatOp, precision: Precision, result: Xmm, other: Xmm) {
    let [unordered, unequal, done] = [(); 3].map(|()| a.new_label());
    a.ucomis(precision, result, other);
    a.jcc_short(Cond::NotEqual, unequal);
    a.jcc_short(Cond::Parity, unordered);
    if op == FloatOp::Min {
        a.orps(result, other)
    } else {
        a.andps(result, other)
    }
    a.jmp_short(done);
    a.bind(unordered);
    a.adds(precision, result, other);
    a.jmp_short(done);
    a.bind(unequal);
    a.float(op, precision, result, other);
    a.bind(done);
}
