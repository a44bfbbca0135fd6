//! AVX and AVX2 instructions on whole vectors.
//!
//! Each table gives an enum, for a compiler that picks the operation as data, and a method for each instruction.

use super::encoding::{Imm, Opcode, Rm, UNUSED, digit, op, op_66, op_f3};
use super::{Assembler, FloatOp, Precision, Reg, V256, W32, W64, Xmm, XmmMem};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorWidth {
    V128,
    V256,
}

impl VectorWidth {
    pub const fn bytes(self) -> u32 {
        16 << self as u32
    }
}

/// Defines `$kind` with an `encoding` for each variant, and has `$method!` define the method of the same name.
macro_rules! instruction_table {
    ($(#[$doc:meta])* $kind:ident -> $encoding:ty, $method:ident { $($variant:ident $name:ident = $value:expr;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $kind {
            $($variant),*
        }

        impl $kind {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            #[inline]
            fn encoding(self) -> $encoding {
                const TABLE: &[$encoding] = &[$($value),*];
                TABLE[self as usize]
            }
        }

        impl Assembler {
            $($method!($name, $kind::$variant);)*
        }
    };
}

macro_rules! binary_method {
    ($name:ident, $op:expr) => {
        #[inline]
        pub fn $name(&mut self, width: VectorWidth, dst: Xmm, left: Xmm, right: impl Into<XmmMem>) {
            self.vector($op, width, dst, left, right);
        }
    };
}

macro_rules! unary_method {
    ($name:ident, $op:expr) => {
        #[inline]
        pub fn $name(&mut self, width: VectorWidth, dst: Xmm, src: impl Into<XmmMem>) {
            self.vector_unary($op, width, dst, src);
        }
    };
}

macro_rules! shift_method {
    ($name:ident, $op:expr) => {
        #[inline]
        pub fn $name(&mut self, width: VectorWidth, dst: Xmm, src: Xmm, count: u8) {
            self.vector_shift($op, width, dst, src, count);
        }
    };
}

instruction_table! {
    /// `dst = left op right`
    VectorOp -> Opcode, binary_method {
        Vpaddb vpaddb = op_66(0x0FFC);
        Vpaddw vpaddw = op_66(0x0FFD);
        Vpaddd vpaddd = op_66(0x0FFE);
        Vpaddq vpaddq = op_66(0x0FD4);
        Vpsubb vpsubb = op_66(0x0FF8);
        Vpsubw vpsubw = op_66(0x0FF9);
        Vpsubd vpsubd = op_66(0x0FFA);
        Vpsubq vpsubq = op_66(0x0FFB);
        Vpmullw vpmullw = op_66(0x0FD5);
        Vpmulld vpmulld = op_66(0x0F3840);
        Vpmuludq vpmuludq = op_66(0x0FF4);
        Vpmuldq vpmuldq = op_66(0x0F3828);
        Vpsllvd vpsllvd = op_66(0x0F3847);
        Vpsrlvd vpsrlvd = op_66(0x0F3845);
        Vpsravd vpsravd = op_66(0x0F3846);
        Vpminsd vpminsd = op_66(0x0F3839);
        Vpmaxsd vpmaxsd = op_66(0x0F383D);
        Vpand vpand = op_66(0x0FDB);
        Vpandn vpandn = op_66(0x0FDF);
        Vpor vpor = op_66(0x0FEB);
        Vpxor vpxor = op_66(0x0FEF);
        Vpcmpeqb vpcmpeqb = op_66(0x0F74);
        Vpcmpeqw vpcmpeqw = op_66(0x0F75);
        Vpcmpeqd vpcmpeqd = op_66(0x0F76);
        Vpcmpeqq vpcmpeqq = op_66(0x0F3829);
        Vpcmpgtb vpcmpgtb = op_66(0x0F64);
        Vpcmpgtw vpcmpgtw = op_66(0x0F65);
        Vpcmpgtd vpcmpgtd = op_66(0x0F66);
        Vpcmpgtq vpcmpgtq = op_66(0x0F3837);
        Vpackuswb vpackuswb = op_66(0x0F67);
        Vpshufb vpshufb = op_66(0x0F3800);
        Vpunpcklqdq vpunpcklqdq = op_66(0x0F6C);
        Vpunpckhqdq vpunpckhqdq = op_66(0x0F6D);
        Vaesenc vaesenc = op_66(0x0F38DC);
        Vaesenclast vaesenclast = op_66(0x0F38DD);
        Vaesdec vaesdec = op_66(0x0F38DE);
        Vaesdeclast vaesdeclast = op_66(0x0F38DF);
        Vandps vandps = op(0x0F54);
        Vandnps vandnps = op(0x0F55);
        Vorps vorps = op(0x0F56);
        Vxorps vxorps = op(0x0F57);
    }
}

