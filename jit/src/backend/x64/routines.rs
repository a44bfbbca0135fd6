//! The code of the [`Routine`]s. Like a call, each takes its operands in fixed registers and may change all others.

use bromo_arch::x64::*;
use bromo_layout::object::ARRAY_ELEMENTS;

use super::emitter::Emitter;
use super::lowering::Lowering;
use super::{ALL, SCRATCH};
use crate::backend::lir::Category;
use crate::ir::{Routine, Stamp, Value};

const OPERANDS: [Reg; 6] = [RSI, RDI, R8, R9, RCX, RDX];
/// The order for `vpshufd` that exchanges the two quadwords.
const SWAP_HALVES: u8 = 0b0100_1110;

impl Lowering<'_> {
    pub(super) fn routine(&mut self, routine: Routine, value: Value, args: &[Value]) {
        for (&arg, register) in args.iter().zip(OPERANDS) {
            self.read_in(arg, register);
        }
        if self.graph[value].stamp != Stamp::Void {
            self.write_in(value, RAX);
        }
        self.finish(Category::Effect, ALL, move |a, _| match routine {
            Routine::Leaf(_) => unreachable!("a leaf is called"),
            Routine::FindBytes => find_bytes(a),
            Routine::Sha256 => sha256(a),
            Routine::AesEncrypt => aes(a, 0, [VectorOp::Vaesenc, VectorOp::Vaesenclast]),
            Routine::AesDecrypt => aes(a, 1, [VectorOp::Vaesdec, VectorOp::Vaesdeclast]),
        });
    }
}

/// Loads the order for `vpshufb` that reverses each group of so many bytes.
fn load_reversal(a: &mut Emitter<'_>, order: Xmm, group: u8) {
    let bytes: [u8; 16] = std::array::from_fn(|index| index as u8 ^ (group - 1));
    let data = a.out_of_line(move |a, _| a.emit_bytes(&bytes));
    a.vmovdqu(V128, order, Mem::label(data));
}

fn load_shuffled(a: &mut Assembler, vector: Xmm, source: Mem, order: Xmm) {
    a.vmovdqu(V128, vector, source);
    a.vpshufb(V128, vector, vector, order);
}

/// Places at which the first and the last byte both match are found by vectors, and then checked one by one.
///
/// The last vector ends at the last place. In a short text it starts within the header of the array.
fn find_bytes(a: &mut Assembler) {
    const PLACES: i32 = 16;
    const { assert!(ARRAY_ELEMENTS.0 as i32 >= PLACES) };
    let [text, pattern, places, length, ..] = OPERANDS;
    let [place, found, candidates, skipped, index, ends] = [R10, RAX, RDX, RCX, RBX, R12];
    let [last_places, next_candidate, advance, missing, done] = [(); 5].map(|()| a.new_label());
    let find_candidates = |a: &mut Assembler, base: Reg, offset: i32| {
        a.vpcmpeqb(V128, XMM2, XMM0, Mem::indexed(text, base, Scale::X1, offset));
        a.vpcmpeqb(V128, XMM3, XMM1, Mem::indexed(ends, base, Scale::X1, offset));
        a.vpand(V128, XMM2, XMM2, XMM3);
        a.vpmovmskb(V128, candidates, XMM2);
    };
    a.vpbroadcastb(V128, XMM0, Mem::base(pattern, 0));
    a.vpbroadcastb(V128, XMM1, Mem::indexed(pattern, length, Scale::X1, -1));
    a.lea(W64, ends, Mem::indexed(text, length, Scale::X1, -1));
    a.xor(W32, place, place);

    let next_places = a.here();
    a.lea(W32, skipped, Mem::base(place, PLACES));
    a.sub(W32, skipped, places);
    a.jcc(Cond::Above, last_places);
    find_candidates(a, place, 0);
    a.test(W32, candidates, candidates);
    a.jcc(Cond::NOT_ZERO, next_candidate);
    a.add(W32, place, PLACES);
    a.jmp(next_places);

    a.bind(advance);
    a.add(W32, place, PLACES);
    a.cmp(W32, place, places);
    a.jcc(Cond::Below, next_places);
    a.jmp(missing);

    a.bind(next_candidate);
    a.bsf(W32, found, candidates);
    a.jcc(Cond::ZERO, advance);
    a.btr(W32, candidates, found);
    a.add(W32, found, place);
    a.lea(W64, R13, Mem::indexed(text, found, Scale::X1, 0));
    a.xor(W32, index, index);
    let next_byte = a.here();
    a.movzx(W8, SCRATCH, Mem::indexed(pattern, index, Scale::X1, 0));
    a.cmp(W8, SCRATCH, Mem::indexed(R13, index, Scale::X1, 0));
    a.jcc(Cond::NotEqual, next_candidate);
    a.add(W32, index, 1);
    a.cmp(W32, index, length);
    a.jcc(Cond::Below, next_byte);
    a.jmp(done);

    a.bind(last_places);
    a.mov(W32, found, places);
    find_candidates(a, found, -PLACES);
    a.shr(W32, candidates, skipped);
    a.test(W32, candidates, candidates);
    a.jcc(Cond::NOT_ZERO, next_candidate);
    a.bind(missing);
    a.mov(W32, found, -1);
    a.bind(done);
}

