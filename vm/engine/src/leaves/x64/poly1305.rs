//! Poly1305 with the 52-bit multiplications of AVX-512. Each lane sums every eighth block.

use std::arch::x86_64::*;

use bytemuck::must_cast;

use super::zmm::repeat;
use crate::leaves::poly1305::{self as scalar, BLOCK_END, Block, LIMB, Number, TOP_LIMB, WRAP};

pub const LANES: usize = 8;

/// A [`Number`] in each lane.
type Numbers = [__m512i; 3];

/// The lower 52 bits and the upper ones of three products, each summed.
#[inline]
#[target_feature(enable = "avx512f,avx512ifma")]
fn column(a: Numbers, b: Numbers) -> [__m512i; 2] {
    let [mut lower, mut upper] = [repeat(0); 2];
    for limb in 0..3 {
        lower = _mm512_madd52lo_epu64(lower, a[limb], b[limb]);
        upper = _mm512_madd52hi_epu64(upper, a[limb], b[limb]);
    }
    [lower, upper]
}

/// Moves the excess of each limb into the next, along with `extra`.
#[inline]
#[target_feature(enable = "avx512f")]
fn carry([low, middle, high]: Numbers, extra: Numbers) -> Numbers {
    let from_low = _mm512_add_epi64(_mm512_srli_epi64::<44>(low), extra[0]);
    let from_middle = _mm512_add_epi64(_mm512_srli_epi64::<44>(middle), extra[1]);
    let from_high = _mm512_add_epi64(_mm512_srli_epi64::<42>(high), extra[2]);
    let times_five = _mm512_add_epi64(from_high, _mm512_slli_epi64::<2>(from_high));
    [
        _mm512_add_epi64(_mm512_and_si512(low, repeat(LIMB)), times_five),
        _mm512_add_epi64(_mm512_and_si512(middle, repeat(LIMB)), from_low),
        _mm512_add_epi64(_mm512_and_si512(high, repeat(TOP_LIMB)), from_middle),
    ]
}

#[inline]
#[target_feature(enable = "avx512f,avx512ifma")]
fn multiply(a: Numbers, b: Numbers) -> Numbers {
    let wrapped = |limb| _mm512_madd52lo_epu64(repeat(0), limb, repeat(WRAP));
    let low = column(a, [b[0], wrapped(b[2]), wrapped(b[1])]);
    let middle = column(a, [b[1], b[0], wrapped(b[2])]);
    let high = column(a, [b[2], b[1], b[0]]);
    let uppers = [_mm512_slli_epi64::<8>(low[1]), _mm512_slli_epi64::<8>(middle[1]), _mm512_slli_epi64::<10>(high[1])];
    carry(carry([low[0], middle[0], high[0]], uppers), [repeat(0); 3])
}

#[inline]
#[target_feature(enable = "avx512f")]
fn add_blocks(sums: Numbers, blocks: &[Block; LANES]) -> Numbers {
    let [first, second]: [__m512i; 2] = must_cast(*blocks);
    let lower = _mm512_permutex2var_epi64(first, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), second);
    let upper = _mm512_permutex2var_epi64(first, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15), second);
    let middle = _mm512_or_si512(_mm512_srli_epi64::<44>(lower), _mm512_slli_epi64::<20>(upper));
    [
        _mm512_add_epi64(sums[0], _mm512_and_si512(lower, repeat(LIMB))),
        _mm512_add_epi64(sums[1], _mm512_and_si512(middle, repeat(LIMB))),
        _mm512_add_epi64(sums[2], _mm512_or_si512(_mm512_srli_epi64::<24>(upper), repeat(BLOCK_END))),
    ]
}

#[inline(always)]
fn gather(numbers: [Number; LANES]) -> Numbers {
    let mut limbs = [[0; LANES]; 3];
    for (lane, &number) in numbers.iter().enumerate() {
        [limbs[0][lane], limbs[1][lane], limbs[2][lane]] = number;
    }
    must_cast(limbs)
}

/// The limbs of the new sum have up to 48 bits.
#[target_feature(enable = "avx512f,avx512ifma")]
pub fn absorb(sum: Number, key: Number, groups: &[[Block; LANES]]) -> Number {
    // From the eighth power down to the first.
    let mut powers = [key; LANES];
    for exponent in 2..=LANES {
        powers[LANES - exponent] = scalar::multiply(powers[LANES - exponent / 2], powers[LANES - exponent.div_ceil(2)]);
    }
    let mut first = [[0; 3]; LANES];
    first[0] = sum;
    let (mut sums, stride, falling) = (gather(first), gather([powers[0]; LANES]), gather(powers));
    for (index, group) in groups.iter().enumerate() {
        sums = multiply(add_blocks(sums, group), if index + 1 < groups.len() { stride } else { falling });
    }
    let [low, middle, high] = sums;
    let total = |limbs| _mm512_reduce_add_epi64(limbs) as u64;
    [total(low), total(middle), total(high)]
}
