//! Loads and stores of vectors. They touch no byte beyond the vector, or outside its mask.

use bromo_arch::x64::{V128, V512, W8, W16, W32, W64};

use super::{lane_width, width};
use crate::backend::x64::lowering::Lowering;
use crate::backend::x64::{FLOAT_SCRATCH, SCRATCH};
use crate::ir::{Lanes, Value};

impl Lowering<'_> {
    pub(in crate::backend::x64) fn load_vector(&mut self, lanes: Lanes, value: Value, args: &[Value]) {
        let address = self.raw_address(args[0], args[1], Self::read);
        match args.get(2) {
            None => {
                let result = self.write_float(value);
                self.effect(move |a, r| match (address.emit(a, r), lanes.bytes()) {
                    (source, 1) => a.vpinsr(W8, r[result], FLOAT_SCRATCH, source, 0),
                    (source, 2) => a.vpinsr(W16, r[result], FLOAT_SCRATCH, source, 0),
                    (source, 4) => a.vmov_to_xmm(W32, r[result], source),
                    (source, 8) => a.vmov_to_xmm(W64, r[result], source),
                    (source, _) => a.vmovdqu(width(lanes), r[result], source),
                });
            }
            Some(&mask) if self.cpu.avx512 => {
                let (mask, result) = (self.read_mask(lanes, mask), self.write_float(value));
                self.effect(move |a, r| {
                    let source = address.emit(a, r);
                    mask.emit(a, r);
                    a.masked_load(lane_width(lanes), width(lanes), r[result], source);
                });
            }
            Some(&mask) => {
                let (mask, result) = (self.read_float(mask), self.write_float(value));
                self.effect(move |a, r| {
                    let source = address.emit(a, r);
                    a.vpmaskmov_load(lane_width(lanes), width(lanes), r[result], r[mask], source);
                });
            }
        }
    }

    pub(in crate::backend::x64) fn gather(&mut self, lanes: Lanes, value: Value, args: &[Value]) {
        let (address, indices) = (self.raw_address(args[0], args[1], Self::read), self.read_float(args[2]));
        let (base, found, result) = (self.temporary(), self.float_temporary(), self.write_float(value));
        let (lane, width) = (lane_width(lanes), width(lanes));
        self.effect(move |a, r| {
            let first = address.emit(a, r);
            a.lea(W64, r[base], first);
            // The instruction would wait for whatever wrote the register last.
            a.vpxor(V128, r[found], r[found], r[found]);
            if width == V512 {
                a.mov(W64, SCRATCH, -1);
                a.mask_from_bits(SCRATCH);
                a.masked_gather(lane, width, r[found], r[base], r[indices]);
            } else {
                a.vpcmpeqd(width, FLOAT_SCRATCH, FLOAT_SCRATCH, FLOAT_SCRATCH);
                a.vpgather(lane, width, [r[found], FLOAT_SCRATCH], r[base], r[indices]);
            }
            a.vmovdqu(width, r[result], r[found]);
        });
    }

    pub(in crate::backend::x64) fn store_vector(&mut self, lanes: Lanes, args: &[Value]) {
        let (address, vector) = (self.raw_address(args[0], args[1], Self::read), self.read_float(args[2]));
        match args.get(3) {
            None => self.effect(move |a, r| match (address.emit(a, r), lanes.bytes()) {
                (target, 1) => a.vpextr(W8, target, r[vector], 0),
                (target, 2) => a.vpextr(W16, target, r[vector], 0),
                (target, 4) => a.vmov_from_xmm(W32, target, r[vector]),
                (target, 8) => a.vmov_from_xmm(W64, target, r[vector]),
                (target, _) => a.vmovdqu(width(lanes), target, r[vector]),
            }),
            Some(&mask) if self.cpu.avx512 => {
                let mask = self.read_mask(lanes, mask);
                self.effect(move |a, r| {
                    let target = address.emit(a, r);
                    mask.emit(a, r);
                    a.masked_store(lane_width(lanes), width(lanes), target, r[vector]);
                });
            }
            Some(&mask) => {
                let mask = self.read_float(mask);
                self.effect(move |a, r| {
                    let target = address.emit(a, r);
                    a.vpmaskmov_store(lane_width(lanes), width(lanes), target, r[mask], r[vector]);
                });
            }
        }
    }
}
