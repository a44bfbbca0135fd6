//! Scalar floating point, in its SSE and AVX forms.
//!
//! Where the manuals have an `ss` and an `sd` instruction, one method takes a [`Precision`]: `a.adds(F64, …)` is
//! `addsd`. An AVX form is named with a `v`, and takes the lanes that it does not compute from its first source.

use super::encoding::{Field, Imm, Opcode, Rm, UNUSED, op, op_66, op_f2, op_f3};
use super::{Assembler, F32, F64, Reg, RegMem, V128, W32, W64, Width, Xmm, XmmMem};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    F32,
    F64,
}

impl Precision {
    /// The width of an integer with as many bits.
    pub const fn width(self) -> Width {
        match self {
            F32 => W32,
            F64 => W64,
        }
    }

    fn scalar(self, opcode: u32) -> Opcode {
        if self == F32 { op_f3(opcode) } else { op_f2(opcode) }
    }

    pub(super) fn packed(self, opcode: u32) -> Opcode {
        if self == F32 { op(opcode) } else { op_66(opcode).quad() }
    }
}

/// `Min` and `Max` return their second operand for NaN and for two zeros, which is not what Java asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Sqrt = 0x0F51,
    Add = 0x0F58,
    Mul = 0x0F59,
    Sub = 0x0F5C,
    Min = 0x0F5D,
    Div = 0x0F5E,
    Max = 0x0F5F,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven,
    Down,
    Up,
    TowardZero,
}

impl Rounding {
    /// Bit 3 keeps the instruction from flagging an inexact result.
    pub(super) fn immediate(self) -> Imm {
        Imm::byte(self as u8 | 8)
    }
}

macro_rules! arithmetic_instructions {
    ($($sse:ident, $avx:ident = $op:ident;)*) => {$(
        #[inline]
        pub fn $sse(&mut self, precision: Precision, dst: Xmm, src: impl Into<XmmMem>) {
            self.float(FloatOp::$op, precision, dst, src);
        }

        #[inline]
        pub fn $avx(&mut self, precision: Precision, dst: Xmm, left: Xmm, right: impl Into<XmmMem>) {
            self.vfloat(FloatOp::$op, precision, dst, left, right);
        }
    )*};
}

macro_rules! bitwise_instructions {
    ($($name:ident = $opcode:literal;)*) => {$(
        /// Works on all 128 bits; memory must be aligned to 16 bytes.
        #[inline]
        pub fn $name(&mut self, dst: Xmm, src: impl Into<XmmMem>) {
            self.sse(W32, op($opcode), [dst.field(); 2], src.into().rm(), Imm::NONE);
        }
    )*};
}

/// The opcode and the operands of a move. A store's opcode is the one after the load's.
#[inline]
fn direction(load: u32, dst: XmmMem, src: XmmMem) -> (u32, Xmm, Rm) {
    match (dst, src) {
        (XmmMem::Xmm(dst), src) => (load, dst, src.rm()),
        (dst, XmmMem::Xmm(src)) => (load + 1, src, dst.rm()),
        _ => panic!("only one operand can be in memory"),
    }
}

/// SSE.
impl Assembler {
    /// Beside live vectors an SSE instruction is slow, so it takes its AVX form, with the second of `regs` as a source.
    #[inline]
    fn sse(&mut self, width: Width, opcode: Opcode, regs: [Field; 2], rm: Rm, imm: Imm) {
        match self.vector_keeper() {
            Some(_) => self.vex((V128, width), opcode, regs, rm, imm),
            None => self.legacy_imm(width, opcode, regs[0], rm, imm),
        }
    }

    /// `movss` or `movsd`. Between registers it merges, so `movaps` is the better copy.
    #[inline]
    pub fn movs(&mut self, precision: Precision, dst: impl Into<XmmMem>, src: impl Into<XmmMem>) {
        let (opcode, reg, rm) = direction(0x0F10, dst.into(), src.into());
        let upper_lanes = if matches!(rm, Rm::Direct(_)) { reg.field() } else { UNUSED };
        self.sse(W32, precision.scalar(opcode), [reg.field(), upper_lanes], rm, Imm::NONE);
    }

