//! Montgomery multiplication with the 52-bit multiplications of AVX-512 (Gueron and Krasnov, 2016).
//!
//! Numbers come and go in limbs of 64 bits, and are worked on in digits of 52, both with the least significant first. A
//! lane has room for the carries of all rows, so those wait until the end.

use std::arch::x86_64::*;
use std::ops::RangeInclusive;

use bytemuck::must_cast;

use super::zmm::{load, repeat};

/// The lengths in limbs at which this is faster than rows of limbs, and has enough registers.
pub const LENGTHS: RangeInclusive<usize> = 8..=MOST_LIMBS;
pub const MOST_LIMBS: usize = 64;

const BITS: usize = 52;
const DIGIT: u64 = (1 << BITS) - 1;
const LANES: usize = 8;

/// The digit that starts so many bits into the limb below the lowest. Beyond the limbs are zeros.
#[inline(always)]
fn digit_at(limbs: &[u64], bit: usize) -> u64 {
    let limb = |index: usize| u128::from(limbs.get(index.wrapping_sub(1)).copied().unwrap_or(0));
    ((limb(bit / 64 + 1) << 64 | limb(bit / 64)) >> (bit % 64)) as u64 & DIGIT
}

/// The digits of a number that rows are multiples of.
struct Term<const VECTORS: usize> {
    /// The lowest two. The next row waits for what they give, which takes less time in general registers.
    lowest: [u64; 2],
    /// The others, in their own lanes.
    digits: [__m512i; VECTORS],
    /// The same, a lane higher, which is where the upper halves of their products belong.
    raised: [__m512i; VECTORS],
}

impl<const VECTORS: usize> Term<VECTORS> {
    #[inline]
    #[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
    fn new(limbs: &[u64]) -> Self {
        // Eight digits are 52 bytes, and every other one starts in the middle of a byte.
        const STARTS: [u64; LANES] = [0, 6, 13, 19, 26, 32, 39, 45];
        let order = _mm512_add_epi8(
            _mm512_shuffle_epi8(must_cast(STARTS), must_cast([[[0u8; 8], [8; 8]]; 4])),
            must_cast([[0u8, 1, 2, 3, 4, 5, 6, 7]; LANES]),
        );
        let bytes: &[u8] = bytemuck::must_cast_slice(limbs);
        let mut below = _mm512_setzero_si512();
        let (mut digits, mut raised) = ([below; VECTORS], [below; VECTORS]);
        for index in 0..VECTORS {
            let spread = _mm512_permutexvar_epi8(order, load(bytes.get(BITS * index..).unwrap_or_default()));
            let aligned = _mm512_srlv_epi64(spread, must_cast([[0u64, 4]; 4]));
            digits[index] = _mm512_maskz_and_epi64(if index == 0 { !0b11 } else { !0 }, aligned, repeat(DIGIT));
            raised[index] = _mm512_alignr_epi64::<7>(digits[index], below);
            below = digits[index];
        }
        Self { lowest: [digit_at(limbs, 64), digit_at(limbs, 64 + BITS)], digits, raised }
    }

    /// Adds a multiple of all but the lowest two digits.
    #[inline]
    #[target_feature(enable = "avx512f,avx512ifma")]
    fn add_to(&self, sum: &mut [__m512i; VECTORS], factor: u64) {
        for (index, sum) in sum.iter_mut().enumerate() {
            let lower = _mm512_madd52lo_epu64(repeat(0), repeat(factor), self.digits[index]);
            let upper = _mm512_madd52hi_epu64(repeat(0), repeat(factor), self.raised[index]);
            *sum = _mm512_add_epi64(*sum, _mm512_add_epi64(lower, upper));
        }
    }

    #[inline(always)]
    fn lowest_times(&self, factor: u64) -> [u128; 2] {
        [u128::from(self.lowest[0]) * u128::from(factor), u128::from(self.lowest[1]) * u128::from(factor)]
    }
}

/// There is a lane more than there are digits.
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,avx512ifma,bmi2")]
fn multiply_in<const VECTORS: usize>(product: &mut [u64], [a, b, modulus]: [&[u64]; 3], inverse: u64) -> bool {
    let rows = (64 * modulus.len()).div_ceil(BITS);
    // The rows divide by more than R, so one factor is taken to be that much larger.
    let excess = BITS * rows - 64 * modulus.len();
    let (b, modulus) = (Term::<VECTORS>::new(b), Term::<VECTORS>::new(modulus));
    // `column` is the lowest of the sum, and takes the place of its first lane.
    let (mut sum, mut column) = ([repeat(0); VECTORS], 0u128);
    for row in 0..rows {
        let digit = digit_at(a, 64 + BITS * row - excess);
        b.add_to(&mut sum, digit);
        let second_lane = _mm_extract_epi64::<1>(_mm512_castsi512_si128(sum[0])) as u64;
        let own = b.lowest_times(digit);
        column += own[0];

        let factor = (column as u64).wrapping_mul(inverse) & DIGIT;
        modulus.add_to(&mut sum, factor);
        let clearing = modulus.lowest_times(factor);
        column = ((column + clearing[0]) >> BITS) + (clearing[1] + own[1] + u128::from(second_lane));
        for index in 0..VECTORS {
            let above = if index + 1 < VECTORS { sum[index + 1] } else { repeat(0) };
            sum[index] = _mm512_alignr_epi64::<1>(above, sum[index]);
        }
    }
    pack(product, column, &bytemuck::must_cast_slice::<_, u64>(&sum)[1..rows])
}

/// Makes limbs of `lowest` and the digits above it. Gives whether a bit is left over.
#[inline(always)]
fn pack(limbs: &mut [u64], lowest: u128, digits: &[u64]) -> bool {
    // `pending` starts at the limb that is written next, and the next digit starts `position` bits into it.
    let (mut pending, mut position, mut next) = (lowest, BITS, 0);
    for limb in limbs {
        while position < 64 && next < digits.len() {
            pending += u128::from(digits[next]) << position;
            (position, next) = (position + BITS, next + 1);
        }
        (*limb, pending, position) = (pending as u64, pending >> 64, position.saturating_sub(64));
    }
    pending != 0
}

/// Makes `a * b / R`, to which the modulus may have been added, and gives whether that overflows `product`. All have
/// the same one of the [`LENGTHS`]. `inverse` is that of the modulus's lowest limb, negated.
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,avx512ifma,bmi2")]
pub fn multiply(product: &mut [u64], a: &[u64], b: &[u64], modulus: &[u64], inverse: u64) -> bool {
    let numbers = [a, b, modulus];
    match (64 * modulus.len()).div_ceil(BITS) / LANES + 1 {
        ..=2 => multiply_in::<2>(product, numbers, inverse),
        3 => multiply_in::<3>(product, numbers, inverse),
        4 => multiply_in::<4>(product, numbers, inverse),
        5..=6 => multiply_in::<6>(product, numbers, inverse),
        7..=8 => multiply_in::<8>(product, numbers, inverse),
        _ => multiply_in::<10>(product, numbers, inverse),
    }
}
