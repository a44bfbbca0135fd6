//! Filling lanes, and moving them about.

use bromo_arch::x64::VectorOp::{Vpermb, Vpermd, Vpermilps, Vpermpd, Vpermw, Vpshufb};
use bromo_arch::x64::VectorUnaryOp::{Vpbroadcastb, Vpbroadcastd, Vpbroadcastq, Vpbroadcastw};
use bromo_arch::x64::{Assembler, V128, V256, VectorWidth, W32, Xmm};

use super::{by_size, lane_width, width};
use crate::backend::x64::FLOAT_SCRATCH;
use crate::backend::x64::lowering::Lowering;
use crate::ir::{Lanes, Value};

/// The bytes of the smallest register. Many instructions treat a wider one as several such blocks.
const BLOCK: u32 = 16;

impl Lowering<'_> {
    pub(super) fn vector_constant(&mut self, bytes: Box<[u8]>, value: Value) {
        let (width, result) = (VectorWidth::holding(bytes.len() as u32), self.write_float(value));
        self.pure(move |a, r| {
            if bytes.iter().all(|&byte| byte == 0) {
                return a.vpxor(V128, r[result], r[result], r[result]);
            }
            let literal = a.vector_literal(width, |index| bytes.get(usize::from(index)).copied().unwrap_or(0));
            a.vmovdqu(width, r[result], literal);
        });
    }

    pub(super) fn broadcast(&mut self, lanes: Lanes, value: Value, scalar: Value) {
        let op = by_size(lanes, [Vpbroadcastb, Vpbroadcastw, Vpbroadcastd, Vpbroadcastq]);
        if self.is_float(scalar) {
            let (scalar, result) = (self.read_float(scalar), self.write_float(value));
            return self.pure(move |a, r| a.vector_unary(op, width(lanes), r[result], r[scalar]));
        }
        let (size, scalar, result) = (self.width(scalar), self.read(scalar), self.write_float(value));
        self.pure(move |a, r| {
            a.vmov_to_xmm(size, r[result], r[scalar]);
            a.vector_unary(op, width(lanes), r[result], r[result]);
        });
    }

    pub(super) fn permute(&mut self, lanes: Lanes, value: Value, args: &[Value]) {
        match (lanes.shift(), width(lanes)) {
            (0, V128) => self.one_instruction(Vpshufb, lanes, value, args),
            (2, V128) => self.one_instruction(Vpermilps, lanes, value, args),
            (0, _) if !self.cpu.avx512_bits => self.permute_bytes_by_halves(value, args),
            _ => {
                let op = by_size(lanes, [Vpermb, Vpermw, Vpermd, Vpermpd]);
                self.one_instruction(op, lanes, value, &[args[1], args[0]]);
            }
        }
    }

    /// Looks each index up in both halves of 32 bytes, and lets its fifth bit choose.
    fn permute_bytes_by_halves(&mut self, value: Value, args: &[Value]) {
        let (vector, indices) = (self.read_float(args[0]), self.read_float(args[1]));
        let (low, high, result) = (self.float_temporary(), self.float_temporary(), self.write_float(value));
        self.pure(move |a, r| {
            for (half, order) in [(low, 0b01_00_01_00), (high, 0b11_10_11_10)] {
                a.vpermq(r[half], r[vector], order);
                a.vpshufb(V256, r[half], r[half], r[indices]);
            }
            a.vpsllw(V256, FLOAT_SCRATCH, r[indices], 3);
            a.vpblendvb(V256, r[result], [r[high], r[low]], FLOAT_SCRATCH);
        });
    }

    pub(super) fn part(&mut self, index: u8, lanes: Lanes, value: Value, whole: Value) {
        if index == 0 {
            return self.alias(value, whole);
        }
        let whole_width = VectorWidth::holding(self.graph[whole].stamp.vector_size());
        let (whole, result) = (self.read_float(whole), self.write_float(value));
        self.pure(move |a, r| match width(lanes) {
            V128 => bring_down(a, whole_width, r[result], r[whole], u32::from(index) * lanes.bytes()),
            _ => a.vextracti64x4(r[result], r[whole], index),
        });
    }

    /// An instruction clears the register above its own width.
    pub(super) fn pad(&mut self, value: Value, part: Value) {
        let (size, part, result) =
            (self.graph[part].stamp.vector_size(), self.read_float(part), self.write_float(value));
        self.pure(move |a, r| {
            if size >= BLOCK {
                return a.vmovdqu(VectorWidth::holding(size), r[result], r[part]);
            }
            let kept = a.vector_literal(V128, |byte| if u32::from(byte) < size { 0xff } else { 0 });
            a.vpand(V128, r[result], r[part], kept);
        });
    }

    pub(super) fn extract(&mut self, lane: u8, lanes: Lanes, value: Value, vector: Value) {
        let (offset, vector) = (u32::from(lane) << lanes.shift(), self.read_float(vector));
        if lanes.is_float() {
            let result = self.write_float(value);
            return self.pure(move |a, r| bring_down(a, width(lanes), r[result], r[vector], offset));
        }
        let (size, result) = (lane_width(lanes), self.write(value));
        self.pure(move |a, r| {
            let block = block_at(a, width(lanes), FLOAT_SCRATCH, r[vector], offset);
            a.vpextr(size, r[result], block, (offset % BLOCK) as u8 >> lanes.shift());
            if size < W32 {
                a.movsx(W32, size, r[result], r[result]);
            }
        });
    }

    pub(super) fn insert(&mut self, lane: u8, lanes: Lanes, value: Value, args: &[Value]) {
        let (vector, scalar, result) = (self.read_float(args[0]), self.read_bits(args[1]), self.write_float(value));
        let (offset, size) = (u32::from(lane) << lanes.shift(), lane_width(lanes));
        self.pure(move |a, r| {
            if width(lanes) == V128 {
                return a.vpinsr(size, r[result], r[vector], r[scalar], lane);
            }
            let block = block_at(a, width(lanes), FLOAT_SCRATCH, r[vector], offset);
            a.vpinsr(size, FLOAT_SCRATCH, block, r[scalar], (offset % BLOCK) as u8 >> lanes.shift());
            a.vinsert_block(width(lanes), r[result], r[vector], FLOAT_SCRATCH, (offset / BLOCK) as u8);
        });
    }
}

/// Gives a register whose first block is the one that has the byte at `offset`.
fn block_at(a: &mut Assembler, width: VectorWidth, temp: Xmm, vector: Xmm, offset: u32) -> Xmm {
    if offset < BLOCK {
        return vector;
    }
    a.vextract_block(width, temp, vector, (offset / BLOCK) as u8);
    temp
}

/// Copies the bytes from `offset` to the end of their block.
fn bring_down(a: &mut Assembler, width: VectorWidth, result: Xmm, vector: Xmm, offset: u32) {
    let block = block_at(a, width, result, vector, offset);
    if !offset.is_multiple_of(BLOCK) {
        a.vpsrldq(V128, result, block, (offset % BLOCK) as u8);
    } else if block != result {
        a.vmovaps(V128, result, block);
    }
}