    #[inline]
    pub fn movss(&mut self, dst: impl Into<XmmMem>, src: impl Into<XmmMem>) {
        self.movs(F32, dst, src);
    }

    #[inline]
    pub fn movsd(&mut self, dst: impl Into<XmmMem>, src: impl Into<XmmMem>) {
        self.movs(F64, dst, src);
    }

    /// Moves 128 bits; memory must be aligned to 16 bytes.
    #[inline]
    pub fn movaps(&mut self, dst: impl Into<XmmMem>, src: impl Into<XmmMem>) {
        let (opcode, reg, rm) = direction(0x0F28, dst.into(), src.into());
        self.sse(W32, op(opcode), [reg.field(), UNUSED], rm, Imm::NONE);
    }

    /// Moves 128 bits at any alignment.
    #[inline]
    pub fn movups(&mut self, dst: impl Into<XmmMem>, src: impl Into<XmmMem>) {
        let (opcode, reg, rm) = direction(0x0F10, dst.into(), src.into());
        self.sse(W32, op(opcode), [reg.field(), UNUSED], rm, Imm::NONE);
    }

    /// `movd` or `movq`: the bits of an integer, with zeros above them.
    #[inline]
    pub fn mov_to_xmm(&mut self, width: Width, dst: Xmm, src: impl Into<RegMem>) {
        self.sse(word(width), op_66(0x0F6E), [dst.field(), UNUSED], src.into().rm(width), Imm::NONE);
    }

    /// `movd` or `movq`: the low bits of a vector register.
    #[inline]
    pub fn mov_from_xmm(&mut self, width: Width, dst: impl Into<RegMem>, src: Xmm) {
        self.sse(word(width), op_66(0x0F7E), [src.field(), UNUSED], dst.into().rm(width), Imm::NONE);
    }

    #[inline]
    pub fn float(&mut self, operation: FloatOp, precision: Precision, dst: Xmm, src: impl Into<XmmMem>) {
        self.sse(W32, precision.scalar(operation as u32), [dst.field(); 2], src.into().rm(), Imm::NONE);
    }

    arithmetic_instructions! {
        adds, vadds = Add;
        subs, vsubs = Sub;
        muls, vmuls = Mul;
        divs, vdivs = Div;
        mins, vmins = Min;
        maxs, vmaxs = Max;
        sqrts, vsqrts = Sqrt;
    }

    bitwise_instructions! {
        andps = 0x0F54;
        andnps = 0x0F55;
        orps = 0x0F56;
        xorps = 0x0F57;
    }

    /// Sets the flags as an unsigned comparison would. NaN sets zero, parity and carry together.
    #[inline]
    pub fn ucomis(&mut self, precision: Precision, left: Xmm, right: impl Into<XmmMem>) {
        self.sse(W32, precision.packed(0x0F2E), [left.field(), UNUSED], right.into().rm(), Imm::NONE);
    }

    /// Converts a signed integer of `from` bits.
    pub fn cvtsi2s(&mut self, to: Precision, from: Width, dst: Xmm, src: impl Into<RegMem>) {
        self.sse(word(from), to.scalar(0x0F2A), [dst.field(); 2], src.into().rm(from), Imm::NONE);
    }

    /// Converts toward zero. NaN and values out of range give the least integer of `to` bits.
    pub fn cvtts2si(&mut self, to: Width, from: Precision, dst: Reg, src: impl Into<XmmMem>) {
        self.sse(word(to), from.scalar(0x0F2C), [dst.field(to), UNUSED], src.into().rm(), Imm::NONE);
    }

    pub fn cvtss2sd(&mut self, dst: Xmm, src: impl Into<XmmMem>) {
        self.sse(W32, op_f3(0x0F5A), [dst.field(); 2], src.into().rm(), Imm::NONE);
    }

    pub fn cvtsd2ss(&mut self, dst: Xmm, src: impl Into<XmmMem>) {
        self.sse(W32, op_f2(0x0F5A), [dst.field(); 2], src.into().rm(), Imm::NONE);
    }

