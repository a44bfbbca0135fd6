//! Instructions on general-purpose registers.

use super::encoding::{Imm, Opcode, Rm, UNUSED, digit, op, op_66, op_f2, op_f3};
use super::{Assembler, Cond, Label, Mem, Operand, RAX, RCX, Reg, RegMem, V128, W8, W16, W32, W64, Width};

/// The eight operations that share one set of encodings, in the order of their opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AluOp {
    Add,
    Or,
    Adc,
    Sbb,
    And,
    Sub,
    Xor,
    Cmp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShiftOp {
    Rol = 0,
    Ror = 1,
    Shl = 4,
    Shr = 5,
    Sar = 7,
}

/// How far to shift: a number, or `RCX`. The processor takes it modulo 32, or modulo 64 at that width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShiftCount {
    Imm(u8),
    Cl,
}

impl From<Reg> for ShiftCount {
    #[inline]
    fn from(reg: Reg) -> Self {
        assert_eq!(reg, RCX, "a variable shift takes its count from CL");
        Self::Cl
    }
}

macro_rules! shift_counts_from {
    ($($integer:ty),*) => {$(
        impl From<$integer> for ShiftCount {
            #[inline]
            fn from(count: $integer) -> Self {
                Self::Imm(count as u8)
            }
        }
    )*};
}

shift_counts_from!(u8, i32, u32);

/// How close to the processor a prefetched line should come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefetch {
    NonTemporal,
    T0,
    T1,
    T2,
    /// In the state for writing.
    Write,
}

macro_rules! alu_instructions {
    ($($name:ident = $op:ident),*) => {$(
        #[inline]
        pub fn $name(&mut self, width: Width, dst: impl Into<RegMem>, src: impl Into<Operand>) {
            self.alu(AluOp::$op, width, dst, src);
        }
    )*};
}

macro_rules! shift_instructions {
    ($($name:ident = $op:ident),*) => {$(
        #[inline]
        pub fn $name(&mut self, width: Width, dst: impl Into<RegMem>, count: impl Into<ShiftCount>) {
            self.shift(ShiftOp::$op, width, dst, count);
        }
    )*};
}

macro_rules! unary_instructions {
    ($($(#[$doc:meta])* $name:ident = $opcode:literal / $digit:literal;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(&mut self, width: Width, operand: impl Into<RegMem>) {
            self.legacy(width, op($opcode).sized(width), digit($digit), operand.into().rm(width));
        }
    )*};
}

/// Instructions of the form `op reg, reg/mem`, which do not exist for bytes.
macro_rules! load_instructions {
    ($($(#[$doc:meta])* $name:ident = $opcode:expr;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(&mut self, width: Width, dst: Reg, src: impl Into<RegMem>) {
            self.load_form(width, $opcode, dst, src.into());
        }
    )*};
}

/// Instructions of the form `op reg/mem, reg`.
macro_rules! store_instructions {
    ($($(#[$doc:meta])* $name:ident = $opcode:literal;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(&mut self, width: Width, dst: impl Into<RegMem>, src: Reg) {
            self.legacy(width, op($opcode).sized(width), src.field(width), dst.into().rm(width));
        }
    )*};
}

macro_rules! bit_test_instructions {
    ($($(#[$doc:meta])* $name:ident = $digit:literal;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(&mut self, width: Width, bits: impl Into<RegMem>, index: impl Into<Operand>) {
            self.bit_test($digit, width, bits.into(), index.into());
        }
    )*};
}

macro_rules! flagless_shift_instructions {
    ($($name:ident = $opcode:expr;)*) => {$(
        /// Shifts by any register, and leaves the flags alone (BMI2).
        #[inline]
        pub fn $name(&mut self, width: Width, dst: Reg, src: impl Into<RegMem>, count: Reg) {
            self.bmi(width, $opcode, dst, count, src.into());
        }
    )*};
}

/// Moves.
impl Assembler {
    /// Never changes the flags, not even to load zero.
    #[inline]
    pub fn mov(&mut self, width: Width, dst: impl Into<RegMem>, src: impl Into<Operand>) {
        match (dst.into(), src.into()) {
            (RegMem::Reg(dst), Operand::Imm(value)) => self.mov_immediate(width, dst, value),
            (RegMem::Mem(dst), Operand::Imm(value)) => {
                self.legacy_imm(width, op(0xC6).sized(width), digit(0), Rm::Mem(dst), Imm::new(width, value));
            }
            (dst, src) => self.either_direction(width, 0x88, dst, src),
        }
    }

