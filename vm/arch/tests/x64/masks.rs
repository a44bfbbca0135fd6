use crate::decode::*;
use crate::float::PRECISIONS;
use bromo_arch::x64::*;

#[test]
fn masks_in_vectors() {
    for (w, (dst, src)) in pairs([V128, V256], pairs(Xmm::ALL, Xmm::ALL)) {
        let (d, s, other) = (vec(w, dst), vec(w, src), vec(w, XMM9));
        let general = Reg::from_number(dst.number());
        for (p, suffix) in PRECISIONS {
            check!(vcmpp(p, w, dst, [src, XMM9], Predicate::LessOrEqual) => "vcmpp{suffix} {d}, {s}, {other}, 2");
            check!(vmovmskp(p, w, general, src) => "vmovmskp{suffix} {}, {s}", reg(W32, general));
        }
        check!(vpmovmskb(w, general, src) => "vpmovmskb {}, {s}", reg(W32, general));
        check!(vpblendvb(w, dst, [XMM9, dst], src) => "vpblendvb {d}, {d}, {other}, {s}");
        for ((lane, letter), (mem, m)) in pairs([(W32, 'd'), (W64, 'q')], some_addresses(w.bytes())) {
            check!(vpmaskmov_load(lane, w, dst, src, mem) => "vpmaskmov{letter} {d}, {s}, {m}");
            check!(vpmaskmov_store(lane, w, mem, src, dst) => "vpmaskmov{letter} {m}, {s}, {d}");
        }
    }
}

#[test]
fn the_mask_register() {
    for (general, g) in regs(W64) {
        check!(mask_from_bits(general) => "kmovq k1, {g}");
        check!(mask_to_bits(general) => "kmovq {g}, k1");
    }
    for (w, (dst, src)) in pairs(VECTOR_WIDTHS, pairs(Xmm::ALL, Xmm::ALL)) {
        let (d, s, other) = (vec(w, dst), vec(w, src), vec(w, XMM9));
        for (p, suffix) in PRECISIONS {
            check!(mask_from_floats(p, w, [dst, src], Predicate::NotLess) => "vcmpp{suffix} k1, {d}, {s}, 5");
        }
        for (lane, letter) in WIDTHS.into_iter().zip(['b', 'w', 'd', 'q']) {
            check!(mask_from_vector(lane, w, src) => "vpmov{letter}2m k1, {s}");
            check!(mask_to_vector(lane, w, dst) => "vpmovm2{letter} {d}, k1");
            check!(mask_from_signed(lane, w, [dst, src], Predicate::Less) => "vpcmp{letter} k1, {d}, {s}, 1");
            check!(mask_from_unsigned(lane, w, [dst, src], Predicate::Less) => "vpcmpu{letter} k1, {d}, {s}, 1");
            check!(masked_blend(lane, w, dst, [src, XMM9]) => "vpblendm{letter} {d}, {other}, {s} {{k1}}");
            check!(masked_compress(lane, w, dst, src) => "vpcompress{letter} {d}, {s} {{k1}}{{z}}");
            check!(masked_expand(lane, w, dst, src) => "vpexpand{letter} {d}, {s} {{k1}}{{z}}");
            for (mem, m) in some_addresses(w.bytes()) {
                check!(masked_load(lane, w, dst, mem) => "vmovdqu{} {d}, {m} {{k1}}{{z}}", lane.bits());
                check!(masked_store(lane, w, mem, dst) => "vmovdqu{} {m}, {d} {{k1}}", lane.bits());
            }
        }
    }
}

#[test]
fn gathers() {
    for (w, indices) in pairs(VECTOR_WIDTHS, Xmm::ALL) {
        let [dst, mask] = [1, 2].map(|step| Xmm::from_number((indices.number() + step) % 16));
        let (d, other) = (vec(w, dst), vec(w, mask));
        for (lane, letter) in [(W32, 'd'), (W64, 'q')] {
            let index = vec(VectorWidth::holding(w.bytes() * 4 / lane.bytes()), indices);
            let m = format!("{0}[r9+{index}*{0}+0]", lane.bytes());
            check!(masked_gather(lane, w, dst, R9, indices) => "vpgatherd{letter} {d}, {m} {{k1}}");
            if w != V512 {
                check!(vpgather(lane, w, [dst, mask], R9, indices) => "vpgatherd{letter} {d}, {m}, {other}");
            }
        }
    }
}
