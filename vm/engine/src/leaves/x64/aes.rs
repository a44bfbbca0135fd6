//! The modes of AES, on the class library's own key schedule. Blocks that do not depend on one another go through the
//! rounds side by side, which hides the latency of each.
//!
//! # Safety
//! The processor has AES-NI and SSSE3. `input` and `output` lead to `count` bytes, and `keys` is an array of 44 to 60
//! ints. Input may be overwritten once it has been read.

use std::arch::x86_64::*;
use std::{array, ptr, slice};

use bromo_layout::ObjectRef;
use bromo_layout::object::ARRAY_ELEMENTS;

type Block = [u8; BLOCK];

const BLOCK: usize = 16;
const LANES: usize = 8;
const MAX_ROUND_KEYS: usize = 15;

struct Schedule {
    keys: [__m128i; MAX_ROUND_KEYS],
    rounds: usize,
}

impl Schedule {
    #[target_feature(enable = "aes,ssse3")]
    unsafe fn read(array: ObjectRef) -> Self {
        let count = (array.length() / 4).min(MAX_ROUND_KEYS);
        // SAFETY: the module's contract.
        let words =
            unsafe { slice::from_raw_parts((array.address() + ARRAY_ELEMENTS.bytes()).as_ptr::<u8>(), count * BLOCK) };
        let big_endian = _mm_set_epi8(12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3);
        let mut keys = [_mm_setzero_si128(); MAX_ROUND_KEYS];
        for (key, &bytes) in keys.iter_mut().zip(words.as_chunks().0) {
            *key = _mm_shuffle_epi8(vector(bytes), big_endian);
        }
        Self { keys, rounds: count - 1 }
    }

    #[inline]
    #[target_feature(enable = "aes,ssse3")]
    fn encrypt<const N: usize>(&self, mut blocks: [__m128i; N]) -> [__m128i; N] {
        for block in &mut blocks {
            *block = _mm_xor_si128(*block, self.keys[0]);
        }
        for &key in &self.keys[1..self.rounds] {
            for block in &mut blocks {
                *block = _mm_aesenc_si128(*block, key);
            }
        }
        for block in &mut blocks {
            *block = _mm_aesenclast_si128(*block, self.keys[self.rounds]);
        }
        blocks
    }

    /// A schedule for decryption starts at its second key, and ends with its first.
    #[inline]
    #[target_feature(enable = "aes,ssse3")]
    fn decrypt<const N: usize>(&self, mut blocks: [__m128i; N]) -> [__m128i; N] {
        for block in &mut blocks {
            *block = _mm_xor_si128(*block, self.keys[1]);
        }
        for &key in &self.keys[2..=self.rounds] {
            for block in &mut blocks {
                *block = _mm_aesdec_si128(*block, key);
            }
        }
        for block in &mut blocks {
            *block = _mm_aesdeclast_si128(*block, self.keys[0]);
        }
        blocks
    }
}

#[inline(always)]
fn vector(block: Block) -> __m128i {
    // SAFETY: both are any sixteen bytes.
    unsafe { std::mem::transmute(block) }
}

#[inline(always)]
fn bytes(vector: __m128i) -> Block {
    // SAFETY: as above.
    unsafe { std::mem::transmute(vector) }
}

/// What is left of the input and the output. They may be the same, so neither is ever a slice.
struct Stream {
    input: *const u8,
    output: *mut u8,
    count: usize,
}

impl Stream {
    /// Replaces the next `T` by what `change` makes of it. False if there is not so much left.
    #[inline(always)]
    fn step<T>(&mut self, change: impl FnOnce(T) -> T) -> bool {
        let Some(rest) = self.count.checked_sub(size_of::<T>()) else { return false };
        // SAFETY: the module's contract, and each `T` is bytes or vectors.
        unsafe {
            ptr::write_unaligned(self.output.cast(), change(ptr::read_unaligned(self.input.cast())));
            *self =
                Self { input: self.input.add(size_of::<T>()), output: self.output.add(size_of::<T>()), count: rest };
        }
        true
    }

