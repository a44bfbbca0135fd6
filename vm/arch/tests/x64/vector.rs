use crate::decode::*;
use crate::float::{FLOAT_OPS, PRECISIONS};
use bromo_arch::x64::*;

/// The mnemonic at this width, if there is such an instruction.
fn name_at(width: VectorWidth, op: VectorOp) -> Option<String> {
    use VectorOp::*;
    let name = lower(op);
    match (op, width) {
        (Vpermd | Vpermpd, V128) => None,
        (_, V512) if name.starts_with("vpcmp") => None,
        (Vpand | Vpandn | Vpor | Vpxor, V512) => Some(name + "d"),
        _ => Some(name),
    }
}

/// How many bytes the result has for each of the source, as a shift. It is negative if it has fewer.
fn growth(op: VectorUnaryOp) -> i32 {
    use VectorUnaryOp::*;
    let (name, size) = (lower(op), |letter| "bwdq".find(letter).unwrap() as i32);
    match op {
        Vcvtdq2pd | Vcvtps2pd | Vcvtph2ps => 1,
        Vcvtqq2ps | Vcvttpd2dq | Vcvtpd2ps => -1,
        _ if name.contains("broadcast") => 2,
        _ if name.contains("mov") => size(&name[8..]) - size(&name[7..8]),
        _ => 0,
    }
}

#[test]
fn binary_operations() {
    for (w, (dst, left)) in pairs(VECTOR_WIDTHS, pairs(Xmm::ALL, [XMM0, XMM7, XMM8, XMM15])) {
        let (d, l) = (vec(w, dst), vec(w, left));
        for (rm, m) in xmm_mems(w, w.bytes()) {
            for (op, name) in VectorOp::ALL.iter().filter_map(|&op| Some((op, name_at(w, op)?))) {
                check!(vector(op, w, dst, left, rm) => "{name} {d}, {l}, {m}");
            }
            for (op, (p, s)) in pairs(FLOAT_OPS, PRECISIONS) {
                let sources = if op == FloatOp::Sqrt { m.clone() } else { format!("{l}, {m}") };
                check!(vector_float(op, p, w, dst, left, rm) => "v{}p{s} {d}, {sources}", lower(op));
                check!(vfmadd231p(p, w, dst, left, rm) => "vfmadd231p{s} {d}, {l}, {m}");
            }
        }
    }
}

#[test]
fn unary_operations() {
    use VectorUnaryOp::{Vbroadcastsd, Vptest};
    for (w, (dst, src)) in pairs(VECTOR_WIDTHS, pairs(Xmm::ALL, Xmm::ALL)) {
        let (d, s) = (vec(w, dst), vec(w, src));
        let part = |shift: i32| VectorWidth::holding(w.bytes() >> shift.max(0));
        for &op in VectorUnaryOp::ALL.iter().filter(|&&op| !matches!((op, w), (Vbroadcastsd, V128) | (Vptest, V512))) {
            let (d, s) = (vec(part(-growth(op)), dst), vec(part(growth(op)), src));
            check!(vector_unary(op, w, dst, src) => "{} {d}, {s}", lower(op));
        }
        for (p, suffix) in PRECISIONS {
            let name = if w == V512 { "vrndscalep" } else { "vroundp" };
            check!(vroundp(p, w, dst, src, Rounding::Down) => "{name}{suffix} {d}, {s}, 9");
        }
        check!(vcvtps2ph(w, dst, src) => "vcvtps2ph {}, {s}, 0", vec(part(1), dst));
    }
}

#[test]
fn shifts() {
    for ((w, &op), (dst, src)) in pairs(pairs(VECTOR_WIDTHS, VectorShiftOp::ALL), pairs(Xmm::ALL, Xmm::ALL)) {
        let (name, d, s) = (lower(op), vec(w, dst), vec(w, src));
        check!(vector_shift(op, w, dst, src, 3) => "{name} {d}, {s}, 3");
        if !name.ends_with("dq") {
            check!(vector_shift_by(op, w, dst, src, XMM9) => "{name} {d}, {s}, xmm9");
        }
    }
}

/// AVX-512 counts a short displacement in whole operands.
#[test]
fn addresses_of_the_widest_vectors() {
    for (mem, text) in all_addresses() {
        check!(vmovdqu(V512, XMM9, mem) => "vmovdqu32 zmm9, 64{text}");
    }
}

#[test]
fn lanes_and_blocks() {
    for (dst, src) in pairs(Xmm::ALL, Xmm::ALL) {
        let (d, s, general) = (xmm(dst), xmm(src), Reg::from_number(dst.number()));
        for (lane, letter) in WIDTHS.into_iter().zip(['b', 'w', 'd', 'q']) {
            let g = reg(lane.max(W32), general);
            check!(vpextr(lane, general, src, 1) => "vpextr{letter} {g}, {s}, 1");
            check!(vpinsr(lane, src, XMM9, general, 1) => "vpinsr{letter} {s}, xmm9, {g}, 1");
            for (narrower, other) in WIDTHS.into_iter().zip(['b', 'w', 'd']).filter(|&(narrower, _)| narrower < lane) {
                let result = vec(VectorWidth::holding(64 * narrower.bytes() / lane.bytes()), dst);
                check!(vpmov([lane, narrower], V512, dst, src) => "vpmov{letter}{other} {result}, {}", vec(V512, src));
            }
        }
        for (w, size) in [(V256, "128"), (V512, "32x4")] {
            let whole = vec(w, src);
            check!(vextract_block(w, dst, src, 1) => "vextracti{size} {d}, {whole}, 1");
            check!(vinsert_block(w, src, XMM9, dst, 1) => "vinserti{size} {whole}, {}, {d}, 1", vec(w, XMM9));
        }
        check!(vextracti64x4(dst, src, 1) => "vextracti64x4 {}, {}, 1", vec(V256, dst), vec(V512, src));
    }
}

#[test]
fn moves_and_shuffles() {
    for (w, dst) in pairs([V128, V256], Xmm::ALL) {
        let (d, y) = (vec(w, dst), vec(V256, dst));
        for (rm, m) in xmm_mems(w, w.bytes()) {
            check!(vmovdqu(w, dst, rm) => "vmovdqu {d}, {m}");
            check!(vmovdqu(w, rm, dst) => "vmovdqu {m}, {d}");
            check!(vmovaps(w, dst, rm) => "vmovaps {d}, {m}");
            check!(vmovaps(w, rm, dst) => "vmovaps {m}, {d}");
            check!(vgf2p8affineqb(w, dst, dst, rm) => "vgf2p8affineqb {d}, {d}, {m}, 0");
            check!(vpshufd(w, dst, rm, 27) => "vpshufd {d}, {m}, 27");
            if w == V256 {
                check!(vpermq(dst, rm, 27) => "vpermq {y}, {m}, 27");
            }
        }
    }
}

#[test]
fn ciphers_and_digests() {
    for (dst, src) in pairs(Xmm::ALL, Xmm::ALL) {
        let (d, s) = (xmm(dst), xmm(src));
        check!(vpclmulqdq(dst, XMM9, src, 2) => "vpclmulqdq {d}, xmm9, {s}, 2");
        check!(vpalignr(dst, XMM9, src, 4) => "vpalignr {d}, xmm9, {s}, 4");
        check!(sha256rnds2(dst, src) => "sha256rnds2 {d}, {s}");
        check!(sha256msg1(dst, src) => "sha256msg1 {d}, {s}");
        check!(sha256msg2(dst, src) => "sha256msg2 {d}, {s}");
    }
}
