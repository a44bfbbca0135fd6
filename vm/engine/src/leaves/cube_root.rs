//! `Math.cbrt`. The C library's is not within the one ulp that Java asks for.

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const BIAS: u64 = f64::MAX_EXP as u64 - 1;

/// Within 2^-16 of the cube root between 1 and 2, with the constant term first.
const ESTIMATE: [f64; 5] = [0.509_248_134, 0.711_742_387, -0.293_954_118, 0.083_079_035, -0.010_102_212];
const ROOTS_OF_POWERS: [f64; 3] = [1.0, 1.259_921_049_894_873_2, 1.587_401_051_968_199_4];

/// A number with so many significant bits has an exact cube.
const SHORT_BITS: u32 = f64::MANTISSA_DIGITS / 3;

pub(super) extern "C" fn cube_root(number: f64) -> f64 {
    if !number.is_normal() {
        return libm::cbrt(number);
    }
    // The number is ±mantissa × 2^rest × 8^thirds. The bias is a multiple of three.
    let (exponent, fraction) = (number.abs().to_bits() >> FRACTION_BITS, number.to_bits() & ((1 << FRACTION_BITS) - 1));
    let (thirds, rest) = (exponent / 3, exponent % 3);
    let [mantissa, reduced] = [BIAS, BIAS + rest].map(|exponent| f64::from_bits(exponent << FRACTION_BITS | fraction));

    let estimate = ESTIMATE.iter().rfold(0.0, |sum, term| sum * mantissa + term) * ROOTS_OF_POWERS[rest as usize];
    let short = f64::from_bits(estimate.to_bits() & u64::MAX << (f64::MANTISSA_DIGITS - SHORT_BITS));
    let cube = short * short * short;
    // The root is short × ∛(1 + excess), of whose series the next term is below 2^-58.
    let excess = (reduced - cube) / cube;
    let root = short + short * excess * (1.0 / 3.0 + excess * (-1.0 / 9.0 + excess * (5.0 / 81.0)));
    (root * f64::from_bits((thirds + BIAS - BIAS / 3) << FRACTION_BITS)).copysign(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_at_most_a_neighbour_of_the_nearest_double_and_seldom_that() {
        let numbers = (0..200_000u64).map(|index| f64::from_bits(index.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        let distance = |number| cube_root(number).to_bits().abs_diff(libm::cbrt(number).to_bits());
        let distances = Vec::from_iter(numbers.filter(|number| !number.is_nan()).map(distance));
        assert!(distances.iter().all(|&distance| distance <= 1));
        assert!(distances.iter().sum::<u64>() < 200);
    }

    #[test]
    fn a_cube_gives_its_root() {
        for root in (-100_000..100_000).map(f64::from) {
            assert_eq!(cube_root(root * root * root), root);
        }
    }
}