    /// Adds bytes of `pad` from `used` on, while there are any. Gives how many are then used.
    #[inline(always)]
    fn use_up(&mut self, pad: &Block, mut used: usize) -> usize {
        while used < BLOCK && self.step(|byte: u8| byte ^ pad[used]) {
            used += 1;
        }
        used
    }
}

#[inline]
#[target_feature(enable = "aes,ssse3")]
fn add_key_stream<const N: usize>(keys: &Schedule, counter: &mut u128, mut blocks: [__m128i; N]) -> [__m128i; N] {
    let pads = keys.encrypt::<N>(array::from_fn(|index| vector(counter.wrapping_add(index as u128).to_be_bytes())));
    *counter = counter.wrapping_add(N as u128);
    for (block, pad) in blocks.iter_mut().zip(pads) {
        *block = _mm_xor_si128(*block, pad);
    }
    blocks
}

/// `pad` is the last encrypted counter, of which `used` bytes are spent. Gives the new such number.
#[target_feature(enable = "aes,ssse3")]
pub unsafe extern "C" fn counter_mode(
    input: *const u8,
    output: *mut u8,
    counter: &mut Block,
    pad: &mut Block,
    keys: ObjectRef,
    count: u32,
    used: u32,
) -> u32 {
    // SAFETY: the module's contract.
    let (keys, mut next) = (unsafe { Schedule::read(keys) }, u128::from_be_bytes(*counter));
    let mut stream = Stream { input, output, count: count as usize };
    let mut used = stream.use_up(pad, used as usize);
    while stream.step(|blocks| add_key_stream::<LANES>(&keys, &mut next, blocks)) {}
    while stream.step(|blocks| add_key_stream::<1>(&keys, &mut next, blocks)) {}
    if stream.count > 0 {
        *pad = bytes(add_key_stream(&keys, &mut next, [_mm_setzero_si128()])[0]);
        used = stream.use_up(pad, 0);
    }
    *counter = next.to_be_bytes();
    used as u32
}

/// `chain` is the last block of ciphertext.
#[target_feature(enable = "aes,ssse3")]
pub unsafe extern "C" fn encrypt_chained(
    input: *const u8,
    output: *mut u8,
    chain: &mut Block,
    keys: ObjectRef,
    count: u32,
) {
    // SAFETY: the module's contract.
    let (keys, mut last) = (unsafe { Schedule::read(keys) }, vector(*chain));
    let mut stream = Stream { input, output, count: count as usize };
    let mut encrypt = |block| {
        [last] = keys.encrypt([_mm_xor_si128(block, last)]);
        last
    };
    while stream.step(&mut encrypt) {}
    *chain = bytes(last);
}

#[inline]
#[target_feature(enable = "aes,ssse3")]
fn unchain<const N: usize>(keys: &Schedule, last: &mut __m128i, blocks: [__m128i; N]) -> [__m128i; N] {
    let mut plain = keys.decrypt(blocks);
    for (plain, block) in plain.iter_mut().zip(blocks) {
        *plain = _mm_xor_si128(*plain, std::mem::replace(last, block));
    }
    plain
}

#[target_feature(enable = "aes,ssse3")]
pub unsafe extern "C" fn decrypt_chained(
    input: *const u8,
    output: *mut u8,
    chain: &mut Block,
    keys: ObjectRef,
    count: u32,
) {
    // SAFETY: the module's contract.
    let (keys, mut last) = (unsafe { Schedule::read(keys) }, vector(*chain));
    let mut stream = Stream { input, output, count: count as usize };
    while stream.step(|blocks| unchain::<LANES>(&keys, &mut last, blocks)) {}
    while stream.step(|blocks| unchain::<1>(&keys, &mut last, blocks)) {}
    *chain = bytes(last);
}