instruction_table! {
    /// `dst = op src`, except that `vptest` only sets the flags. `vbroadcastsd` exists at 256 bits alone.
    VectorUnaryOp -> Opcode, unary_method {
        Vpbroadcastb vpbroadcastb = op_66(0x0F3878);
        Vpbroadcastw vpbroadcastw = op_66(0x0F3879);
        Vpbroadcastd vpbroadcastd = op_66(0x0F3858);
        Vpbroadcastq vpbroadcastq = op_66(0x0F3859);
        Vbroadcastss vbroadcastss = op_66(0x0F3818);
        Vbroadcastsd vbroadcastsd = op_66(0x0F3819);
        Vpmovzxbw vpmovzxbw = op_66(0x0F3830);
        Vpmovzxbd vpmovzxbd = op_66(0x0F3831);
        Vpmovzxwd vpmovzxwd = op_66(0x0F3833);
        Vpmovsxbd vpmovsxbd = op_66(0x0F3821);
        Vpmovsxwd vpmovsxwd = op_66(0x0F3823);
        Vpmovsxdq vpmovsxdq = op_66(0x0F3825);
        Vpabsd vpabsd = op_66(0x0F381E);
        Vcvtdq2ps vcvtdq2ps = op(0x0F5B);
        Vptest vptest = op_66(0x0F3817);
    }
}

instruction_table! {
    /// A shift of each lane by a constant. `vpslldq` and `vpsrldq` shift each 128-bit half by bytes.
    VectorShiftOp -> (u32, u8), shift_method {
        Vpsllw vpsllw = (0x0F71, 6);
        Vpslld vpslld = (0x0F72, 6);
        Vpsllq vpsllq = (0x0F73, 6);
        Vpslldq vpslldq = (0x0F73, 7);
        Vpsrlw vpsrlw = (0x0F71, 2);
        Vpsrld vpsrld = (0x0F72, 2);
        Vpsrlq vpsrlq = (0x0F73, 2);
        Vpsrldq vpsrldq = (0x0F73, 3);
        Vpsraw vpsraw = (0x0F71, 4);
        Vpsrad vpsrad = (0x0F72, 4);
    }
}

impl Assembler {
    #[inline]
    pub fn vector(&mut self, operation: VectorOp, width: VectorWidth, dst: Xmm, left: Xmm, right: impl Into<XmmMem>) {
        self.vex((width, W32), operation.encoding(), [dst.field(), left.field()], right.into().rm(), Imm::NONE);
    }

    #[inline]
    pub fn vector_unary(&mut self, operation: VectorUnaryOp, width: VectorWidth, dst: Xmm, src: impl Into<XmmMem>) {
        assert!(operation != VectorUnaryOp::Vbroadcastsd || width == V256, "vbroadcastsd is 256 bits wide");
        self.vex((width, W32), operation.encoding(), [dst.field(), UNUSED], src.into().rm(), Imm::NONE);
    }

