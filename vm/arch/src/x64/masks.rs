//! Vector instructions that make or take a mask. A [`Width`] is that of a lane.
//!
//! With AVX2 a mask is a vector, and the top bit of each lane counts. With AVX-512 it is the register `k1`.

use super::encoding::{Field, Imm, Masking, Opcode, Rm, UNUSED, digit, op_66, op_f2, op_f3};
use super::{Assembler, Mem, Precision, Reg, Scale, V128, VectorWidth, W16, W32, W64, Width, Xmm};

const K1: Field = digit(1);

/// What a comparison asks. The last three are the negations of the first three, so they hold for NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    Equal = 0,
    Less = 1,
    LessOrEqual = 2,
    NotEqual = 4,
    NotLess = 5,
    NotLessOrEqual = 6,
}

/// Bytes share an opcode with words, and doublewords with quadwords. The W bit tells each pair apart.
fn by_lane(lane: Width, small: Opcode, large: Opcode) -> Opcode {
    if lane <= W16 { small } else { large }.w(matches!(lane, W16 | W64))
}

/// The elements at `base` that the ints of `indices` choose.
fn indexed_by_vector(lane: Width, base: Reg, indices: Xmm) -> Rm {
    // The register field of an index serves for a vector too.
    let index = Some(Reg::from_number(indices.number()));
    Rm::Mem(Mem { index, scale: Scale::from_bytes(lane.bytes()), ..Mem::base(base, 0) })
}

/// AVX2.
impl Assembler {
    /// `vcmpps` or `vcmppd`: all ones in the lanes for which it holds.
    pub fn vcmpp(&mut self, lane: Precision, width: VectorWidth, dst: Xmm, [left, right]: [Xmm; 2], test: Predicate) {
        self.vex((width, W32), lane.packed(0x0FC2), [dst.field(), left.field()], right.rm(), Imm::byte(test as u8));
    }

    /// Takes each byte from `yes` if its byte of the mask is negative, and else from `no`.
    pub fn vpblendvb(&mut self, width: VectorWidth, dst: Xmm, [yes, no]: [Xmm; 2], mask: Xmm) {
        self.vex((width, W32), op_66(0x0F3A4C), [dst.field(), no.field()], yes.rm(), Imm::byte(mask.number() << 4));
    }

    /// `vmovmskps` or `vmovmskpd`: gathers the top bit of each lane.
    pub fn vmovmskp(&mut self, lane: Precision, width: VectorWidth, dst: Reg, src: Xmm) {
        self.vex((width, W32), lane.packed(0x0F50), [dst.field(W32), UNUSED], src.rm(), Imm::NONE);
    }

    /// `vpmaskmovd` or `vpmaskmovq`. The other lanes become zero, and do not fault.
    pub fn vpmaskmov_load(&mut self, lane: Width, width: VectorWidth, dst: Xmm, mask: Xmm, src: Mem) {
        self.vex((width, lane), op_66(0x0F388C), [dst.field(), mask.field()], Rm::Mem(src), Imm::NONE);
    }

    /// `vpgatherdd` or `vpgatherdq`, which clears the mask. The three vectors are in different registers.
    pub fn vpgather(&mut self, lane: Width, width: VectorWidth, [dst, mask]: [Xmm; 2], base: Reg, indices: Xmm) {
        let source = indexed_by_vector(lane, base, indices);
        self.vex((width, lane), op_66(0x0F3890), [dst.field(), mask.field()], source, Imm::NONE);
    }

    pub fn vpmaskmov_store(&mut self, lane: Width, width: VectorWidth, dst: Mem, mask: Xmm, src: Xmm) {
        self.vex((width, lane), op_66(0x0F388E), [src.field(), mask.field()], Rm::Mem(dst), Imm::NONE);
    }
}

/// AVX-512.
impl Assembler {
    pub fn mask_from_bits(&mut self, src: Reg) {
        self.vex((V128, W64), op_f2(0x0F92), [K1, UNUSED], Rm::Direct(src.field(W64)), Imm::NONE);
    }

    pub fn mask_to_bits(&mut self, dst: Reg) {
        self.vex((V128, W64), op_f2(0x0F93), [dst.field(W64), UNUSED], Rm::Direct(K1), Imm::NONE);
    }

