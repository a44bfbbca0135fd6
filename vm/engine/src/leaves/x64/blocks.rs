//! Vectors of one block of 128 bits, and of four. Both modules have the same names, so that a macro can define an
//! algorithm for either.

use std::arch::x86_64::*;

use bytemuck::must_cast;

/// The order for `shuffle_bytes` that reverses a block.
pub const REVERSAL: __m128i = must_cast([15u8, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0]);

pub mod narrow {
    pub use std::arch::x86_64::{
        __m128i as Vector, _mm_add_epi64 as add_longs, _mm_aesdec_si128 as decrypt_round,
        _mm_aesdeclast_si128 as last_decrypt_round, _mm_aesenc_si128 as encrypt_round,
        _mm_aesenclast_si128 as last_encrypt_round, _mm_clmulepi64_si128 as multiply_carryless,
        _mm_shuffle_epi8 as shuffle_bytes, _mm_shuffle_epi32 as shuffle_ints, _mm_xor_si128 as xor,
    };
    pub use std::convert::{identity as broadcast, identity as widen};

    pub const BLOCKS: usize = 1;

    /// The block before each of `_current`, which follows `previous`.
    #[inline]
    pub fn preceding(previous: Vector, _current: Vector) -> Vector {
        previous
    }
}

pub mod wide {
    pub use std::arch::x86_64::{
        __m512i as Vector, _mm512_add_epi64 as add_longs, _mm512_aesdec_epi128 as decrypt_round,
        _mm512_aesdeclast_epi128 as last_decrypt_round, _mm512_aesenc_epi128 as encrypt_round,
        _mm512_aesenclast_epi128 as last_encrypt_round, _mm512_broadcast_i32x4 as broadcast,
        _mm512_clmulepi64_epi128 as multiply_carryless, _mm512_shuffle_epi8 as shuffle_bytes,
        _mm512_shuffle_epi32 as shuffle_ints, _mm512_xor_si512 as xor, _mm512_zextsi128_si512 as widen,
    };

    pub const BLOCKS: usize = 4;

    #[inline]
    #[target_feature(enable = "avx512f")]
    pub fn preceding(previous: Vector, current: Vector) -> Vector {
        super::_mm512_alignr_epi64::<6>(current, previous)
    }
}
