//! Base64 with the byte permutations of AVX-512 (Muła and Lemire, 2020). A vector holds sixteen groups.

use std::arch::x86_64::*;

use bytemuck::must_cast;

use super::zmm::{load, store};

const GROUPS: usize = 16;
const NO_DIGIT: u8 = 0x80;

pub struct Alphabet {
    digits: [u8; 64],
    /// By ASCII code.
    values: [u8; 128],
}

impl Alphabet {
    /// `signs` are the last two digits.
    pub const fn new(signs: [u8; 2]) -> Self {
        let mut digits = *b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789??";
        [digits[62], digits[63]] = signs;
        let (mut values, mut value) = ([NO_DIGIT; 128], 0);
        while value < digits.len() {
            values[digits[value] as usize] = value as u8;
            value += 1;
        }
        Self { digits, values }
    }
}

/// The order that makes a group of `N` bytes out of each group of `size`, by taking those at `offsets`.
const fn regrouping<const N: usize>(size: u8, offsets: [u8; N]) -> __m512i {
    let (mut order, mut index) = ([0; 64], 0);
    while index < GROUPS * N {
        order[index] = (index / N) as u8 * size + offsets[index % N];
        index += 1;
    }
    must_cast::<[u8; 64], _>(order)
}

/// Both slices have the same number of whole groups.
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
pub fn encode(alphabet: &Alphabet, data: &[u8], text: &mut [u8]) {
    // Where each digit starts, in two groups that have become ints.
    let starts = must_cast([[18u8, 12, 6, 0, 50, 44, 38, 32]; 8]);
    let digits = must_cast(alphabet.digits);
    let encode_vector = |data: &[u8], text: &mut [u8]| {
        let ints = _mm512_permutexvar_epi8(const { regrouping(3, [2, 1, 0, 0]) }, load(data));
        store(text, _mm512_permutexvar_epi8(_mm512_multishift_epi64_epi8(starts, ints), digits));
    };
    let ((data, last_data), (text, last_text)) =
        (data.as_chunks::<{ 3 * GROUPS }>(), text.as_chunks_mut::<{ 4 * GROUPS }>());
    for (data, text) in data.iter().zip(text) {
        encode_vector(data, text);
    }
    encode_vector(last_data, last_text);
}

/// Decodes up to the first group that is not four digits, and gives the count of bytes that it wrote. Both slices have
/// the same number of whole groups.
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
pub fn decode(alphabet: &Alphabet, text: &[u8], data: &mut [u8]) -> usize {
    let [lower, upper]: [__m512i; 2] = must_cast(alphabet.values);
    // Gives the bytes, and a bit for each character that is no digit. Past the end of the text there is none.
    let decode_vector = |text: &[u8]| {
        let characters = load(text);
        let values = _mm512_permutex2var_epi8(lower, characters, upper);
        let pairs = _mm512_maddubs_epi16(values, must_cast([[1u8 << 6, 1]; 32]));
        let ints = _mm512_madd_epi16(pairs, must_cast([[1u16 << 12, 1]; 16]));
        let bytes = _mm512_permutexvar_epi8(const { regrouping(4, [2, 1, 0]) }, ints);
        (bytes, _mm512_movepi8_mask(_mm512_or_si512(values, characters)))
    };
    let mut vectors = 0;
    for (text, data) in text.as_chunks::<{ 4 * GROUPS }>().0.iter().zip(data.as_chunks_mut::<{ 3 * GROUPS }>().0) {
        let (bytes, 0) = decode_vector(text) else { break };
        store(data, bytes);
        vectors += 1;
    }
    let (bytes, others) = decode_vector(&text[4 * GROUPS * vectors..]);
    let start = 3 * GROUPS * vectors;
    let end = start + 3 * (others.trailing_zeros() as usize / 4);
    store(&mut data[start..end], bytes);
    end
}
