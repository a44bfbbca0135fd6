//! Integer division. That by a constant is a multiplication, after Granlund and Montgomery (1994).

use bromo_arch::x64::{Assembler, RAX, RDX, Reg, W32, W64, Width};

use super::lowering::Lowering;
use super::{SCRATCH, mask};
use crate::backend::lir::{Category, Registers};
use crate::ir::{Binary, Value};

/// A divisor that is known, and lies strictly between the extremes of its type, at least two away from zero.
#[derive(Clone, Copy)]
struct Divisor {
    value: i64,
    width: Width,
    /// Whether the dividend can be negative.
    is_signed: bool,
}

impl Lowering<'_> {
    pub(super) fn divide(&mut self, op: Binary, value: Value, left: Value, right: Value) {
        let (width, is_signed) = (self.width(value), self.graph[left].stamp.range().min < 0);
        let is_ordinary = |divisor: &i64| (2..1 << (width.bits() - 1)).contains(&divisor.unsigned_abs());
        let Some(divisor) = self.graph.integer(right).filter(is_ordinary) else {
            // The divisor may be zero before the null check that is still to be made.
            self.check_null_now();
            let right = self.read_late(right);
            self.read_in(left, RAX);
            self.write_in(value, if op == Binary::Div { RAX } else { RDX });
            let clobbers = Registers { general: mask(&[RAX, RDX]), float: 0 };
            return self.finish(Category::Pure, clobbers, move |a, r| a.divide(width, r[right]));
        };

        let divisor = Divisor { value: divisor, width, is_signed };
        let dividend = self.read(left);
        let result = if divisor.needs_wide_product() {
            self.temporary_in(RAX);
            self.write_early_in(value, RDX)
        } else {
            self.write_early(value)
        };
        self.pure(move |a, r| {
            divisor.quotient_by_magnitude(a, r[result], r[dividend]);
            match op {
                Binary::Rem => divisor.remainder(a, r[result], r[dividend]),
                _ if divisor.value < 0 => a.neg(width, r[result]),
                _ => {}
            }
        });
    }
}

impl Divisor {
    fn magnitude(self) -> u64 {
        self.value.unsigned_abs()
    }

    fn needs_wide_product(self) -> bool {
        self.width == W64 && !self.magnitude().is_power_of_two()
    }

    fn quotient_by_magnitude(self, a: &mut Assembler, quotient: Reg, dividend: Reg) {
        let (width, bits) = (self.width, self.width.bits());
        let log = self.magnitude().next_power_of_two().trailing_zeros();
        if self.magnitude().is_power_of_two() {
            // A negative dividend is raised by all but one of the divisor, to round towards zero.
            a.mov(width, quotient, dividend);
            a.sar(width, quotient, bits - 1);
            a.shr(width, quotient, bits - log);
            a.add(width, quotient, dividend);
            return a.sar(width, quotient, log);
        }

        let multiplier = ((1u128 << (bits - 1 + log)) / u128::from(self.magnitude()) + 1) as u64;
        if width == W32 {
            a.movsxd(quotient, dividend);
            a.mov(W64, SCRATCH, multiplier);
            a.imul(W64, quotient, SCRATCH);
            a.sar(W64, quotient, bits - 1 + log);
        } else {
            // The multiplier has its top bit set and so counts as negative, for which adding the dividend makes up.
            a.mov(W64, RAX, multiplier);
            a.imul_wide(W64, dividend);
            a.add(W64, quotient, dividend);
            a.sar(W64, quotient, log - 1);
        }
        if self.is_signed {
            a.mov(width, SCRATCH, dividend);
            a.sar(width, SCRATCH, bits - 1);
            a.sub(width, quotient, SCRATCH);
        }
    }

    /// Turns that quotient into the remainder.
    fn remainder(self, a: &mut Assembler, result: Reg, dividend: Reg) {
        let factor = -(self.magnitude() as i64);
        match i32::try_from(factor) {
            Ok(factor) => a.imul_imm(self.width, result, result, factor),
            Err(_) => {
                a.mov(W64, SCRATCH, factor);
                a.imul(W64, result, SCRATCH);
            }
        }
        a.add(self.width, result, dividend);
    }
}
