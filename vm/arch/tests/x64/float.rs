use crate::decode::*;
use bromo_arch::x64::*;

pub const PRECISIONS: [(Precision, char); 2] = [(F32, 's'), (F64, 'd')];

pub const FLOAT_OPS: [FloatOp; 7] =
    [FloatOp::Add, FloatOp::Sub, FloatOp::Mul, FloatOp::Div, FloatOp::Min, FloatOp::Max, FloatOp::Sqrt];

#[test]
fn scalar_operations() {
    for ((p, s), (dst, left)) in pairs(PRECISIONS, pairs(Xmm::ALL, [XMM1, XMM14])) {
        let (d, l) = (xmm(dst), xmm(left));
        for (rm, m) in xmm_mems(V128, p.width().bytes()) {
            for op in FLOAT_OPS {
                check!(float(op, p, dst, rm) => "{}s{s} {d}, {m}", lower(op));
                check!(vfloat(op, p, dst, left, rm) => "v{}s{s} {d}, {l}, {m}", lower(op));
            }
            check!(movs(p, dst, rm) => "movs{s} {d}, {m}");
            check!(movs(p, rm, dst) => "movs{s} {m}, {d}");
            check!(ucomis(p, dst, rm) => "ucomis{s} {d}, {m}");
            check!(vucomis(p, dst, rm) => "vucomis{s} {d}, {m}");
            check!(rounds(p, dst, rm, Rounding::Down) => "rounds{s} {d}, {m}, 9");
            check!(vrounds(p, dst, left, rm, Rounding::Up) => "vrounds{s} {d}, {l}, {m}, 10");
            check!(vfmadd231s(p, dst, left, rm) => "vfmadd231s{s} {d}, {l}, {m}");
            if let XmmMem::Mem(_) = rm {
                check!(vmovs(p, dst, rm) => "vmovs{s} {d}, {m}");
                check!(vmovs(p, rm, dst) => "vmovs{s} {m}, {d}");
            } else {
                check!(vmovs(p, dst, rm) => "vmovs{s} {d}, {d}, {m}");
            }
            if p == F32 {
                check!(cvtss2sd(dst, rm) => "cvtss2sd {d}, {m}");
                check!(vcvtss2sd(dst, left, rm) => "vcvtss2sd {d}, {l}, {m}");
            } else {
                check!(cvtsd2ss(dst, rm) => "cvtsd2ss {d}, {m}");
                check!(vcvtsd2ss(dst, left, rm) => "vcvtsd2ss {d}, {l}, {m}");
            }
        }
    }
}

#[test]
fn whole_registers() {
    for (dst, (rm, m)) in pairs(Xmm::ALL, xmm_mems(V128, 16)) {
        let d = xmm(dst);
        check!(movaps(dst, rm) => "movaps {d}, {m}");
        check!(movaps(rm, dst) => "movaps {m}, {d}");
        check!(movups(dst, rm) => "movups {d}, {m}");
        check!(movups(rm, dst) => "movups {m}, {d}");
        check!(andps(dst, rm) => "andps {d}, {m}");
        check!(andnps(dst, rm) => "andnps {d}, {m}");
        check!(orps(dst, rm) => "orps {d}, {m}");
        check!(xorps(dst, rm) => "xorps {d}, {m}");
    }
}

#[test]
fn to_and_from_integers() {
    for ((p, s), (w, suffix)) in pairs(PRECISIONS, [(W32, 'd'), (W64, 'q')]) {
        for (vector, (rm, m)) in pairs(Xmm::ALL, reg_mems(w)) {
            let v = xmm(vector);
            check!(mov_to_xmm(w, vector, rm) => "mov{suffix} {v}, {m}");
            check!(mov_from_xmm(w, rm, vector) => "mov{suffix} {m}, {v}");
            check!(vmov_to_xmm(w, vector, rm) => "vmov{suffix} {v}, {m}");
            check!(vmov_from_xmm(w, rm, vector) => "vmov{suffix} {m}, {v}");
            check!(cvtsi2s(p, w, vector, rm) => "cvtsi2s{s} {v}, {m}");
            check!(vcvtsi2s(p, w, vector, XMM9, rm) => "vcvtsi2s{s} {v}, xmm9, {m}");
        }
        for ((dst, d), (rm, m)) in pairs(regs(w), xmm_mems(V128, p.width().bytes())) {
            check!(cvtts2si(w, p, dst, rm) => "cvtts{s}2si {d}, {m}");
            check!(vcvtts2si(w, p, dst, rm) => "vcvtts{s}2si {d}, {m}");
        }
    }
}
