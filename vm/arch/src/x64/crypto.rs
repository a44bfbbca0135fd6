//! Instructions for ciphers and digests. The rounds of AES are among the [`VectorOp`](super::VectorOp)s.

use super::encoding::{Imm, op, op_66};
use super::{Assembler, V128, W32, Xmm, XmmMem};

macro_rules! sha_instructions {
    ($($(#[$doc:meta])* $name:ident = $opcode:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name(&mut self, dst: Xmm, src: Xmm) {
            self.legacy(W32, op($opcode), dst.field(), src.rm());
        }
    )*};
}

impl Assembler {
    /// Multiplies two quadwords without carries. Bit 0 of `halves` picks that of `left`, and bit 4 that of `right`.
    pub fn vpclmulqdq(&mut self, dst: Xmm, left: Xmm, right: impl Into<XmmMem>, halves: u8) {
        self.vex((V128, W32), op_66(0x0F3A44), [dst.field(), left.field()], right.into().rm(), Imm::byte(halves));
    }

    /// Takes sixteen bytes of `high:low`, starting so many from its low end.
    pub fn vpalignr(&mut self, dst: Xmm, high: Xmm, low: impl Into<XmmMem>, bytes: u8) {
        self.vex((V128, W32), op_66(0x0F3A0F), [dst.field(), high.field()], low.into().rm(), Imm::byte(bytes));
    }

    sha_instructions! {
        /// Two rounds, with the sums of their words and constants in XMM0.
        sha256rnds2 = 0x0F38CB;
        sha256msg1 = 0x0F38CC;
        sha256msg2 = 0x0F38CD;
    }
}