    #[inline]
    pub fn vector_shift(&mut self, operation: VectorShiftOp, width: VectorWidth, dst: Xmm, src: Xmm, count: u8) {
        let (opcode, extension) = operation.encoding();
        self.vex((width, W32), op_66(opcode), [digit(extension), dst.field()], src.rm(), Imm::byte(count));
    }

    /// `vaddps`, `vmulpd` and their kin. A square root is that of `right`.
    pub fn vector_float(
        &mut self,
        operation: FloatOp,
        precision: Precision,
        width: VectorWidth,
        dst: Xmm,
        left: Xmm,
        right: impl Into<XmmMem>,
    ) {
        let left = if operation == FloatOp::Sqrt { UNUSED } else { left.field() };
        self.vex((width, W32), precision.packed(operation as u32), [dst.field(), left], right.into().rm(), Imm::NONE);
    }

    /// `sum += left * right` in each lane, rounded once (FMA).
    pub fn vfmadd231p(&mut self, lane: Precision, width: VectorWidth, sum: Xmm, left: Xmm, right: impl Into<XmmMem>) {
        self.vex((width, lane.width()), op_66(0x0F38B8), [sum.field(), left.field()], right.into().rm(), Imm::NONE);
    }

    /// Moves a vector at any alignment.
    #[inline]
    pub fn vmovdqu(&mut self, width: VectorWidth, dst: impl Into<XmmMem>, src: impl Into<XmmMem>) {
        self.vector_move(width, op_f3(0x0F6F), op_f3(0x0F7F), dst.into(), src.into());
    }

    /// Moves a vector; memory must be aligned to its size.
    #[inline]
    pub fn vmovaps(&mut self, width: VectorWidth, dst: impl Into<XmmMem>, src: impl Into<XmmMem>) {
        self.vector_move(width, op(0x0F28), op(0x0F29), dst.into(), src.into());
    }

    /// Gathers the top bit of each byte.
    pub fn vpmovmskb(&mut self, width: VectorWidth, dst: Reg, src: Xmm) {
        self.vex((width, W32), op_66(0x0FD7), [dst.field(W32), UNUSED], src.rm(), Imm::NONE);
    }

    /// Picks each doubleword of each 128-bit half by two bits of `order`.
    pub fn vpshufd(&mut self, width: VectorWidth, dst: Xmm, src: impl Into<XmmMem>, order: u8) {
        self.vex((width, W32), op_66(0x0F70), [dst.field(), UNUSED], src.into().rm(), Imm::byte(order));
    }

    /// Picks each quadword of 256 bits by two bits of `order`.
    pub fn vpermq(&mut self, dst: Xmm, src: impl Into<XmmMem>, order: u8) {
        self.vex((V256, W64), op_66(0x0F3A00), [dst.field(), UNUSED], src.into().rm(), Imm::byte(order));
    }

    /// Copies half 0 or 1 of `src`.
    pub fn vextracti128(&mut self, dst: impl Into<XmmMem>, src: Xmm, half: u8) {
        self.vex((V256, W32), op_66(0x0F3A39), [src.field(), UNUSED], dst.into().rm(), Imm::byte(half));
    }

    /// Copies `whole`, with `part` in place of its half 0 or 1.
    pub fn vinserti128(&mut self, dst: Xmm, whole: Xmm, part: impl Into<XmmMem>, half: u8) {
        self.vex((V256, W32), op_66(0x0F3A38), [dst.field(), whole.field()], part.into().rm(), Imm::byte(half));
    }

    #[inline]
    fn vector_move(&mut self, width: VectorWidth, load: Opcode, store: Opcode, dst: XmmMem, src: XmmMem) {
        let (opcode, reg, rm) = match (dst, src) {
            (XmmMem::Xmm(dst), src) => (load, dst, src.rm()),
            (XmmMem::Mem(dst), XmmMem::Xmm(src)) => (store, src, Rm::Mem(dst)),
            _ => panic!("only one operand can be in memory"),
        };
        self.vex((width, W32), opcode, [reg.field(), UNUSED], rm, Imm::NONE);
    }
}
