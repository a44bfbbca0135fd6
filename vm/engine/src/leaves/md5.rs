//! The block function of MD5 (RFC 1321).
//!
//! Each step waits for the one before, so all that does not need the newest word is added first.

use super::x64::opaque;

/// The whole part of 2^32 * |sin(step + 1)|.
#[rustfmt::skip]
const SINES: [u32; 64] = [
    0xd76a_a478, 0xe8c7_b756, 0x2420_70db, 0xc1bd_ceee, 0xf57c_0faf, 0x4787_c62a, 0xa830_4613, 0xfd46_9501,
    0x6980_98d8, 0x8b44_f7af, 0xffff_5bb1, 0x895c_d7be, 0x6b90_1122, 0xfd98_7193, 0xa679_438e, 0x49b4_0821,
    0xf61e_2562, 0xc040_b340, 0x265e_5a51, 0xe9b6_c7aa, 0xd62f_105d, 0x0244_1453, 0xd8a1_e681, 0xe7d3_fbc8,
    0x21e1_cde6, 0xc337_07d6, 0xf4d5_0d87, 0x455a_14ed, 0xa9e3_e905, 0xfcef_a3f8, 0x676f_02d9, 0x8d2a_4c8a,
    0xfffa_3942, 0x8771_f681, 0x6d9d_6122, 0xfde5_380c, 0xa4be_ea44, 0x4bde_cfa9, 0xf6bb_4b60, 0xbebf_bc70,
    0x289b_7ec6, 0xeaa1_27fa, 0xd4ef_3085, 0x0488_1d05, 0xd9d4_d039, 0xe6db_99e5, 0x1fa2_7cf8, 0xc4ac_5665,
    0xf429_2244, 0x432a_ff97, 0xab94_23a7, 0xfc93_a039, 0x655b_59c3, 0x8f0c_cc92, 0xffef_f47d, 0x8584_5dd1,
    0x6fa8_7e4f, 0xfe2c_e6e0, 0xa301_4314, 0x4e08_11a1, 0xf753_7e82, 0xbd3a_f235, 0x2ad7_d2bb, 0xeb86_d391,
];
const ROTATIONS: [[u32; 4]; 4] = [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]];

#[inline(always)]
fn step([a, b, c, d]: [u32; 4], block: &[[u8; 4]; 16], step: usize) -> [u32; 4] {
    // The round's function in two terms, of which only the second needs `b`.
    let (word, early, late) = match step / 16 {
        0 => (step, 0, (c ^ d) & b ^ d),
        1 => (5 * step + 1, c & !d, b & d),
        2 => (3 * step + 5, 0, b ^ opaque(c ^ d)),
        _ => (7 * step, 0, c ^ (b | !d)),
    };
    let sum = a.wrapping_add(u32::from_le_bytes(block[word % 16])).wrapping_add(SINES[step]).wrapping_add(early);
    let sum = opaque(sum).wrapping_add(late);
    [d, b.wrapping_add(sum.rotate_left(ROTATIONS[step / 16][step % 4])), b, c]
}

pub(super) extern "C" fn compress(block: &[[u8; 4]; 16], state: &mut [u32; 4]) {
    let mut words = *state;
    // A loop this long would not be unrolled.
    macro_rules! steps_by_four {
        ($($first:literal)*) => {$(
            words = step(words, block, $first);
            words = step(words, block, $first + 1);
            words = step(words, block, $first + 2);
            words = step(words, block, $first + 3);
        )*};
    }
    steps_by_four!(0 4 8 12 16 20 24 28 32 36 40 44 48 52 56 60);
    for index in 0..words.len() {
        state[index] = opaque(state[index].wrapping_add(words[index]));
    }
}