    fn mov_immediate(&mut self, width: Width, dst: Reg, value: i64) {
        let reg = dst.field(width);
        match width {
            W8 => self.compact(W8, op(0xB0), reg, Imm::new(W8, value)),
            W16 | W32 => self.compact(width, op(0xB8), reg, Imm::new(width, value)),
            W64 if u32::try_from(value).is_ok() => self.compact(W32, op(0xB8), reg, Imm::new(W32, value)),
            W64 if i32::try_from(value).is_ok() => {
                self.legacy_imm(W64, op(0xC7), digit(0), Rm::Direct(reg), Imm::new(W64, value));
            }
            W64 => self.movabs(dst, value as u64),
        }
    }

    /// The ten-byte move whatever the value, which is its last eight bytes.
    pub fn movabs(&mut self, dst: Reg, value: u64) {
        self.compact(W64, op(0xB8), dst.field(W64), Imm::NONE);
        self.emit_u64(value);
    }

    /// Reads `from` bits and clears the rest of all 64. From 32 or 64 bits, that is a plain `mov`.
    #[inline]
    pub fn movzx(&mut self, from: Width, dst: Reg, src: impl Into<RegMem>) {
        let src = src.into();
        match from {
            W8 | W16 => self.legacy(W32, op(0x0FB6).sized(from), dst.field(W32), src.rm(from)),
            W32 | W64 => self.mov(from, dst, src),
        }
    }

    /// Reads `from` bits and extends their sign to `to` bits.
    #[inline]
    pub fn movsx(&mut self, to: Width, from: Width, dst: Reg, src: impl Into<RegMem>) {
        assert!(from < to, "movsx widens");
        let opcode = if from == W32 { op(0x63) } else { op(0x0FBE).sized(from) };
        self.legacy(to, opcode, dst.field(to), src.into().rm(from));
    }

    /// Extends the sign of 32 bits to 64.
    #[inline]
    pub fn movsxd(&mut self, dst: Reg, src: impl Into<RegMem>) {
        self.movsx(W64, W32, dst, src);
    }

    #[inline]
    pub fn lea(&mut self, width: Width, dst: Reg, address: Mem) {
        self.load_form(width, op(0x8D), dst, address.into());
    }

    #[inline]
    pub fn lea_label(&mut self, dst: Reg, label: Label) {
        self.lea(W64, dst, Mem::label(label));
    }

    /// Pushes 64 bits.
    #[inline]
    pub fn push(&mut self, src: impl Into<Operand>) {
        match src.into() {
            Operand::Reg(reg) => self.compact(W32, op(0x50), reg.field(W64), Imm::NONE),
            Operand::Mem(mem) => self.legacy(W32, op(0xFF), digit(6), Rm::Mem(mem)),
            Operand::Imm(value) => {
                let imm = Imm::new(W64, value);
                let (opcode, imm) = imm.shortened().map_or((0x68, imm), |short| (0x6A, short));
                self.compact(W32, op(opcode), UNUSED, imm);
            }
        }
    }

    /// Pops 64 bits.
    #[inline]
    pub fn pop(&mut self, dst: impl Into<RegMem>) {
        match dst.into() {
            RegMem::Reg(reg) => self.compact(W32, op(0x58), reg.field(W64), Imm::NONE),
            RegMem::Mem(mem) => self.legacy(W32, op(0x8F), digit(0), Rm::Mem(mem)),
        }
    }

    /// Writes one byte: 1 if `cond` holds, else 0.
    #[inline]
    pub fn setcc(&mut self, cond: Cond, dst: impl Into<RegMem>) {
        self.legacy(W8, op(0x0F90 | cond as u32), digit(0), dst.into().rm(W8));
    }

    /// Reads `src` whether or not `cond` holds.
    #[inline]
    pub fn cmov(&mut self, cond: Cond, width: Width, dst: Reg, src: impl Into<RegMem>) {
        self.load_form(width, op(0x0F40 | cond as u32), dst, src.into());
    }

    /// Makes the next instruction atomic: `a.lock().cmpxchg(W64, header, RCX)`.
    #[inline]
    pub fn lock(&mut self) -> &mut Self {
        self.emit_u8(0xF0);
        self
    }

    store_instructions! {
        /// With memory, it is atomic and a full fence even without `lock`.
        xchg = 0x86;
        /// If `dst` equals RAX, stores `src` and sets the zero flag; otherwise loads `dst` into RAX.
        cmpxchg = 0x0FB0;
        /// Adds `src` to `dst`, and leaves the old `dst` in `src`.
        xadd = 0x0FC0;
    }

