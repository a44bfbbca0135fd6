use crate::decode::*;
use crate::float::{FLOAT_OPS, PRECISIONS};
use bromo_arch::x64::*;

#[test]
fn binary_operations() {
    for (w, (dst, left)) in pairs([V128, V256], pairs(Xmm::ALL, [XMM0, XMM7, XMM8, XMM15])) {
        let (d, l) = (vec(w, dst), vec(w, left));
        for (rm, m) in xmm_mems(w, w.bytes()) {
            for &op in VectorOp::ALL {
                check!(vector(op, w, dst, left, rm) => "{} {d}, {l}, {m}", lower(op));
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
fn unary_operations_and_shifts() {
    for (w, (dst, src)) in pairs([V128, V256], pairs(Xmm::ALL, Xmm::ALL)) {
        let (d, s) = (vec(w, dst), vec(w, src));
        for &op in VectorUnaryOp::ALL.iter().filter(|&&op| w == V256 || op != VectorUnaryOp::Vbroadcastsd) {
            let name = lower(op);
            let widens = name.contains("broadcast") || name.contains("mov");
            check!(vector_unary(op, w, dst, src) => "{name} {d}, {}", if widens { xmm(src) } else { s.clone() });
        }
        for &op in VectorShiftOp::ALL {
            check!(vector_shift(op, w, dst, src, 3) => "{} {d}, {s}, 3", lower(op));
        }
        check!(vpmovmskb(w, Reg::from_number(dst.number()), src)
            => "vpmovmskb {}, {s}", reg(W32, Reg::from_number(dst.number())));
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
            check!(vpshufd(w, dst, rm, 27) => "vpshufd {d}, {m}, 27");
            if w == V256 {
                check!(vpermq(dst, rm, 27) => "vpermq {y}, {m}, 27");
            } else {
                check!(vextracti128(rm, dst, 1) => "vextracti128 {m}, {y}, 1");
                check!(vinserti128(dst, XMM10, rm, 1) => "vinserti128 {y}, ymm10, {m}, 1");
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
