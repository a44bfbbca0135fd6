//! CRC-32C. Carry-less multiplication folds long data into a few blocks that have the same checksum, and the
//! processor's own instruction takes those. Checksums are as they are between the first inversion and the last.

use std::arch::x86_64::*;

use bytemuck::must_cast;

use super::blocks;
use super::level::Level;

/// With its bits reversed, as are those of all polynomials here.
const POLYNOMIAL: u32 = 0x82f6_3b78;
/// So many vectors are folded side by side.
const GROUP: usize = 4;

const fn power_of_x(exponent: usize) -> u64 {
    let (mut power, mut reached) = (1 << 31, 0);
    while reached < exponent {
        power = power >> 1 ^ if power & 1 == 0 { 0 } else { POLYNOMIAL };
        reached += 1;
    }
    power as u64
}

/// The factors that move the two halves of a block on by so many bytes. A product of reversed polynomials of these
/// sizes is too high by x^33.
const fn factors(bytes: usize) -> __m128i {
    must_cast([power_of_x(8 * bytes + 64 - 33), power_of_x(8 * bytes - 33)])
}

#[inline]
#[target_feature(enable = "sse4.2")]
fn append_directly(checksum: u32, data: &[u8]) -> u32 {
    let (words, bytes) = data.as_chunks();
    let checksum = words.iter().fold(checksum.into(), |sum, &word| _mm_crc32_u64(sum, u64::from_le_bytes(word)));
    bytes.iter().fold(checksum as u32, |sum, &byte| _mm_crc32_u8(sum, byte))
}

macro_rules! define_checksum {
    ($width:ident, $features:literal) => {
        mod $width {
            use super::blocks::$width::*;
            use super::*;

            const SIZE: usize = 16 * BLOCKS;

            #[inline]
            #[target_feature(enable = $features)]
            fn fold(earlier: Vector, factors: __m128i, later: Vector) -> Vector {
                let low = multiply_carryless::<0x00>(earlier, broadcast(factors));
                let high = multiply_carryless::<0x11>(earlier, broadcast(factors));
                xor(xor(low, high), later)
            }

            #[target_feature(enable = $features)]
            pub fn append(checksum: u32, data: &[u8]) -> u32 {
                let (vectors, bytes) = data.as_chunks::<SIZE>();
                let ([first, groups @ ..], singles) = vectors.as_chunks::<GROUP>() else {
                    return append_directly(checksum, data);
                };
                let mut sums: [Vector; GROUP] = must_cast(*first);
                sums[0] = xor(sums[0], widen(_mm_cvtsi32_si128(checksum as i32)));
                for group in groups {
                    for index in 0..GROUP {
                        sums[index] = fold(sums[index], const { factors(GROUP * SIZE) }, must_cast(group[index]));
                    }
                }
                let fold_next = |sum, vector| fold(sum, const { factors(SIZE) }, vector);
                let sum = sums[1..].iter().fold(sums[0], |sum, &vector| fold_next(sum, vector));
                let sum = singles.iter().fold(sum, |sum, &vector| fold_next(sum, must_cast(vector)));
                append_directly(append_directly(0, &must_cast::<Vector, [u8; SIZE]>(sum)), bytes)
            }
        }
    };
}

define_checksum!(narrow, "pclmulqdq,avx2");
define_checksum!(wide, "vpclmulqdq,avx512f");

/// `None` if the processor lacks the instructions.
pub fn append(checksum: u32, data: &[u8]) -> Option<u32> {
    match Level::current() {
        // SAFETY: the processor has this level.
        Level::Bits512 => Some(unsafe { wide::append(checksum, data) }),
        // SAFETY: as above.
        Level::Bits256 => Some(unsafe { narrow::append(checksum, data) }),
        Level::Bits128 => None,
    }
}
