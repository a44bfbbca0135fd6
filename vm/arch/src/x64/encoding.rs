//! The three instruction formats, legacy, VEX and EVEX, and the ModRM, SIB and displacement bytes that they share.

use super::assembler::LabelUse;
use super::operand::Base;
use super::{Assembler, Mem, Reg, RegMem, Scale, V256, V512, VectorWidth, W8, W16, W32, W64, Width, Xmm, XmmMem};

/// An opcode with its mandatory prefix and its escape bytes, both numbered as VEX numbers them.
#[derive(Clone, Copy)]
pub(super) struct Opcode {
    prefix: u8,
    map: u8,
    byte: u8,
    /// For a vector instruction, the W bit in each of its formats.
    vex_w: bool,
    evex_w: bool,
    needs_evex: bool,
}

/// Which lanes an EVEX instruction writes.
#[derive(Clone, Copy)]
pub(super) enum Masking {
    All,
    /// Those that `k1` has. The others keep their values.
    Merging,
    /// The same, but the others become zero.
    Zeroing,
}

/// An opcode as the manuals spell it, without the prefix: `op(0x8B)`, `op(0x0FAF)`, `op(0x0F38F1)`.
pub(super) const fn op(bytes: u32) -> Opcode {
    let map = match bytes >> 8 {
        0 => 0,
        0x0F => 1,
        0x0F38 => 2,
        0x0F3A => 3,
        _ => panic!("no such opcode map"),
    };
    Opcode { prefix: 0, map, byte: bytes as u8, vex_w: false, evex_w: false, needs_evex: false }
}

pub(super) const fn op_66(bytes: u32) -> Opcode {
    Opcode { prefix: 1, ..op(bytes) }
}

pub(super) const fn op_f3(bytes: u32) -> Opcode {
    Opcode { prefix: 2, ..op(bytes) }
}

pub(super) const fn op_f2(bytes: u32) -> Opcode {
    Opcode { prefix: 3, ..op(bytes) }
}

impl Opcode {
    /// Its lanes have 64 bits, which only EVEX says with the W bit.
    pub(super) const fn quad(self) -> Self {
        Self { evex_w: true, ..self }
    }

    /// The W bit is set in either format.
    pub(super) const fn w1(self) -> Self {
        self.w(true)
    }

    pub(super) const fn w(self, is_set: bool) -> Self {
        Self { vex_w: is_set, evex_w: is_set, ..self }
    }

    /// It is of AVX-512, at any width.
    pub(super) const fn evex(self) -> Self {
        Self { needs_evex: true, ..self }
    }

    /// Given the opcode for bytes, the one for `width`: the wider forms follow it.
    #[inline]
    pub(super) fn sized(self, width: Width) -> Self {
        Self { byte: self.byte + u8::from(width != W8), ..self }
    }
}

/// What goes in a register field: a register's number, or the digit that extends the opcode.
#[derive(Clone, Copy)]
pub(super) struct Field {
    number: u8,
    /// Without a REX prefix, byte registers 4 to 7 would be AH to BH.
    needs_rex: bool,
}

pub(super) const fn digit(number: u8) -> Field {
    Field { number, needs_rex: false }
}

/// The VEX register field of an instruction that has no use for it.
pub(super) const UNUSED: Field = digit(0);

/// What goes in the r/m field.
#[derive(Clone, Copy)]
pub(super) enum Rm {
    Direct(Field),
    Mem(Mem),
}

impl Reg {
    #[inline]
    pub(super) fn field(self, width: Width) -> Field {
        Field { number: self.number(), needs_rex: width == W8 && self.number() >= 4 }
    }
}

impl Xmm {
    #[inline]
    pub(super) fn field(self) -> Field {
        digit(self.number())
    }

    #[inline]
    pub(super) fn rm(self) -> Rm {
        Rm::Direct(self.field())
    }
}

impl RegMem {
    #[inline]
    pub(super) fn rm(self, width: Width) -> Rm {
        match self {
            Self::Reg(reg) => Rm::Direct(reg.field(width)),
            Self::Mem(mem) => Rm::Mem(mem),
        }
    }
}

impl XmmMem {
    #[inline]
    pub(super) fn rm(self) -> Rm {
        match self {
            Self::Xmm(xmm) => xmm.rm(),
            Self::Mem(mem) => Rm::Mem(mem),
        }
    }
}