    pub fn prefetch(&mut self, hint: Prefetch, address: Mem) {
        let (opcode, extension) = if hint == Prefetch::Write { (0x0F0D, 1) } else { (0x0F18, hint as u8) };
        self.legacy(W32, op(opcode), digit(extension), Rm::Mem(address));
    }

    pub fn ldmxcsr(&mut self, from: Mem) {
        self.legacy(W32, op(0x0FAE), digit(2), Rm::Mem(from));
    }

    pub fn stmxcsr(&mut self, to: Mem) {
        self.legacy(W32, op(0x0FAE), digit(3), Rm::Mem(to));
    }
}

/// Arithmetic and logic.
impl Assembler {
    #[inline]
    pub fn alu(&mut self, operation: AluOp, width: Width, dst: impl Into<RegMem>, src: impl Into<Operand>) {
        match src.into() {
            Operand::Imm(value) => self.alu_immediate(operation, width, dst.into(), value),
            src => self.either_direction(width, (operation as u32) << 3, dst.into(), src),
        }
    }

    fn alu_immediate(&mut self, operation: AluOp, width: Width, dst: RegMem, value: i64) {
        let extension = digit(operation as u8);
        let imm = Imm::new(width, value);
        if let Some(short) = imm.shortened() {
            self.legacy_imm(width, op(0x83), extension, dst.rm(width), short);
        } else if dst == RegMem::Reg(RAX) {
            self.compact(width, op(((operation as u32) << 3) | 4).sized(width), UNUSED, imm);
        } else {
            self.legacy_imm(width, op(0x80).sized(width), extension, dst.rm(width), imm);
        }
    }

    alu_instructions!(add = Add, or = Or, adc = Adc, sbb = Sbb, and = And, sub = Sub, xor = Xor, cmp = Cmp);

    #[inline]
    pub fn test(&mut self, width: Width, left: impl Into<RegMem>, right: impl Into<Operand>) {
        let (rm, reg) = match (left.into(), right.into()) {
            (RegMem::Reg(RAX), Operand::Imm(value)) => {
                return self.compact(width, op(0xA8).sized(width), UNUSED, Imm::new(width, value));
            }
            (left, Operand::Imm(value)) => {
                return self.legacy_imm(width, op(0xF6).sized(width), digit(0), left.rm(width), Imm::new(width, value));
            }
            (left, Operand::Reg(right)) => (left.rm(width), right),
            (RegMem::Reg(left), Operand::Mem(right)) => (Rm::Mem(right), left),
            (RegMem::Mem(_), Operand::Mem(_)) => panic!("only one operand can be in memory"),
        };
        self.legacy(width, op(0x84).sized(width), reg.field(width), rm);
    }

    unary_instructions! {
        inc = 0xFE / 0;
        dec = 0xFE / 1;
        not = 0xF6 / 2;
        neg = 0xF6 / 3;
        /// RDX:RAX = RAX * `operand`, without sign.
        mul = 0xF6 / 4;
        /// RDX:RAX = RAX * `operand`, with sign.
        imul_wide = 0xF6 / 5;
        /// Divides RDX:RAX without sign: the quotient goes to RAX and the remainder to RDX.
        div = 0xF6 / 6;
        /// Divides RDX:RAX with sign. Traps on a zero divisor, and on `MIN / -1`.
        idiv = 0xF6 / 7;
    }

    load_instructions! {
        imul = op(0x0FAF);
        bsf = op(0x0FBC);
        bsr = op(0x0FBD);
        popcnt = op_f3(0x0FB8);
        tzcnt = op_f3(0x0FBC);
        lzcnt = op_f3(0x0FBD);
    }

    /// `dst = src * factor`
    #[inline]
    pub fn imul_imm(&mut self, width: Width, dst: Reg, src: impl Into<RegMem>, factor: i32) {
        assert!(width != W8, "there is no such instruction for bytes");
        let imm = Imm::new(width, factor.into());
        let (opcode, imm) = imm.shortened().map_or((0x69, imm), |short| (0x6B, short));
        self.legacy_imm(width, op(opcode), dst.field(width), src.into().rm(width), imm);
    }

    #[inline]
    pub fn shift(&mut self, operation: ShiftOp, width: Width, dst: impl Into<RegMem>, count: impl Into<ShiftCount>) {
        let (opcode, imm) = match count.into() {
            ShiftCount::Imm(1) => (0xD0, Imm::NONE),
            ShiftCount::Imm(count) => (0xC0, Imm::byte(count)),
            ShiftCount::Cl => (0xD2, Imm::NONE),
        };
        self.legacy_imm(width, op(opcode).sized(width), digit(operation as u8), dst.into().rm(width), imm);
    }

