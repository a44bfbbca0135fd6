//! Loops over the contents of strings and arrays: by vectors, then by words where that helps, then one by one.
//!
//! They use 128-bit instructions, which suit short strings and leave no upper halves to clear. Long runs get a wider
//! loop out of line.

use bromo_arch::x64::{
    Assembler, Cond, Label, Mem, Reg, Scale, V128, V256, VectorOp, VectorUnaryOp, W8, W16, W32, W64, Width, Xmm,
};
use bromo_layout::object::REFERENCE_SHIFT;

use super::emitter::Emitter;
use super::lowering::Lowering;
use super::{FLOAT_SCRATCH as VECTOR, SCRATCH};
use crate::ir::{Bulk, Value};

const WIDE: i32 = V256.bytes() as i32;
/// From so many items on, a scan starts with wide vectors.
const LONG_RUN: i32 = 128;

/// The registers of one loop. `done` counts the items that are behind it.
#[derive(Clone, Copy)]
struct Scan {
    first: Reg,
    second: Reg,
    count: Reg,
    done: Reg,
    pattern: Xmm,
    end: Label,
}

impl Lowering<'_> {
    pub(super) fn bulk(&mut self, bulk: Bulk, value: Value, args: &[Value]) {
        let args: Vec<_> = args.iter().map(|&arg| self.read(arg)).collect();
        let runs = if matches!(bulk, Bulk::PositivePrefix | Bulk::FindByte | Bulk::FindChar) { 1 } else { 2 };
        let pointers: Vec<_> = (0..runs).map(|_| self.temporary()).collect();
        let done = if bulk == Bulk::Inflate { self.temporary() } else { self.write_early(value) };
        let pattern = self.float_temporary();
        let spare = if matches!(bulk, Bulk::FindByte | Bulk::FindChar) { self.float_temporary() } else { pattern };
        self.effect(move |a, r| {
            for (&pointer, run) in pointers.iter().zip(args.chunks(2)) {
                a.lea(W64, r[pointer], Mem::indexed(r[run[1]], r[run[0]], Scale::from_shift(REFERENCE_SHIFT), 0));
            }
            let (first, second, count) = (r[pointers[0]], r[pointers[runs - 1]], r[args[2 * runs]]);
            let scan = Scan { first, second, count, done: r[done], pattern: r[pattern], end: a.new_label() };
            a.xor(W32, scan.done, scan.done);
            match bulk {
                Bulk::CommonPrefix => scan.common_prefix(a),
                Bulk::PositivePrefix => scan.positive_prefix(a),
                Bulk::FindByte => scan.find(a, W8, r[args[3]], r[spare]),
                Bulk::FindChar => scan.find(a, W16, r[args[3]], r[spare]),
                Bulk::Inflate => scan.inflate(a),
                Bulk::Compress => scan.compress(a, 8),
                Bulk::CompressAscii => scan.compress(a, 7),
            }
            a.bind(scan.end);
        });
    }
}

impl Scan {
    fn at(self, pointer: Reg, scale: Scale) -> Mem {
        Mem::indexed(pointer, self.done, scale, 0)
    }

    /// Repeats `step` for as long as `items` more are left.
    fn by(self, a: &mut Assembler, items: i32, step: impl FnOnce(&mut Assembler)) {
        let (again, too_few) = (a.here(), a.new_label());
        a.lea(W32, SCRATCH, Mem::base(self.done, items));
        a.cmp(W32, SCRATCH, self.count);
        a.jcc_short(Cond::Above, too_few);
        step(a);
        a.add(W32, self.done, items);
        a.jmp(again);
        a.bind(too_few);
    }

    /// Ends the scan if the scratch register, on which the flags are set, has any bit. So many bits stand for an item.
    fn stop_at_first_bit(self, a: &mut Assembler, bits_per_item: u32) {
        let none = a.new_label();
        a.jcc_short(Cond::ZERO, none);
        a.bsf(W64, SCRATCH, SCRATCH);
        if bits_per_item > 1 {
            a.shr(W32, SCRATCH, bits_per_item.trailing_zeros());
        }
        a.add(W32, self.done, SCRATCH);
        a.jmp(self.end);
        a.bind(none);
    }