impl Rm {
    /// The X and B bits of a REX prefix.
    #[inline]
    fn rex_bits(self) -> u8 {
        match self {
            Self::Direct(field) => field.number >> 3,
            Self::Mem(mem) => {
                let base = if let Base::Reg(base) = mem.base { base.number() } else { 0 };
                (mem.index.map_or(0, Reg::number) >> 3 << 1) | (base >> 3)
            }
        }
    }
}

/// The immediate that ends an instruction.
#[derive(Clone, Copy)]
pub(super) struct Imm {
    value: i32,
    length: u8,
}

impl Imm {
    pub(super) const NONE: Self = Self { value: 0, length: 0 };

    #[inline]
    pub(super) fn byte(value: u8) -> Self {
        Self { value: value.into(), length: 1 }
    }

    /// The full-size immediate of an operation of `width`.
    #[inline]
    pub(super) fn new(width: Width, value: i64) -> Self {
        let (narrowed, fits_unsigned) = match width {
            W8 => (i32::from(value as i8), u8::try_from(value).is_ok()),
            W16 => (i32::from(value as i16), u16::try_from(value).is_ok()),
            W32 => (value as i32, u32::try_from(value).is_ok()),
            W64 => (value as i32, false),
        };
        assert!(fits_unsigned || i64::from(narrowed) == value, "{value:#x} is no immediate for {width:?}");
        Self { value: narrowed, length: width.min(W32).bytes() as u8 }
    }

    /// The same value as one sign-extended byte, if that is shorter.
    #[inline]
    pub(super) fn shortened(self) -> Option<Self> {
        (self.length > 1 && i8::try_from(self.value).is_ok()).then_some(Self { length: 1, ..self })
    }
}

/// Both ModRM and SIB are fields of two, three and three bits.
#[inline]
fn pack(high: u8, middle: u8, low: u8) -> u8 {
    (high << 6) | ((middle & 7) << 3) | (low & 7)
}

/// In r/m: a SIB byte follows. As a SIB index: there is none. It is RSP's number.
const SIB_ESCAPE: u8 = 4;
/// With mode 0, in r/m: relative to RIP. As a SIB base: there is none. It is RBP's number.
const DISP32_ESCAPE: u8 = 5;

impl Assembler {
    /// A legacy instruction with a ModRM byte. `width` selects the operand-size prefix or REX.W.
    #[inline]
    pub(super) fn legacy(&mut self, width: Width, opcode: Opcode, reg: Field, rm: Rm) {
        self.legacy_imm(width, opcode, reg, rm, Imm::NONE);
    }

    pub(super) fn legacy_imm(&mut self, width: Width, opcode: Opcode, reg: Field, rm: Rm, imm: Imm) {
        let needs_rex = reg.needs_rex || matches!(rm, Rm::Direct(Field { needs_rex: true, .. }));
        self.prefixes(width, opcode, (reg.number >> 3 << 2) | rm.rex_bits(), needs_rex);
        self.emit_u8(opcode.byte);
        self.operands(reg, rm, imm);
    }

    /// A legacy instruction without a ModRM byte. `reg` goes in the low bits of the opcode.
    pub(super) fn compact(&mut self, width: Width, opcode: Opcode, reg: Field, imm: Imm) {
        self.prefixes(width, opcode, reg.number >> 3, reg.needs_rex);
        self.emit_u8(opcode.byte | (reg.number & 7));
        self.immediate(imm);
    }

    /// A VEX instruction. A `width` of 64 bits sets VEX.W.
    pub(super) fn vex(&mut self, size: (VectorWidth, Width), opcode: Opcode, regs: [Field; 2], rm: Rm, imm: Imm) {
        let [reg, second] = regs;
        let wide = size.1 == W64;
        let extensions = (reg.number >> 3 << 2) | rm.rex_bits();
        let tail = ((!second.number & 15) << 3) | (u8::from(size.0 == V256) << 2) | opcode.prefix;
        if opcode.map == 1 && !wide && extensions & 3 == 0 {
            self.emit_bytes(&[0xC5, (!extensions >> 2 << 7) | tail, opcode.byte]);
        } else {
            self.emit_bytes(&[0xC4, (!extensions << 5) | opcode.map, (u8::from(wide) << 7) | tail, opcode.byte]);
        }
        self.operands(reg, rm, imm);
    }

