//! Shifting a magnitude with AVX2.

use std::arch::x86_64::*;

/// The ints of a vector.
pub const RUN: usize = 8;

/// Shifts so many runs left by `bits`, from the one that the pointers lead to. Each is read before it is written.
///
/// # Safety
/// The target has those runs, and the source has one int more after the highest.
#[target_feature(enable = "avx2")]
pub unsafe fn shift_runs(target: *mut u32, source: *const u32, runs: usize, is_backwards: bool, bits: u32) {
    let (left, right) = (_mm256_set1_epi32(bits as i32), _mm256_set1_epi32(32 - bits as i32));
    let stride = if is_backwards { -(RUN as isize) } else { RUN as isize };
    for offset in (0..runs as isize).map(|run| run * stride) {
        // SAFETY: the caller's contract.
        unsafe {
            let own = _mm256_sllv_epi32(_mm256_loadu_si256(source.offset(offset).cast()), left);
            let next = _mm256_srlv_epi32(_mm256_loadu_si256(source.offset(offset + 1).cast()), right);
            _mm256_storeu_si256(target.offset(offset).cast(), _mm256_or_si256(own, next));
        }
    }
}