    /// Takes the top bit of each lane.
    pub fn mask_from_vector(&mut self, lane: Width, width: VectorWidth, src: Xmm) {
        let opcode = by_lane(lane, op_f3(0x0F3829), op_f3(0x0F3839));
        self.evex((width, Masking::All), opcode, [K1, UNUSED], src.rm(), Imm::NONE);
    }

    /// Fills each lane with its bit.
    pub fn mask_to_vector(&mut self, lane: Width, width: VectorWidth, dst: Xmm) {
        let opcode = by_lane(lane, op_f3(0x0F3828), op_f3(0x0F3838));
        self.evex((width, Masking::All), opcode, [dst.field(), UNUSED], Rm::Direct(K1), Imm::NONE);
    }

    pub fn mask_from_signed(&mut self, lane: Width, width: VectorWidth, operands: [Xmm; 2], test: Predicate) {
        self.compare_to_mask(width, by_lane(lane, op_66(0x0F3A3F), op_66(0x0F3A1F)), operands, test);
    }

    pub fn mask_from_unsigned(&mut self, lane: Width, width: VectorWidth, operands: [Xmm; 2], test: Predicate) {
        self.compare_to_mask(width, by_lane(lane, op_66(0x0F3A3E), op_66(0x0F3A1E)), operands, test);
    }

    pub fn mask_from_floats(&mut self, lane: Precision, width: VectorWidth, operands: [Xmm; 2], test: Predicate) {
        self.compare_to_mask(width, lane.packed(0x0FC2), operands, test);
    }

    pub fn masked_blend(&mut self, lane: Width, width: VectorWidth, dst: Xmm, [yes, no]: [Xmm; 2]) {
        let opcode = by_lane(lane, op_66(0x0F3866), op_66(0x0F3864));
        self.evex((width, Masking::Merging), opcode, [dst.field(), no.field()], yes.rm(), Imm::NONE);
    }

    /// The other lanes become zero, and do not fault.
    pub fn masked_load(&mut self, lane: Width, width: VectorWidth, dst: Xmm, src: Mem) {
        let opcode = by_lane(lane, op_f2(0x0F6F), op_f3(0x0F6F));
        self.evex((width, Masking::Zeroing), opcode, [dst.field(), UNUSED], Rm::Mem(src), Imm::NONE);
    }

    /// As [`vpgather`](Self::vpgather).
    pub fn masked_gather(&mut self, lane: Width, width: VectorWidth, dst: Xmm, base: Reg, indices: Xmm) {
        let (opcode, source) = (op_66(0x0F3890).w(lane == W64), indexed_by_vector(lane, base, indices));
        self.evex((width, Masking::Merging), opcode, [dst.field(), UNUSED], source, Imm::NONE);
    }

    pub fn masked_store(&mut self, lane: Width, width: VectorWidth, dst: Mem, src: Xmm) {
        let opcode = by_lane(lane, op_f2(0x0F7F), op_f3(0x0F7F));
        self.evex((width, Masking::Merging), opcode, [src.field(), UNUSED], Rm::Mem(dst), Imm::NONE);
    }

    /// Moves the lanes of the mask to the low end, with zeros above. Bytes and words need VBMI2.
    pub fn masked_compress(&mut self, lane: Width, width: VectorWidth, dst: Xmm, src: Xmm) {
        let opcode = by_lane(lane, op_66(0x0F3863), op_66(0x0F388B));
        self.evex((width, Masking::Zeroing), opcode, [src.field(), UNUSED], dst.rm(), Imm::NONE);
    }

    /// The inverse.
    pub fn masked_expand(&mut self, lane: Width, width: VectorWidth, dst: Xmm, src: Xmm) {
        let opcode = by_lane(lane, op_66(0x0F3862), op_66(0x0F3889));
        self.evex((width, Masking::Zeroing), opcode, [dst.field(), UNUSED], src.rm(), Imm::NONE);
    }

    fn compare_to_mask(&mut self, width: VectorWidth, opcode: Opcode, [left, right]: [Xmm; 2], test: Predicate) {
        self.evex((width, Masking::All), opcode, [K1, left.field()], right.rm(), Imm::byte(test as u8));
    }
}
