//! Jumps, calls, and instructions without operands.

use super::assembler::LabelUse;
use super::encoding::{digit, op};
use super::operand::variants_from;
use super::{Assembler, Cond, Label, Mem, Reg, RegMem, W32};

/// An address outside the code being assembled. A jump to it becomes an [`ExternalFixup`](super::ExternalFixup).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Absolute(pub u64);

/// Where a jump or a call goes. A register or memory holds the address to go to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Label(Label),
    Absolute(Absolute),
    Reg(Reg),
    Mem(Mem),
}

variants_from!(Target: Label, Absolute, Reg, Mem);

macro_rules! fixed_instructions {
    ($($(#[$doc:meta])* $name:ident = $bytes:expr;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(&mut self) {
            self.emit_bytes(&$bytes);
        }
    )*};
}

impl Assembler {
    /// Takes two bytes if the target is a label that is bound and near.
    #[inline]
    pub fn jmp(&mut self, target: impl Into<Target>) {
        match target.into() {
            Target::Label(label) if self.is_near(label) => self.jmp_short(label),
            Target::Reg(reg) => self.indirect(4, reg.into()),
            Target::Mem(mem) => self.indirect(4, mem.into()),
            direct => self.direct(&[0xE9], direct),
        }
    }

    /// Jumps if `cond` holds, to a label or an absolute address. Takes two bytes if the label is bound and near.
    #[inline]
    pub fn jcc(&mut self, cond: Cond, target: impl Into<Target>) {
        match target.into() {
            Target::Label(label) if self.is_near(label) => self.jcc_short(cond, label),
            direct => self.direct(&[0x0F, 0x80 | cond as u8], direct),
        }
    }

    /// A two-byte jump. The caller promises that `label` will lie within 127 bytes.
    #[inline]
    pub fn jmp_short(&mut self, label: Label) {
        self.emit_u8(0xEB);
        self.emit_label(label, LabelUse::Rel8);
    }

    /// A two-byte conditional jump. The caller promises that `label` will lie within 127 bytes.
    #[inline]
    pub fn jcc_short(&mut self, cond: Cond, label: Label) {
        self.emit_u8(0x70 | cond as u8);
        self.emit_label(label, LabelUse::Rel8);
    }

    #[inline]
    pub fn call(&mut self, target: impl Into<Target>) {
        match target.into() {
            Target::Reg(reg) => self.indirect(2, reg.into()),
            Target::Mem(mem) => self.indirect(2, mem.into()),
            direct => self.direct(&[0xE8], direct),
        }
    }

    /// Returns, and then drops `bytes` of arguments from the stack.
    pub fn ret_pop(&mut self, bytes: u16) {
        self.emit_u8(0xC2);
        self.emit_u16(bytes);
    }

    fixed_instructions! {
        ret = [0xC3];
        leave = [0xC9];
        int3 = [0xCC];
        ud2 = [0x0F, 0x0B];
        pause = [0xF3, 0x90];
        mfence = [0x0F, 0xAE, 0xF0];
        /// Spreads the sign of EAX over EDX.
        cdq = [0x99];
        /// Spreads the sign of RAX over RDX.
        cqo = [0x48, 0x99];
        /// Copies RCX bytes from `[RSI]` to `[RDI]`.
        rep_movsb = [0xF3, 0xA4];
        /// Fills RCX bytes at `[RDI]` with AL.
        rep_stosb = [0xF3, 0xAA];
        /// Fills RCX quadwords at `[RDI]` with RAX.
        rep_stosq = [0xF3, 0x48, 0xAB];
        /// `vzeroupper`, whatever the registers hold.
        discard_vectors = [0xC5, 0xF8, 0x77];
    }

    /// Ends a run of 256-bit code, after which SSE instructions would be slow. Code that keeps vectors does without.
    pub fn vzeroupper(&mut self) {
        if self.vector_keeper().is_none() {
            self.discard_vectors();
        }
    }

    /// Whether a two-byte jump from here reaches back to `label`.
    #[inline]
    fn is_near(&self, label: Label) -> bool {
        self.label_offset(label).is_some_and(|target| self.offset() + 2 - target <= 128)
    }

    #[inline]
    fn direct(&mut self, opcode: &[u8], target: Target) {
        self.emit_bytes(opcode);
        match target {
            Target::Label(label) => self.emit_label(label, LabelUse::Rel32 { addend: 0 }),
            Target::Absolute(Absolute(address)) => self.emit_external(address),
            Target::Reg(_) | Target::Mem(_) => panic!("a conditional jump cannot be indirect"),
        }
    }

    #[inline]
    fn indirect(&mut self, extension: u8, target: RegMem) {
        // These are 64 bits wide without REX.W.
        self.legacy(W32, op(0xFF), digit(extension), target.rm(W32));
    }
}
