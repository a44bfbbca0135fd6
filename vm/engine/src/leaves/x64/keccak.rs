//! The same lane of two states of Keccak, in one vector. It is written for SSE2, and the optimiser uses the rotations
//! and the ternary logic of AVX-512 where it may.

use std::arch::x86_64::*;

use bytemuck::must_cast;

use crate::leaves::keccak::Lane;

#[derive(Clone, Copy)]
pub struct Pair(__m128i);

impl Pair {
    #[inline(always)]
    pub fn new(lanes: [u64; 2]) -> Self {
        Self(must_cast(lanes))
    }

    #[inline(always)]
    pub fn lanes(self) -> [u64; 2] {
        must_cast(self.0)
    }
}

impl Lane for Pair {
    #[inline(always)]
    fn repeat(bits: u64) -> Self {
        Self::new([bits; 2])
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        // SAFETY: every x86-64 processor has SSE2.
        Self(unsafe { _mm_xor_si128(self.0, other.0) })
    }

    #[inline(always)]
    fn and_not(self, other: Self) -> Self {
        // SAFETY: as above.
        Self(unsafe { _mm_andnot_si128(self.0, other.0) })
    }

    #[inline(always)]
    fn rotate(self, bits: u32) -> Self {
        let (left, right) = (must_cast(u128::from(bits)), must_cast(u128::from(64 - bits)));
        // SAFETY: as above.
        Self(unsafe { _mm_or_si128(_mm_sll_epi64(self.0, left), _mm_srl_epi64(self.0, right)) })
    }
}
