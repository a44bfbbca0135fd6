//! The modes of AES, on the class library's own key schedule. Blocks that do not depend on one another go through the
//! rounds side by side, which hides the latency of each. Wide vectors take what they can, and narrow ones the rest.
//!
//! # Safety
//! The processor has AES-NI and AVX2. `input` and `output` lead to `count` bytes, and `keys` is an array of 44 to 60
//! ints. Input may be overwritten once it has been read.

use std::arch::x86_64::*;
use std::{ptr, slice};

use bromo_layout::ObjectRef;
use bromo_layout::object::ARRAY_ELEMENTS;
use bytemuck::must_cast;

use super::blocks::{self, REVERSAL};
use super::level::Level;

type Block = [u8; BLOCK];

const BLOCK: usize = 16;
const LANES: usize = 8;
const MAX_ROUND_KEYS: usize = 15;

struct Schedule {
    keys: [__m128i; MAX_ROUND_KEYS],
    rounds: usize,
}

impl Schedule {
    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn read(array: ObjectRef) -> Self {
        let count = (array.length() / 4).min(MAX_ROUND_KEYS);
        // SAFETY: the module's contract.
        let words =
            unsafe { slice::from_raw_parts((array.address() + ARRAY_ELEMENTS.bytes()).as_ptr::<Block>(), count) };
        let big_endian = _mm_set_epi8(12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3);
        let mut keys = [_mm_setzero_si128(); MAX_ROUND_KEYS];
        for index in 0..count {
            keys[index] = _mm_shuffle_epi8(must_cast(words[index]), big_endian);
        }
        Self { keys, rounds: count - 1 }
    }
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

macro_rules! define_modes {
    ($width:ident, $features:literal) => {
        mod $width {
            use super::blocks::$width::*;
            use super::*;

            #[inline]
            #[target_feature(enable = $features)]
            fn apply<const N: usize>(blocks: &mut [Vector; N], key: __m128i, round: impl Fn(Vector, Vector) -> Vector) {
                for block in blocks {
                    *block = round(*block, broadcast(key));
                }
            }

            #[inline]
            #[target_feature(enable = $features)]
            pub fn encrypt<const N: usize>(schedule: &Schedule, mut blocks: [Vector; N]) -> [Vector; N] {
                apply(&mut blocks, schedule.keys[0], |block, key| xor(block, key));
                for &key in &schedule.keys[1..schedule.rounds] {
                    apply(&mut blocks, key, |block, key| encrypt_round(block, key));
                }
                apply(&mut blocks, schedule.keys[schedule.rounds], |block, key| last_encrypt_round(block, key));
                blocks
            }

            /// A schedule for decryption starts at its second key, and ends with its first.
            #[inline]
            #[target_feature(enable = $features)]
            fn decrypt<const N: usize>(schedule: &Schedule, mut blocks: [Vector; N]) -> [Vector; N] {
                apply(&mut blocks, schedule.keys[1], |block, key| xor(block, key));
                for &key in &schedule.keys[2..=schedule.rounds] {
                    apply(&mut blocks, key, |block, key| decrypt_round(block, key));
                }
                apply(&mut blocks, schedule.keys[0], |block, key| last_decrypt_round(block, key));
                blocks
            }

            #[target_feature(enable = $features)]
            pub fn encrypt_blocks(schedule: &Schedule, stream: &mut Stream) {
                while stream.step(|blocks| encrypt::<LANES>(schedule, blocks)) {}
                while stream.step(|blocks| encrypt::<1>(schedule, blocks)) {}
            }

            #[target_feature(enable = $features)]
            pub fn decrypt_blocks(schedule: &Schedule, stream: &mut Stream) {
                while stream.step(|blocks| decrypt::<LANES>(schedule, blocks)) {}
                while stream.step(|blocks| decrypt::<1>(schedule, blocks)) {}
            }

            /// Takes `N` vectors at a time, and stops short of a carry into the upper half of the counter.
            #[inline]
            #[target_feature(enable = $features)]
            fn count_by<const N: usize>(schedule: &Schedule, stream: &mut Stream, counter: &mut u128) {
                let offsets: [u128; BLOCKS] = std::array::from_fn(|index| index as u128);
                let mut next = add_longs(broadcast(must_cast(*counter)), must_cast(offsets));
                let mut add_key_stream = |mut blocks: [Vector; N]| {
                    let mut counters = [next; N];
                    for counter in &mut counters {
                        *counter = shuffle_bytes(next, broadcast(REVERSAL));
                        next = add_longs(next, broadcast(must_cast(BLOCKS as u128)));
                    }
                    let pads = encrypt(schedule, counters);
                    for index in 0..N {
                        blocks[index] = xor(blocks[index], pads[index]);
                    }
                    blocks
                };
                let step = (N * BLOCKS) as u64;
                while (*counter as u64).checked_add(step).is_some() && stream.step(&mut add_key_stream) {
                    *counter += u128::from(step);
                }
            }

            #[target_feature(enable = $features)]
            pub fn count(schedule: &Schedule, stream: &mut Stream, counter: &mut u128) {
                count_by::<LANES>(schedule, stream, counter);
                count_by::<1>(schedule, stream, counter);
            }

            #[inline]
            #[target_feature(enable = $features)]
            fn unchain_by<const N: usize>(schedule: &Schedule, last: &mut Vector, blocks: [Vector; N]) -> [Vector; N] {
                let mut plain = decrypt(schedule, blocks);
                for index in 0..N {
                    plain[index] = xor(plain[index], preceding(*last, blocks[index]));
                    *last = blocks[index];
                }
                plain
            }

            #[target_feature(enable = $features)]
            pub fn unchain(schedule: &Schedule, stream: &mut Stream, chain: &mut Block) {
                let mut last = broadcast(must_cast(*chain));
                while stream.step(|blocks| unchain_by::<LANES>(schedule, &mut last, blocks)) {}
                while stream.step(|blocks| unchain_by::<1>(schedule, &mut last, blocks)) {}
                *chain = must_cast::<Vector, [Block; BLOCKS]>(last)[BLOCKS - 1];
            }
        }
    };
}

define_modes!(narrow, "aes,avx2");
define_modes!(wide, "vaes,avx512f,avx512bw");

/// Calls a function of each width in turn.
macro_rules! in_both_widths {
    ($function:ident($($argument:expr),*)) => {
        if Level::current() == Level::Bits512 {
            // SAFETY: the processor has this level.
            unsafe { wide::$function($($argument),*) };
        }
        narrow::$function($($argument),*);
    };
}

/// # Safety
/// The module's contract.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn start(input: *const u8, output: *mut u8, keys: ObjectRef, count: u32) -> (Schedule, Stream) {
    // SAFETY: the caller's contract.
    (unsafe { Schedule::read(keys) }, Stream { input, output, count: count as usize })
}