    shift_instructions!(rol = Rol, ror = Ror, shl = Shl, shr = Shr, sar = Sar);

    flagless_shift_instructions! {
        shlx = op_66(0x0F38F7);
        shrx = op_f2(0x0F38F7);
        sarx = op_f3(0x0F38F7);
    }

    /// Gathers the bits of `src` that `mask` has, at the low end (BMI2).
    pub fn pext(&mut self, width: Width, dst: Reg, src: Reg, mask: impl Into<RegMem>) {
        self.bmi(width, op_f3(0x0F38F5), dst, src, mask.into());
    }

    /// Spreads the low bits of `src` over those that `mask` has (BMI2).
    pub fn pdep(&mut self, width: Width, dst: Reg, src: Reg, mask: impl Into<RegMem>) {
        self.bmi(width, op_f2(0x0F38F5), dst, src, mask.into());
    }

    /// Rotates right, and leaves the flags alone (BMI2).
    pub fn rorx(&mut self, width: Width, dst: Reg, src: impl Into<RegMem>, count: u8) {
        assert!(width >= W32, "there is no such instruction below 32 bits");
        self.vex((V128, width), op_f2(0x0F3AF0), [dst.field(width), UNUSED], src.into().rm(width), Imm::byte(count));
    }

    /// `dst = !inverted & src` (BMI1)
    pub fn andn(&mut self, width: Width, dst: Reg, inverted: Reg, src: impl Into<RegMem>) {
        self.bmi(width, op(0x0F38F2), dst, inverted, src.into());
    }

    /// `high:low = RDX * src`, without sign, and leaves the flags alone (BMI2).
    pub fn mulx(&mut self, width: Width, high: Reg, low: Reg, src: impl Into<RegMem>) {
        self.bmi(width, op_f2(0x0F38F6), high, low, src.into());
    }

    bit_test_instructions! {
        /// Copies a bit to the carry flag.
        bt = 4;
        /// Copies a bit to the carry flag, and sets it.
        bts = 5;
        /// Copies a bit to the carry flag, and clears it.
        btr = 6;
        /// Copies a bit to the carry flag, and flips it.
        btc = 7;
    }

    pub fn bswap(&mut self, width: Width, reg: Reg) {
        assert!(width >= W32, "there is no such instruction below 32 bits");
        self.compact(width, op(0x0FC8), reg.field(width), Imm::NONE);
    }

    /// Adds `width` bits of `src` to the CRC-32C in `crc` (SSE 4.2).
    pub fn crc32(&mut self, width: Width, crc: Reg, src: impl Into<RegMem>) {
        self.legacy(width, op_f2(0x0F38F0).sized(width), crc.field(W32), src.into().rm(width));
    }
}

/// Forms that several instructions share.
impl Assembler {
    /// `store_opcode` is that of `op reg/mem8, reg8`; the opposite direction is two further on.
    #[inline]
    fn either_direction(&mut self, width: Width, store_opcode: u32, dst: RegMem, src: Operand) {
        let (opcode, reg, rm) = match (dst, src) {
            (dst, Operand::Reg(src)) => (store_opcode, src, dst.rm(width)),
            (RegMem::Reg(dst), Operand::Mem(src)) => (store_opcode + 2, dst, Rm::Mem(src)),
            _ => panic!("only one operand can be in memory"),
        };
        self.legacy(width, op(opcode).sized(width), reg.field(width), rm);
    }

    #[inline]
    fn load_form(&mut self, width: Width, opcode: Opcode, dst: Reg, src: RegMem) {
        assert!(width != W8, "there is no such instruction for bytes");
        self.legacy(width, opcode, dst.field(width), src.rm(width));
    }

    fn bit_test(&mut self, extension: u8, width: Width, bits: RegMem, index: Operand) {
        assert!(width != W8, "there is no such instruction for bytes");
        match index {
            Operand::Reg(index) => {
                self.legacy(width, op(0x0F83 | (u32::from(extension) << 3)), index.field(width), bits.rm(width));
            }
            Operand::Imm(index) => {
                self.legacy_imm(width, op(0x0FBA), digit(extension), bits.rm(width), Imm::new(W8, index));
            }
            Operand::Mem(_) => panic!("a bit index cannot be in memory"),
        }
    }

    fn bmi(&mut self, width: Width, opcode: Opcode, first: Reg, second: Reg, rm: RegMem) {
        assert!(width >= W32, "there is no such instruction below 32 bits");
        self.vex((V128, width), opcode, [first.field(width), second.field(width)], rm.rm(width), Imm::NONE);
    }
}
