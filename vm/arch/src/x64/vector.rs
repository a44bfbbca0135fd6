//! AVX, AVX2 and AVX-512 instructions on whole vectors.
//!
//! Each table gives an enum, for a compiler that picks the operation as data, and a method for each instruction.

use super::encoding::{Imm, Opcode, Rm, UNUSED, digit, op, op_66, op_f3};
use super::{Assembler, F64, FloatOp, Precision, Reg, Rounding, V256, W32, W64, Xmm, XmmMem};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorWidth {
    V128,
    V256,
    V512,
}

impl VectorWidth {
    pub const fn bytes(self) -> u32 {
        16 << self as u32
    }

    /// The least that holds so many bytes.
    pub const fn holding(bytes: u32) -> Self {
        match bytes {
            0..=16 => Self::V128,
            17..=32 => Self::V256,
            _ => Self::V512,
        }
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
    /// `dst = left op right`. The integer comparisons stop at 256 bits, where `vpermd` and `vpermpd` start.
    VectorOp -> Opcode, binary_method {
        Vpaddb vpaddb = op_66(0x0FFC);
        Vpaddw vpaddw = op_66(0x0FFD);
        Vpaddd vpaddd = op_66(0x0FFE);
        Vpaddq vpaddq = op_66(0x0FD4).quad();
        Vpsubb vpsubb = op_66(0x0FF8);
        Vpsubw vpsubw = op_66(0x0FF9);
        Vpsubd vpsubd = op_66(0x0FFA);
        Vpsubq vpsubq = op_66(0x0FFB).quad();
        Vpmullw vpmullw = op_66(0x0FD5);
        Vpmulld vpmulld = op_66(0x0F3840);
        Vpmuludq vpmuludq = op_66(0x0FF4).quad();
        Vpmuldq vpmuldq = op_66(0x0F3828).quad();
        Vpsllvd vpsllvd = op_66(0x0F3847);
        Vpsrlvd vpsrlvd = op_66(0x0F3845);
        Vpsravd vpsravd = op_66(0x0F3846);
        Vpminsd vpminsd = op_66(0x0F3839);
        Vpmaxsd vpmaxsd = op_66(0x0F383D);
        Vpmullq vpmullq = op_66(0x0F3840).evex().w1();
        Vpsllvw vpsllvw = op_66(0x0F3812).evex().w1();
        Vpsrlvw vpsrlvw = op_66(0x0F3810).evex().w1();
        Vpsravw vpsravw = op_66(0x0F3811).evex().w1();
        Vpsllvq vpsllvq = op_66(0x0F3847).w1();
        Vpsrlvq vpsrlvq = op_66(0x0F3845).w1();
        Vpsravq vpsravq = op_66(0x0F3846).evex().w1();
        Vprolvd vprolvd = op_66(0x0F3815).evex();
        Vprolvq vprolvq = op_66(0x0F3815).evex().w1();
        Vpminsb vpminsb = op_66(0x0F3838);
        Vpminsw vpminsw = op_66(0x0FEA);
        Vpminsq vpminsq = op_66(0x0F3839).evex().w1();
        Vpmaxsb vpmaxsb = op_66(0x0F383C);
        Vpmaxsw vpmaxsw = op_66(0x0FEE);
        Vpmaxsq vpmaxsq = op_66(0x0F383D).evex().w1();
        Vpminub vpminub = op_66(0x0FDA);
        Vpminuw vpminuw = op_66(0x0F383A);
        Vpminud vpminud = op_66(0x0F383B);
        Vpminuq vpminuq = op_66(0x0F383B).evex().w1();
        Vpmaxub vpmaxub = op_66(0x0FDE);
        Vpmaxuw vpmaxuw = op_66(0x0F383E);
        Vpmaxud vpmaxud = op_66(0x0F383F);
        Vpmaxuq vpmaxuq = op_66(0x0F383F).evex().w1();
        Vpaddsb vpaddsb = op_66(0x0FEC);
        Vpaddsw vpaddsw = op_66(0x0FED);
        Vpaddusb vpaddusb = op_66(0x0FDC);
        Vpaddusw vpaddusw = op_66(0x0FDD);
        Vpsubsb vpsubsb = op_66(0x0FE8);
        Vpsubsw vpsubsw = op_66(0x0FE9);
        Vpsubusb vpsubusb = op_66(0x0FD8);
        Vpsubusw vpsubusw = op_66(0x0FD9);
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
        Vpermilps vpermilps = op_66(0x0F380C);
        Vpermb vpermb = op_66(0x0F388D).evex();
        Vpermw vpermw = op_66(0x0F388D).evex().w1();
        Vpermd vpermd = op_66(0x0F3836);
        Vpermpd vpermpd = op_66(0x0F3816).evex().w1();
        Vpunpcklwd vpunpcklwd = op_66(0x0F61);
        Vpunpckldq vpunpckldq = op_66(0x0F62);
        Vpunpcklqdq vpunpcklqdq = op_66(0x0F6C).quad();
        Vpunpckhqdq vpunpckhqdq = op_66(0x0F6D).quad();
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
    /// `dst = op src`, except that `vptest` only sets the flags. `vbroadcastsd` starts at 256 bits. The width
    /// is that of the wider operand.
    VectorUnaryOp -> Opcode, unary_method {
        Vpbroadcastb vpbroadcastb = op_66(0x0F3878);
        Vpbroadcastw vpbroadcastw = op_66(0x0F3879);
        Vpbroadcastd vpbroadcastd = op_66(0x0F3858);
        Vpbroadcastq vpbroadcastq = op_66(0x0F3859).quad();
        Vbroadcastss vbroadcastss = op_66(0x0F3818);
        Vbroadcastsd vbroadcastsd = op_66(0x0F3819).quad();
        Vpmovzxbw vpmovzxbw = op_66(0x0F3830);
        Vpmovzxbd vpmovzxbd = op_66(0x0F3831);
        Vpmovzxwd vpmovzxwd = op_66(0x0F3833);
        Vpmovsxbd vpmovsxbd = op_66(0x0F3821);
        Vpmovsxwd vpmovsxwd = op_66(0x0F3823);
        Vpmovsxdq vpmovsxdq = op_66(0x0F3825);
        Vpmovzxbq vpmovzxbq = op_66(0x0F3832);
        Vpmovzxwq vpmovzxwq = op_66(0x0F3834);
        Vpmovzxdq vpmovzxdq = op_66(0x0F3835);
        Vpmovsxbw vpmovsxbw = op_66(0x0F3820);
        Vpmovsxbq vpmovsxbq = op_66(0x0F3822);
        Vpmovsxwq vpmovsxwq = op_66(0x0F3824);
        Vpopcntb vpopcntb = op_66(0x0F3854).evex();
        Vpopcntw vpopcntw = op_66(0x0F3854).evex().w1();
        Vpopcntd vpopcntd = op_66(0x0F3855).evex();
        Vpopcntq vpopcntq = op_66(0x0F3855).evex().w1();
        Vplzcntd vplzcntd = op_66(0x0F3844).evex();
        Vplzcntq vplzcntq = op_66(0x0F3844).evex().w1();
        Vpabsb vpabsb = op_66(0x0F381C);
        Vpabsw vpabsw = op_66(0x0F381D);
        Vpabsq vpabsq = op_66(0x0F381F).evex().w1();
        Vpabsd vpabsd = op_66(0x0F381E);
        Vcvtdq2ps vcvtdq2ps = op(0x0F5B);
        Vcvtdq2pd vcvtdq2pd = op_f3(0x0FE6);
        Vcvtqq2ps vcvtqq2ps = op(0x0F5B).evex().w1();
        Vcvtqq2pd vcvtqq2pd = op_f3(0x0FE6).evex().w1();
        Vcvttps2dq vcvttps2dq = op_f3(0x0F5B);
        Vcvttpd2dq vcvttpd2dq = op_66(0x0FE6).quad();
        Vcvttpd2qq vcvttpd2qq = op_66(0x0F7A).evex().w1();
        Vcvtps2pd vcvtps2pd = op(0x0F5A);
        Vcvtpd2ps vcvtpd2ps = op_66(0x0F5A).quad();
        Vcvtph2ps vcvtph2ps = op_66(0x0F3813);
        Vptest vptest = op_66(0x0F3817);
    }
}

instruction_table! {
    /// A shift of each lane by a constant. `vpslldq` and `vpsrldq` shift each 128-bit half by bytes.
    VectorShiftOp -> (Opcode, u8), shift_method {
        Vpsllw vpsllw = (op_66(0x0F71), 6);
        Vpslld vpslld = (op_66(0x0F72), 6);
        Vpsllq vpsllq = (op_66(0x0F73).quad(), 6);
        Vpslldq vpslldq = (op_66(0x0F73).quad(), 7);
        Vpsrlw vpsrlw = (op_66(0x0F71), 2);
        Vpsrld vpsrld = (op_66(0x0F72), 2);
        Vpsrlq vpsrlq = (op_66(0x0F73).quad(), 2);
        Vpsrldq vpsrldq = (op_66(0x0F73).quad(), 3);
        Vpsraw vpsraw = (op_66(0x0F71), 4);
        Vpsrad vpsrad = (op_66(0x0F72), 4);
        Vpsraq vpsraq = (op_66(0x0F72).evex().w1(), 4);
    }
}

impl Assembler {
    #[inline]
    pub fn vector(&mut self, operation: VectorOp, width: VectorWidth, dst: Xmm, left: Xmm, right: impl Into<XmmMem>) {
        self.simd(width, operation.encoding(), [dst.field(), left.field()], right.into().rm(), Imm::NONE);
    }

    #[inline]
    pub fn vector_unary(&mut self, operation: VectorUnaryOp, width: VectorWidth, dst: Xmm, src: impl Into<XmmMem>) {
        assert!(operation != VectorUnaryOp::Vbroadcastsd || width.bytes() > 16, "vbroadcastsd is wider");
        self.simd(width, operation.encoding(), [dst.field(), UNUSED], src.into().rm(), Imm::NONE);
    }

    #[inline]
    pub fn vector_shift(&mut self, operation: VectorShiftOp, width: VectorWidth, dst: Xmm, src: Xmm, count: u8) {
        let (opcode, extension) = operation.encoding();
        self.simd(width, opcode, [digit(extension), dst.field()], src.rm(), Imm::byte(count));
    }

    /// Shifts each lane by the number in the low 64 bits of `count`. Shifts by bytes have no such form.
    pub fn vector_shift_by(&mut self, operation: VectorShiftOp, width: VectorWidth, dst: Xmm, src: Xmm, count: Xmm) {
        use VectorShiftOp::*;
        let opcode = match operation {
            Vpsllw => op_66(0x0FF1),
            Vpslld => op_66(0x0FF2),
            Vpsllq => op_66(0x0FF3).quad(),
            Vpsrlw => op_66(0x0FD1),
            Vpsrld => op_66(0x0FD2),
            Vpsrlq => op_66(0x0FD3).quad(),
            Vpsraw => op_66(0x0FE1),
            Vpsrad => op_66(0x0FE2),
            Vpsraq => op_66(0x0FE2).evex().w1(),
            Vpslldq | Vpsrldq => panic!("{operation:?} takes only a constant"),
        };
        self.simd(width, opcode, [dst.field(), src.field()], count.rm(), Imm::NONE);
    }

    /// Rounds each lane to a whole number.
    pub fn vroundp(&mut self, lane: Precision, width: VectorWidth, dst: Xmm, src: Xmm, mode: Rounding) {
        let opcode = if lane == F64 { op_66(0x0F3A09).quad() } else { op_66(0x0F3A08) };
        self.simd(width, opcode, [dst.field(), UNUSED], src.rm(), mode.immediate());
    }

    /// Rounds floats to the nearest of half their precision (F16C).
    pub fn vcvtps2ph(&mut self, width: VectorWidth, dst: Xmm, src: Xmm) {
        self.simd(width, op_66(0x0F3A1D), [src.field(), UNUSED], dst.rm(), Imm::byte(0));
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
        self.simd(width, precision.packed(operation as u32), [dst.field(), left], right.into().rm(), Imm::NONE);
    }

    /// `sum += left * right` in each lane, rounded once (FMA).
    pub fn vfmadd231p(&mut self, lane: Precision, width: VectorWidth, sum: Xmm, left: Xmm, right: impl Into<XmmMem>) {
        self.simd(width, op_66(0x0F38B8).w(lane == F64), [sum.field(), left.field()], right.into().rm(), Imm::NONE);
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
        self.simd(width, op_66(0x0F70), [dst.field(), UNUSED], src.into().rm(), Imm::byte(order));
    }

    /// Multiplies the bits of each byte by the matrix in its quadword of `matrices` (GFNI).
    pub fn vgf2p8affineqb(&mut self, width: VectorWidth, dst: Xmm, src: Xmm, matrices: impl Into<XmmMem>) {
        self.simd(width, op_66(0x0F3ACE).w1(), [dst.field(), src.field()], matrices.into().rm(), Imm::byte(0));
    }

    /// Picks each quadword of 256 bits by two bits of `order`.
    pub fn vpermq(&mut self, dst: Xmm, src: impl Into<XmmMem>, order: u8) {
        self.vex((V256, W64), op_66(0x0F3A00), [dst.field(), UNUSED], src.into().rm(), Imm::byte(order));
    }

    #[inline]
    fn vector_move(&mut self, width: VectorWidth, load: Opcode, store: Opcode, dst: XmmMem, src: XmmMem) {
        let (opcode, reg, rm) = match (dst, src) {
            (XmmMem::Xmm(dst), src) => (load, dst, src.rm()),
            (XmmMem::Mem(dst), XmmMem::Xmm(src)) => (store, src, Rm::Mem(dst)),
            _ => panic!("only one operand can be in memory"),
        };
        self.simd(width, opcode, [reg.field(), UNUSED], rm, Imm::NONE);
    }
}
