//! The operations whose Java meaning differs from the processor's.

use crate::x64::{Assembler, Cond, F32, Operand, Precision, RAX, RDX, Reg, RegMem, W8, W32, W64, Width, Xmm};

/// What a three-way comparison answers when an operand is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NanOrder {
    /// -1, as `fcmpl`.
    Less,
    /// 1, as `fcmpg`.
    Greater,
}

impl Assembler {
    /// Divides RAX by a `divisor` that is not zero and uses neither RAX nor RDX. The quotient is left in RAX and the
    /// remainder in RDX. `MIN / -1` wraps.
    pub fn divide(&mut self, width: Width, divisor: impl Into<RegMem>) {
        let divisor = divisor.into();
        let [negate, done] = [(); 2].map(|()| self.new_label());
        self.cmp(width, divisor, -1);
        self.jcc_short(Cond::Equal, negate);
        if width == W64 {
            self.cqo()
        } else {
            self.cdq()
        }
        self.idiv(width, divisor);
        self.jmp_short(done);
        self.bind(negate);
        self.neg(width, RAX);
        self.xor(W32, RDX, RDX);
        self.bind(done);
    }

    /// `f2i`, `f2l`, `d2i` or `d2l`: NaN gives zero, and other values out of range saturate.
    pub fn float_to_integer(&mut self, to: Width, from: Precision, dst: Reg, src: Xmm) {
        let done = self.new_label();
        self.cvtts2si(to, from, dst, src);
        // The processor reports every hard case as MIN, the one value from which subtracting 1 overflows.
        self.cmp(to, dst, 1);
        self.jcc_short(Cond::NoOverflow, done);
        self.xor(W32, dst, dst);
        self.ucomis(from, src, src);
        self.jcc_short(Cond::Parity, done);
        self.mov_from_xmm(from.width(), dst, src);
        if from == F32 {
            self.movsxd(dst, dst);
        }
        self.sar(W64, dst, 63);
        self.not(to, dst);
        self.btc(to, dst, to.bits() - 1);
        self.bind(done);
    }

    /// `fcmpl`, `fcmpg`, `dcmpl` or `dcmpg`.
    pub fn compare_floats(&mut self, precision: Precision, nan: NanOrder, dst: Reg, left: Xmm, right: Xmm) {
        let (first, second) = if nan == NanOrder::Less { (left, right) } else { (right, left) };
        self.xor(W32, dst, dst);
        self.ucomis(precision, first, second);
        self.setcc(Cond::Above, dst);
        self.sbb(W32, dst, 0);
        if nan == NanOrder::Greater {
            self.neg(W32, dst);
        }
    }

    /// `lcmp`. The operands may use `dst`.
    pub fn compare_longs(&mut self, dst: Reg, left: impl Into<RegMem>, right: impl Into<Operand>) {
        let done = self.new_label();
        self.cmp(W64, left, right);
        self.mov(W32, dst, -1);
        self.jcc_short(Cond::Less, done);
        self.setcc(Cond::NotEqual, dst);
        self.movzx(W8, dst, dst);
        self.bind(done);
    }
}
