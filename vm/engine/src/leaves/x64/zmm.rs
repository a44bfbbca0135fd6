//! Making and storing the vectors of AVX-512.

use std::arch::x86_64::*;

#[inline(always)]
pub const fn repeat(lane: u64) -> __m512i {
    bytemuck::must_cast([lane; 8])
}

#[inline]
fn first_bytes(count: usize) -> __mmask64 {
    if count < 64 { (1 << count) - 1 } else { u64::MAX }
}

/// As many bytes as fit, and zeros after them.
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
pub fn load(bytes: &[u8]) -> __m512i {
    // SAFETY: the mask keeps the access within the slice.
    unsafe { _mm512_maskz_loadu_epi8(first_bytes(bytes.len()), bytes.as_ptr().cast()) }
}

/// As many bytes as fit.
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
pub fn store(bytes: &mut [u8], vector: __m512i) {
    // SAFETY: as above.
    unsafe { _mm512_mask_storeu_epi8(bytes.as_mut_ptr().cast(), first_bytes(bytes.len()), vector) }
}
