//! The key stream of ChaCha20 (RFC 8439). A vector holds the same row of as many blocks as fit.

use std::arch::x86_64::*;

use bytemuck::must_cast;

use super::level::Level;

type Row = [u32; 4];
type KeyStream = [[Row; 4]; 16];

/// The first row. The class library does not keep it in its state.
const CONSTANTS: Row = must_cast(*b"expand 32-byte k");
/// So many sets of four vectors go through the rounds side by side.
const SETS: usize = 4;
const DOUBLE_ROUNDS: usize = 10;
/// The orders that rotate a row to the left.
const BY_ONE: i32 = 0b00_11_10_01;
const BY_TWO: i32 = 0b01_00_11_10;
const BY_THREE: i32 = 0b10_01_00_11;

macro_rules! define_key_stream {
    ($name:ident, $features:literal, $vector:ty, $add:ident, $xor:ident, $left:ident, $right:ident, $shuffle:ident) => {
        #[target_feature(enable = $features)]
        fn $name(state: &[Row; 4], stream: &mut KeyStream) -> usize {
            const BLOCKS: usize = size_of::<$vector>() / size_of::<Row>();
            let rotate =
                |row, bits| $xor($left(row, _mm_cvtsi32_si128(bits)), $right(row, _mm_cvtsi32_si128(32 - bits)));
            let half_round = |sets: &mut [[$vector; 4]; SETS], first_bits, second_bits| {
                for [a, b, c, d] in sets {
                    *a = $add(*a, *b);
                    *d = rotate($xor(*d, *a), first_bits);
                    *c = $add(*c, *d);
                    *b = rotate($xor(*b, *c), second_bits);
                }
            };

            let repeat = |row: Row| must_cast::<_, $vector>([row; BLOCKS]);
            let mut initial = [[repeat(CONSTANTS), repeat(state[1]), repeat(state[2]), repeat(state[3])]; SETS];
            for (set, [.., last]) in initial.iter_mut().enumerate() {
                let counts: [Row; BLOCKS] = std::array::from_fn(|block| [(set * BLOCKS + block) as u32, 0, 0, 0]);
                *last = $add(*last, must_cast(counts));
            }

            let mut sets = initial;
            for _ in 0..DOUBLE_ROUNDS {
                half_round(&mut sets, 16, 12);
                half_round(&mut sets, 8, 7);
                // The diagonals become columns. The second row stays, because the next round waits for it.
                for [a, _, c, d] in &mut sets {
                    (*a, *c, *d) = ($shuffle::<BY_THREE>(*a), $shuffle::<BY_ONE>(*c), $shuffle::<BY_TWO>(*d));
                }
                half_round(&mut sets, 16, 12);
                half_round(&mut sets, 8, 7);
                for [a, _, c, d] in &mut sets {
                    (*a, *c, *d) = ($shuffle::<BY_ONE>(*a), $shuffle::<BY_THREE>(*c), $shuffle::<BY_TWO>(*d));
                }
            }

            for set in 0..SETS {
                for row in 0..4 {
                    let sums: [Row; BLOCKS] = must_cast($add(sets[set][row], initial[set][row]));
                    for (block, &sum) in sums.iter().enumerate() {
                        stream[set * BLOCKS + block][row] = sum;
                    }
                }
            }
            SETS * BLOCKS
        }
    };
}

define_key_stream! {
    with_sse2, "sse2", __m128i, _mm_add_epi32, _mm_xor_si128, _mm_sll_epi32, _mm_srl_epi32, _mm_shuffle_epi32
}
define_key_stream! {
    with_avx2, "avx2", __m256i, _mm256_add_epi32, _mm256_xor_si256, _mm256_sll_epi32, _mm256_srl_epi32,
    _mm256_shuffle_epi32
}
define_key_stream! {
    with_avx512, "avx512f", __m512i, _mm512_add_epi32, _mm512_xor_si512, _mm512_sll_epi32, _mm512_srl_epi32,
    _mm512_shuffle_epi32
}

/// Gives the count of bytes that it has made.
pub extern "C" fn key_stream(state: &[Row; 4], stream: &mut KeyStream) -> u32 {
    let make = match Level::current() {
        Level::Bits128 => with_sse2 as unsafe fn(&_, &mut _) -> _,
        Level::Bits256 => with_avx2,
        Level::Bits512 => with_avx512,
    };
    // SAFETY: the processor has that level.
    let blocks = unsafe { make(state, stream) };
    (blocks * size_of::<[Row; 4]>()) as u32
}