    /// A vector instruction, in the shorter of the formats that it has at this width.
    #[inline]
    pub(super) fn simd(&mut self, width: VectorWidth, opcode: Opcode, regs: [Field; 2], rm: Rm, imm: Imm) {
        match width == V512 || opcode.needs_evex {
            true => self.evex((width, Masking::All), opcode, regs, rm, imm),
            false => self.vex((width, if opcode.vex_w { W64 } else { W32 }), opcode, regs, rm, imm),
        }
    }

    pub(super) fn evex(&mut self, form: (VectorWidth, Masking), opcode: Opcode, regs: [Field; 2], rm: Rm, imm: Imm) {
        let [reg, second] = regs;
        let extensions = (reg.number >> 3 << 2) | rm.rex_bits();
        let masking = match form.1 {
            Masking::All => 0,
            Masking::Merging => 1,
            Masking::Zeroing => 0x81,
        };
        self.emit_bytes(&[
            0x62,
            (!extensions << 5) | 0x10 | opcode.map,
            (u8::from(opcode.evex_w) << 7) | ((!second.number & 15) << 3) | 4 | opcode.prefix,
            ((form.0 as u8) << 5) | 8 | masking,
            opcode.byte,
        ]);
        match rm {
            // The processor would scale a displacement of one byte.
            Rm::Mem(mem) => self.address(reg.number, mem, imm, mem.disp == 0),
            Rm::Direct(field) => self.emit_u8(pack(3, reg.number, field.number)),
        }
        self.immediate(imm);
    }

    #[inline(always)]
    fn prefixes(&mut self, width: Width, opcode: Opcode, extensions: u8, needs_rex: bool) {
        if width == W16 {
            self.emit_u8(0x66);
        }
        if opcode.prefix != 0 {
            self.emit_u8([0x66, 0xF3, 0xF2][usize::from(opcode.prefix - 1)]);
        }
        let rex = (u8::from(width == W64) << 3) | extensions;
        if rex != 0 || needs_rex {
            self.emit_u8(0x40 | rex);
        }
        match opcode.map {
            0 => {}
            1 => self.emit_u8(0x0F),
            2 => self.emit_bytes(&[0x0F, 0x38]),
            _ => self.emit_bytes(&[0x0F, 0x3A]),
        }
    }

    #[inline(always)]
    fn operands(&mut self, reg: Field, rm: Rm, imm: Imm) {
        match rm {
            Rm::Direct(field) => self.emit_u8(pack(3, reg.number, field.number)),
            Rm::Mem(mem) => self.address(reg.number, mem, imm, true),
        }
        self.immediate(imm);
    }

    #[inline(always)]
    fn address(&mut self, reg: u8, mem: Mem, imm: Imm, may_be_short: bool) {
        let Mem { base, index, scale, disp } = mem;
        let sib = |base| match index {
            Some(index) => pack(scale as u8, index.number(), base),
            None => pack(Scale::X1 as u8, SIB_ESCAPE, base),
        };
        match base {
            Base::Label(label) => {
                self.emit_u8(pack(0, reg, DISP32_ESCAPE));
                // RIP is the end of the instruction, which lies beyond the immediate.
                self.emit_label(label, LabelUse::Rel32 { addend: disp - i32::from(imm.length) });
            }
            Base::None => {
                self.emit_bytes(&[pack(0, reg, SIB_ESCAPE), sib(DISP32_ESCAPE)]);
                self.emit_u32(disp as u32);
            }
            Base::Reg(base) => {
                let base = base.number() & 7;
                let (mode, length) = match disp {
                    0 if base != DISP32_ESCAPE => (0, 0),
                    -128..=127 if may_be_short => (1, 1),
                    _ => (2, 4),
                };
                if index.is_some() || base == SIB_ESCAPE {
                    self.emit_bytes(&[pack(mode, reg, SIB_ESCAPE), sib(base)]);
                } else {
                    self.emit_u8(pack(mode, reg, base));
                }
                self.immediate(Imm { value: disp, length });
            }
        }
    }

    #[inline(always)]
    fn immediate(&mut self, imm: Imm) {
        match imm.length {
            0 => {}
            1 => self.emit_u8(imm.value as u8),
            2 => self.emit_u16(imm.value as u16),
            _ => self.emit_u32(imm.value as u32),
        }
    }
}
