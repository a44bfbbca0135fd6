//! GHASH, which is POLYVAL on reversed bytes, with the key multiplied by x (RFC 8452, appendix A).
//!
//! The blocks of a group are multiplied by falling powers of the key, and share one reduction.

use std::arch::x86_64::*;
use std::slice;

use bytemuck::must_cast;

use super::blocks::{self, REVERSAL};
use super::level::Level;
use super::sign_mask;

type Block = [u8; 16];

/// The vectors of a group.
const GROUP: usize = 4;
/// The terms of the field's polynomial from x^64 to x^127.
const POLYNOMIAL: u64 = 0xc2 << 56;
const SWAP_HALVES: i32 = 0b0100_1110;

macro_rules! define_hash {
    ($width:ident, $features:literal) => {
        mod $width {
            use super::blocks::$width::*;
            use super::*;

            /// The sum of the products, block by block.
            #[inline]
            #[target_feature(enable = $features)]
            fn dot<const N: usize>(left: [Vector; N], right: [Vector; N]) -> Vector {
                let [mut low, mut middle, mut high] = [broadcast(_mm_setzero_si128()); 3];
                for index in 0..N {
                    let (a, b) = (left[index], right[index]);
                    low = xor(low, multiply_carryless::<0x00>(a, b));
                    middle = xor(middle, xor(multiply_carryless::<0x01>(a, b), multiply_carryless::<0x10>(a, b)));
                    high = xor(high, multiply_carryless::<0x11>(a, b));
                }
                // Each step of the reduction drops the lowest 64 bits, which brings the next part into line.
                let polynomial = broadcast(must_cast([POLYNOMIAL; 2]));
                for part in [middle, high] {
                    let folded = multiply_carryless::<0x00>(low, polynomial);
                    low = xor(xor(shuffle_ints::<SWAP_HALVES>(low), part), folded);
                }
                low
            }

            /// The falling powers for a group, given those of its last vector.
            #[inline]
            #[target_feature(enable = $features)]
            pub fn powers(last: Vector) -> [Vector; GROUP] {
                let highest = |vector| broadcast(must_cast::<Vector, [__m128i; BLOCKS]>(vector)[0]);
                let third = dot([last], [highest(last)]);
                [dot([third], [highest(third)]), dot([last], [highest(third)]), third, last]
            }

            /// Takes in all whole groups of `N` vectors, and gives the blocks that are left.
            #[inline]
            #[target_feature(enable = $features)]
            pub fn absorb<'a, const N: usize>(
                sum: &mut __m128i,
                data: &'a [Block],
                powers: [Vector; N],
            ) -> &'a [Block] {
                let groups = data.as_chunks::<BLOCKS>().0.as_chunks::<N>().0;
                for group in groups {
                    let mut terms = powers;
                    for index in 0..N {
                        terms[index] = shuffle_bytes(must_cast(group[index]), broadcast(REVERSAL));
                    }
                    terms[0] = xor(terms[0], widen(*sum));
                    let parts: [__m128i; BLOCKS] = must_cast(dot(terms, powers));
                    *sum = parts[1..].iter().fold(parts[0], |sum, &part| _mm_xor_si128(sum, part));
                }
                &data[groups.len() * N * BLOCKS..]
            }
        }
    };
}

define_hash!(narrow, "pclmulqdq,avx2");
define_hash!(wide, "vpclmulqdq,avx512f,avx512bw");

#[target_feature(enable = "vpclmulqdq,avx512f,avx512bw")]
fn absorb_wide<'a>(sum: &mut __m128i, data: &'a [Block], powers: [__m128i; GROUP]) -> &'a [Block] {
    wide::absorb(sum, data, wide::powers(must_cast(powers)))
}

/// The state and the key have their upper halves first.
///
/// # Safety
/// The processor has carry-less multiplication and AVX2, and `data` leads to so many blocks.
#[target_feature(enable = "pclmulqdq,avx2")]
pub unsafe extern "C" fn ghash(data: *const Block, state: &mut [u64; 2], key: &[u64; 2], blocks: u32) {
    // SAFETY: the caller's contract.
    let mut data = unsafe { slice::from_raw_parts(data, blocks as usize) };
    let (upper, lower) = (key[0], key[1]);
    let overflow = sign_mask(upper as i64);
    let key = must_cast([lower << 1 | overflow & 1, (upper << 1 | lower >> 63) ^ overflow & POLYNOMIAL]);
    let mut sum = must_cast([state[1], state[0]]);
    if data.len() >= GROUP {
        let powers = narrow::powers(key);
        if data.len() >= GROUP * blocks::wide::BLOCKS && Level::current() == Level::Bits512 {
            // SAFETY: the processor has this level.
            data = unsafe { absorb_wide(&mut sum, data, powers) };
        }
        data = narrow::absorb(&mut sum, data, powers);
    }
    narrow::absorb(&mut sum, data, [key]);
    [state[1], state[0]] = must_cast::<__m128i, [u64; 2]>(sum);
}