    /// Rounds to a whole number (SSE 4.1).
    pub fn rounds(&mut self, precision: Precision, dst: Xmm, src: impl Into<XmmMem>, mode: Rounding) {
        self.sse(W32, op_66(0x0F3A0A + precision as u32), [dst.field(); 2], src.into().rm(), mode.immediate());
    }
}

/// AVX. The bitwise instructions and the moves of whole registers are with the other vector instructions.
impl Assembler {
    /// `vmovss` or `vmovsd`, with the meaning of [`movs`](Self::movs).
    #[inline]
    pub fn vmovs(&mut self, precision: Precision, dst: impl Into<XmmMem>, src: impl Into<XmmMem>) {
        let (opcode, reg, rm) = direction(0x0F10, dst.into(), src.into());
        let upper_lanes = if matches!(rm, Rm::Direct(_)) { reg.field() } else { UNUSED };
        self.vex((V128, W32), precision.scalar(opcode), [reg.field(), upper_lanes], rm, Imm::NONE);
    }

    pub fn vmov_to_xmm(&mut self, width: Width, dst: Xmm, src: impl Into<RegMem>) {
        self.vex((V128, word(width)), op_66(0x0F6E), [dst.field(), UNUSED], src.into().rm(width), Imm::NONE);
    }

    pub fn vmov_from_xmm(&mut self, width: Width, dst: impl Into<RegMem>, src: Xmm) {
        self.vex((V128, word(width)), op_66(0x0F7E), [src.field(), UNUSED], dst.into().rm(width), Imm::NONE);
    }

    /// `dst = left op right`; a square root is that of `right`.
    #[inline]
    pub fn vfloat(&mut self, operation: FloatOp, precision: Precision, dst: Xmm, left: Xmm, right: impl Into<XmmMem>) {
        self.scalar_vex(W32, precision.scalar(operation as u32), dst, left, right.into().rm());
    }

    /// `sum += left * right`, rounded once (FMA).
    pub fn vfmadd231s(&mut self, precision: Precision, sum: Xmm, left: Xmm, right: impl Into<XmmMem>) {
        self.scalar_vex(precision.width(), op_66(0x0F38B9), sum, left, right.into().rm());
    }

    pub fn vucomis(&mut self, precision: Precision, left: Xmm, right: impl Into<XmmMem>) {
        self.vex((V128, W32), precision.packed(0x0F2E), [left.field(), UNUSED], right.into().rm(), Imm::NONE);
    }

    pub fn vcvtsi2s(&mut self, to: Precision, from: Width, dst: Xmm, upper_lanes: Xmm, src: impl Into<RegMem>) {
        self.scalar_vex(word(from), to.scalar(0x0F2A), dst, upper_lanes, src.into().rm(from));
    }

    pub fn vcvtts2si(&mut self, to: Width, from: Precision, dst: Reg, src: impl Into<XmmMem>) {
        self.vex((V128, word(to)), from.scalar(0x0F2C), [dst.field(to), UNUSED], src.into().rm(), Imm::NONE);
    }

    pub fn vcvtss2sd(&mut self, dst: Xmm, upper_lanes: Xmm, src: impl Into<XmmMem>) {
        self.scalar_vex(W32, op_f3(0x0F5A), dst, upper_lanes, src.into().rm());
    }

    pub fn vcvtsd2ss(&mut self, dst: Xmm, upper_lanes: Xmm, src: impl Into<XmmMem>) {
        self.scalar_vex(W32, op_f2(0x0F5A), dst, upper_lanes, src.into().rm());
    }

    pub fn vrounds(&mut self, precision: Precision, dst: Xmm, upper: Xmm, src: impl Into<XmmMem>, mode: Rounding) {
        let opcode = op_66(0x0F3A0A + precision as u32);
        self.vex((V128, W32), opcode, [dst.field(), upper.field()], src.into().rm(), mode.immediate());
    }

    #[inline]
    fn scalar_vex(&mut self, width: Width, opcode: Opcode, dst: Xmm, left: Xmm, right: Rm) {
        self.vex((V128, width), opcode, [dst.field(), left.field()], right, Imm::NONE);
    }
}

/// Checks the width of an integer that enters or leaves a vector register.
#[inline]
fn word(width: Width) -> Width {
    assert!(width >= W32, "there is no such instruction below 32 bits");
    width
}
