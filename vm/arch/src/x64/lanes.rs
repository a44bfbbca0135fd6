//! Vector instructions that move single lanes or parts of a vector. A [`Width`] is that of a lane.

use super::encoding::{Imm, UNUSED, op_66, op_f3};
use super::{Assembler, RegMem, V128, V512, VectorWidth, W8, W16, W32, W64, Width, Xmm};

impl Assembler {
    /// `vpextrb` and its kin: one of the lanes of the low 128 bits. A register gets it without sign.
    pub fn vpextr(&mut self, lane: Width, dst: impl Into<RegMem>, src: Xmm, index: u8) {
        let opcode = match lane {
            W8 => op_66(0x0F3A14),
            W16 => op_66(0x0F3A15),
            W32 | W64 => op_66(0x0F3A16).w(lane == W64),
        };
        self.simd(V128, opcode, [src.field(), UNUSED], dst.into().rm(W32), Imm::byte(index));
    }

    /// `vpinsrb` and its kin: the low 128 bits of `rest`, with `src` in one lane.
    pub fn vpinsr(&mut self, lane: Width, dst: Xmm, rest: Xmm, src: impl Into<RegMem>, index: u8) {
        let opcode = match lane {
            W8 => op_66(0x0F3A20),
            W16 => op_66(0x0FC4),
            W32 | W64 => op_66(0x0F3A22).w(lane == W64),
        };
        self.simd(V128, opcode, [dst.field(), rest.field()], src.into().rm(W32), Imm::byte(index));
    }

    /// Copies one of the blocks of 128 bits that `src` has at this width.
    pub fn vextract_block(&mut self, width: VectorWidth, dst: Xmm, src: Xmm, index: u8) {
        self.simd(width, op_66(0x0F3A39), [src.field(), UNUSED], dst.rm(), Imm::byte(index));
    }

    /// Copies `whole`, with `block` in place of one of its own.
    pub fn vinsert_block(&mut self, width: VectorWidth, dst: Xmm, whole: Xmm, block: Xmm, index: u8) {
        self.simd(width, op_66(0x0F3A38), [dst.field(), whole.field()], block.rm(), Imm::byte(index));
    }

    /// Copies half 0 or 1 of 512 bits.
    pub fn vextracti64x4(&mut self, dst: Xmm, src: Xmm, half: u8) {
        self.simd(V512, op_66(0x0F3A3B).w1(), [src.field(), UNUSED], dst.rm(), Imm::byte(half));
    }

    /// `vpmovqd` and its kin: the low bits of each lane of `src`, which has this width (AVX-512).
    pub fn vpmov(&mut self, [from, to]: [Width; 2], width: VectorWidth, dst: Xmm, src: Xmm) {
        let opcode = match (from, to) {
            (W16, W8) => 0x0F3830,
            (W32, W8) => 0x0F3831,
            (W64, W8) => 0x0F3832,
            (W32, W16) => 0x0F3833,
            (W64, W16) => 0x0F3834,
            (W64, W32) => 0x0F3835,
            _ => panic!("{to:?} is no narrower than {from:?}"),
        };
        self.simd(width, op_f3(opcode).evex(), [src.field(), UNUSED], dst.rm(), Imm::NONE);
    }
}