fn sha256(a: &mut Emitter<'_>) {
    const REVERSE_WORDS: u8 = 0b0001_1011;
    let [block, state, constants, ..] = OPERANDS;
    let (halves, words) = ([Mem::base(state, 0), Mem::base(state, 16)], [XMM4, XMM5, XMM6, XMM7]);
    let [abef, cdgh, spare, order, old_abef, old_cdgh] = [XMM1, XMM2, XMM3, XMM8, XMM9, XMM10];

    // The processor wants the working variables in two vectors, named here from the highest lane down.
    a.vpshufd(V128, XMM0, halves[0], REVERSE_WORDS);
    a.vpshufd(V128, spare, halves[1], REVERSE_WORDS);
    a.vpunpckhqdq(V128, abef, spare, XMM0);
    a.vpunpcklqdq(V128, cdgh, spare, XMM0);
    a.vmovaps(V128, old_abef, abef);
    a.vmovaps(V128, old_cdgh, cdgh);
    load_reversal(a, order, 4);

    for group in 0..16 {
        // The last sixteen words of the schedule, oldest first. The next four replace the oldest.
        let [next, second, third, newest] = std::array::from_fn(|age| words[(group + age) % 4]);
        let offset = 16 * group as i32;
        if group < 4 {
            load_shuffled(a, next, Mem::base(block, offset), order);
        } else {
            a.sha256msg1(next, second);
            a.vpalignr(spare, newest, third, 4);
            a.vpaddd(V128, next, next, spare);
            a.sha256msg2(next, newest);
        }
        a.vpaddd(V128, XMM0, next, Mem::base(constants, offset));
        a.sha256rnds2(cdgh, abef);
        a.vpshufd(V128, XMM0, XMM0, SWAP_HALVES);
        a.sha256rnds2(abef, cdgh);
    }

    a.vpaddd(V128, abef, abef, old_abef);
    a.vpaddd(V128, cdgh, cdgh, old_cdgh);
    for (half, gather) in halves.into_iter().zip([VectorOp::Vpunpckhqdq, VectorOp::Vpunpcklqdq]) {
        a.vector(gather, V128, spare, cdgh, abef);
        a.vpshufd(V128, spare, spare, REVERSE_WORDS);
        a.vmovdqu(V128, half, spare);
    }
}

/// The schedule starts at round key `first`. For decryption that is the second, and the last comes before it.
fn aes(a: &mut Emitter<'_>, first: i32, [round, last_round]: [VectorOp; 2]) {
    let [input, output, keys, count, ..] = OPERANDS;
    let [block, key, order] = [XMM0, XMM1, XMM2];
    load_reversal(a, order, 4);
    a.lea(W64, RAX, Mem::base(keys, 16 * first));
    load_shuffled(a, key, Mem::base(RAX, 0), order);
    a.vpxor(V128, block, key, Mem::base(input, 0));
    a.sub(W32, count, 2);

    let again = a.here();
    a.add(W64, RAX, 16);
    load_shuffled(a, key, Mem::base(RAX, 0), order);
    a.vector(round, V128, block, block, key);
    a.sub(W32, count, 1);
    a.jcc(Cond::NOT_ZERO, again);

    load_shuffled(a, key, if first == 0 { Mem::base(RAX, 16) } else { Mem::base(keys, 0) }, order);
    a.vector(last_round, V128, block, block, key);
    a.vmovdqu(V128, Mem::base(output, 0), block);
}
