//! `frem` and `drem`.

use super::x64::level::Level;

/// Below this, every integer is a double.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

/// A remainder is exact, so it is the same in either precision.
pub(super) extern "C" fn of_floats(dividend: f32, divisor: f32) -> f32 {
    of_doubles(dividend.into(), divisor.into()) as f32
}

pub(super) extern "C" fn of_doubles(dividend: f64, divisor: f64) -> f64 {
    // SAFETY: the processor has this level.
    if Level::current() >= Level::Avx2 { unsafe { by_quotient(dividend, divisor) } } else { dividend % divisor }
}

/// Rounding can only make the whole part of the quotient too large by one. What it then leaves is a multiple of the
/// divisor's last place and no larger than the divisor, so a fused multiplication gives it exactly.
#[target_feature(enable = "fma")]
fn by_quotient(dividend: f64, divisor: f64) -> f64 {
    let (magnitude, step) = (dividend.abs(), divisor.abs());
    let quotient = (magnitude / step).trunc();
    if quotient < EXACT_INTEGERS && step < f64::INFINITY {
        let rest = (-quotient).mul_add(step, magnitude);
        (if rest < 0.0 { rest + step } else { rest }).copysign(dividend)
    } else {
        dividend % divisor
    }
}