#[target_feature(enable = "aes,avx2")]
pub unsafe extern "C" fn encrypt_blocks(input: *const u8, output: *mut u8, keys: ObjectRef, count: u32) {
    // SAFETY: the module's contract.
    let (schedule, mut stream) = unsafe { start(input, output, keys, count) };
    in_both_widths!(encrypt_blocks(&schedule, &mut stream));
}

#[target_feature(enable = "aes,avx2")]
pub unsafe extern "C" fn decrypt_blocks(input: *const u8, output: *mut u8, keys: ObjectRef, count: u32) {
    // SAFETY: the module's contract.
    let (schedule, mut stream) = unsafe { start(input, output, keys, count) };
    in_both_widths!(decrypt_blocks(&schedule, &mut stream));
}

/// `pad` is the last encrypted counter, of which `used` bytes are spent. Gives the new such number.
#[target_feature(enable = "aes,avx2")]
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
    let (schedule, mut stream) = unsafe { start(input, output, keys, count) };
    let mut next = u128::from_be_bytes(*counter);
    let mut used = stream.use_up(pad, used as usize);
    while stream.count > 0 {
        in_both_widths!(count(&schedule, &mut stream, &mut next));
        // What is left is a part of a block, or starts with the block at which the counter carries.
        if stream.count > 0 {
            *pad = must_cast(narrow::encrypt::<1>(&schedule, must_cast(next.to_be_bytes())));
            next = next.wrapping_add(1);
            used = stream.use_up(pad, 0);
        }
    }
    *counter = next.to_be_bytes();
    used as u32
}

/// `chain` is the last block of ciphertext.
#[target_feature(enable = "aes,avx2")]
pub unsafe extern "C" fn encrypt_chained(
    input: *const u8,
    output: *mut u8,
    chain: &mut Block,
    keys: ObjectRef,
    count: u32,
) {
    // SAFETY: the module's contract.
    let (schedule, mut stream) = unsafe { start(input, output, keys, count) };
    let mut last = must_cast(*chain);
    let mut encrypt = |block| {
        [last] = narrow::encrypt(&schedule, [_mm_xor_si128(block, last)]);
        last
    };
    while stream.step(&mut encrypt) {}
    *chain = must_cast(last);
}

#[target_feature(enable = "aes,avx2")]
pub unsafe extern "C" fn decrypt_chained(
    input: *const u8,
    output: *mut u8,
    chain: &mut Block,
    keys: ObjectRef,
    count: u32,
) {
    // SAFETY: the module's contract.
    let (schedule, mut stream) = unsafe { start(input, output, keys, count) };
    in_both_widths!(unchain(&schedule, &mut stream, chain));
}
