//! Comparing and searching UTF-16 text with AVX2.

use std::arch::x86_64::*;

use bytemuck::must_cast;

/// The characters of two vectors.
pub const RUN: usize = 32;

/// How many runs come before the first in which the texts differ.
#[target_feature(enable = "avx2")]
pub fn count_equal_runs(latin1: &[[u8; RUN]], utf16: &[[u16; RUN]]) -> usize {
    let runs = latin1.len().min(utf16.len());
    for run in 0..runs {
        let (bytes, chars): ([__m128i; 2], [__m256i; 2]) = (must_cast(latin1[run]), must_cast(utf16[run]));
        let difference = |half: usize| _mm256_xor_si256(_mm256_cvtepu8_epi16(bytes[half]), chars[half]);
        let any = _mm256_or_si256(difference(0), difference(1));
        if _mm256_testz_si256(any, any) == 0 {
            return run;
        }
    }
    runs
}

/// The first place that has both `ends` of a pattern, and passes `is_at`. `lasts` is where a pattern at each place
/// ends.
#[target_feature(enable = "avx2")]
pub fn find(
    firsts: &[[u16; RUN]],
    lasts: &[[u16; RUN]],
    ends: [u16; 2],
    is_at: impl Fn(usize) -> bool,
) -> Option<usize> {
    const IN_ORDER: i32 = 0b11_01_10_00;
    let (first, last) = (_mm256_set1_epi16(ends[0] as i16), _mm256_set1_epi16(ends[1] as i16));
    for run in 0..firsts.len().min(lasts.len()) {
        let (firsts, lasts): ([__m256i; 2], [__m256i; 2]) = (must_cast(firsts[run]), must_cast(lasts[run]));
        let matches = |half: usize| {
            _mm256_and_si256(_mm256_cmpeq_epi16(firsts[half], first), _mm256_cmpeq_epi16(lasts[half], last))
        };
        let bytes = _mm256_permute4x64_epi64::<IN_ORDER>(_mm256_packs_epi16(matches(0), matches(1)));
        let mut candidates = _mm256_movemask_epi8(bytes) as u32;
        while candidates != 0 {
            let place = run * RUN + candidates.trailing_zeros() as usize;
            if is_at(place) {
                return Some(place);
            }
            candidates &= candidates - 1;
        }
    }
    None
}