    /// Ends the scan at the first byte of the vector whose sign is not as in `usual`.
    fn stop_at_first_sign(self, a: &mut Assembler, usual: u16) {
        a.vpmovmskb(V128, SCRATCH, VECTOR);
        a.xor(W32, SCRATCH, usual);
        self.stop_at_first_bit(a, 1);
    }

    /// Does the start of a long run out of line. `work` may jump to the label, to leave the rest to the narrow loops.
    fn start_long_run(self, a: &mut Emitter<'_>, work: impl FnOnce(&mut Assembler, Label) + 'static) {
        let is_long = |a: &mut Emitter<'_>, long| {
            a.cmp(W32, self.count, LONG_RUN);
            a.jcc(Cond::AboveEqual, long);
        };
        a.with_slow_path(is_long, move |a, _| {
            let stop = a.new_label();
            work(a, stop);
            a.bind(stop);
            a.vzeroupper();
        });
    }

    /// Skips two wide vectors at a time, until `test` clears the zero flag.
    fn skip_long_run(self, a: &mut Emitter<'_>, test: impl FnOnce(&mut Assembler) + 'static) {
        self.start_long_run(a, move |a, stop| {
            self.by(a, 2 * WIDE, |a| {
                test(a);
                a.jcc_short(Cond::NOT_ZERO, stop);
            });
        });
    }

    fn common_prefix(self, a: &mut Emitter<'_>) {
        let (left, right) = (self.at(self.first, Scale::X1), self.at(self.second, Scale::X1));
        self.skip_long_run(a, move |a| {
            for (vector, offset) in [(VECTOR, 0), (self.pattern, WIDE)] {
                a.vmovdqu(V256, vector, left.offset(offset));
                a.vpxor(V256, vector, vector, right.offset(offset));
            }
            a.vpor(V256, VECTOR, VECTOR, self.pattern);
            a.vptest(V256, VECTOR, VECTOR);
        });
        self.by(a, 16, |a| {
            a.vmovdqu(V128, VECTOR, left);
            a.vpcmpeqb(V128, VECTOR, VECTOR, right);
            self.stop_at_first_sign(a, u16::MAX);
        });
        for width in [W32, W8] {
            self.by(a, Width::bytes(width) as i32, |a| {
                a.movzx(width, SCRATCH, left);
                a.xor(width, SCRATCH, right);
                self.stop_at_first_bit(a, 8);
            });
        }
    }

    fn positive_prefix(self, a: &mut Emitter<'_>) {
        let bytes = self.at(self.first, Scale::X1);
        self.skip_long_run(a, move |a| {
            a.vmovdqu(V256, VECTOR, bytes);
            a.vpor(V256, VECTOR, VECTOR, bytes.offset(WIDE));
            a.vpmovmskb(V256, SCRATCH, VECTOR);
            a.test(W32, SCRATCH, SCRATCH);
        });
        self.by(a, 16, |a| {
            a.vmovdqu(V128, VECTOR, bytes);
            self.stop_at_first_sign(a, 0);
        });
        for (width, signs) in [(W32, 0x8080_8080u32), (W8, 0x80)] {
            self.by(a, width.bytes() as i32, |a| {
                a.movzx(width, SCRATCH, bytes);
                a.and(W32, SCRATCH, signs);
                self.stop_at_first_bit(a, 8);
            });
        }
    }

    fn find(self, a: &mut Emitter<'_>, width: Width, wanted: Reg, spare: Xmm) {
        let items = self.at(self.first, Scale::from_bytes(width.bytes()));
        let (broadcast, compare) = match width {
            W8 => (VectorUnaryOp::Vpbroadcastb, VectorOp::Vpcmpeqb),
            _ => (VectorUnaryOp::Vpbroadcastw, VectorOp::Vpcmpeqw),
        };
        a.vmov_to_xmm(W32, self.pattern, wanted);
        self.start_long_run(a, move |a, stop| {
            a.vector_unary(broadcast, V256, self.pattern, self.pattern);
            self.by(a, 4 * WIDE / width.bytes() as i32, |a| {
                a.vector(compare, V256, VECTOR, self.pattern, items);
                for part in 1..4 {
                    a.vector(compare, V256, spare, self.pattern, items.offset(part * WIDE));
                    a.vpor(V256, VECTOR, VECTOR, spare);
                }
                a.vptest(V256, VECTOR, VECTOR);
                a.jcc_short(Cond::NOT_ZERO, stop);
            });
        });
        a.vector_unary(broadcast, V128, self.pattern, self.pattern);
        self.by(a, 16 / width.bytes() as i32, |a| {
            a.vector(compare, V128, VECTOR, self.pattern, items);
            a.vpmovmskb(V128, SCRATCH, VECTOR);
            a.test(W32, SCRATCH, SCRATCH);
            self.stop_at_first_bit(a, width.bytes());
        });
        self.by(a, 1, |a| {
            a.cmp(width, items, wanted);
            a.jcc(Cond::Equal, self.end);
        });
    }

    fn inflate(self, a: &mut Emitter<'_>) {
        let (bytes, chars) = (self.at(self.first, Scale::X1), self.at(self.second, Scale::X2));
        self.start_long_run(a, move |a, _| {
            self.by(a, 2 * WIDE, |a| {
                for part in 0..4 {
                    a.vpmovzxbw(V256, VECTOR, bytes.offset(part * WIDE / 2));
                    a.vmovdqu(V256, chars.offset(part * WIDE), VECTOR);
                }
            });
        });
        self.by(a, 8, |a| {
            a.vpmovzxbw(V128, VECTOR, bytes);
            a.vmovdqu(V128, chars, VECTOR);
        });
        self.by(a, 1, |a| {
            a.movzx(W8, SCRATCH, bytes);
            a.mov(W16, chars, SCRATCH);
        });
    }

    /// Characters may have so many bits.
    fn compress(self, a: &mut Emitter<'_>, bits: u8) {
        let (chars, bytes, wide) = (self.at(self.first, Scale::X2), self.at(self.second, Scale::X1), a.new_label());
        let load_high_bits = move |a: &mut Assembler, width| {
            a.vpcmpeqw(width, self.pattern, self.pattern, self.pattern);
            a.vpsllw(width, self.pattern, self.pattern, bits);
        };
        self.start_long_run(a, move |a, stop| {
            load_high_bits(a, V256);
            self.by(a, WIDE, |a| {
                a.vmovdqu(V256, VECTOR, chars);
                a.vpor(V256, VECTOR, VECTOR, chars.offset(WIDE));
                a.vptest(V256, VECTOR, self.pattern);
                a.jcc_short(Cond::NOT_ZERO, stop);
                a.vmovdqu(V256, VECTOR, chars);
                a.vpackuswb(V256, VECTOR, VECTOR, chars.offset(WIDE));
                // Each half of the register has been packed by itself.
                a.vpermq(VECTOR, VECTOR, 0b11_01_10_00);
                a.vmovdqu(V256, bytes, VECTOR);
            });
        });
        load_high_bits(a, V128);
        self.by(a, 8, |a| {
            a.vmovdqu(V128, VECTOR, chars);
            a.vptest(V128, VECTOR, self.pattern);
            a.jcc_short(Cond::NOT_ZERO, wide);
            a.vpackuswb(V128, VECTOR, VECTOR, VECTOR);
            a.vmov_from_xmm(W64, bytes, VECTOR);
        });
        a.bind(wide);
        self.by(a, 1, |a| {
            a.movzx(W16, SCRATCH, chars);
            a.cmp(W32, SCRATCH, (1 << bits) - 1);
            a.jcc(Cond::Above, self.end);
            a.mov(W8, bytes, SCRATCH);
        });
    }
}
