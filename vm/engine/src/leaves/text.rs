//! Hashing, comparing, searching and Base64 coding of text.
//!
//! # Safety
//! Each pointer leads to as many items as its count says. What is written overlaps nothing else.

use std::slice;

use base64_simd::{Base64, Out, STANDARD, URL_SAFE};

use super::x64::base64::{self as wide, Alphabet};
use super::x64::level::{Level, vectorized};
use super::x64::text as runs;

/// So many items are tested at once, without a branch, which lets the test be done in vectors.
const RUN: usize = 32;

/// It counts as its own hash code.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Long(u64);

impl From<Long> for i32 {
    #[inline(always)]
    fn from(Long(bits): Long) -> Self {
        (bits ^ bits >> 32) as Self
    }
}

/// `String.hashCode` and `Arrays.hashCode`.
pub(super) unsafe extern "C" fn hash<T: Copy + Into<i32>>(items: *const T, count: u32, so_far: i32) -> i32 {
    // SAFETY: the module's contract.
    let items = unsafe { slice::from_raw_parts(items, count as usize) };
    let (hash, rest) = if items.len() < RUN { (so_far, items) } else { hash_vectors(so_far, items) };
    let (groups, rest) = rest.as_chunks::<4>();
    // Four at a time, so that few multiplications wait for one another.
    let hash = groups.iter().fold(hash, |hash, group| hash.wrapping_mul(31i32.pow(4)).wrapping_add(hash_on(0, group)));
    hash_on(hash, rest)
}

fn hash_on<T: Copy + Into<i32>>(so_far: i32, items: &[T]) -> i32 {
    items.iter().fold(so_far, |hash, &item| hash.wrapping_mul(31).wrapping_add(item.into()))
}

/// Gives the hash of all whole runs, and the items that are left.
#[inline(never)]
fn hash_vectors<T: Copy + Into<i32>>(so_far: i32, items: &[T]) -> (i32, &[T]) {
    vectorized(
        #[inline(always)]
        || {
            // A longer run keeps more multiplications under way.
            let (hash, rest) = hash_runs::<T, { 2 * RUN }>(so_far, items);
            hash_runs::<T, RUN>(hash, rest)
        },
    )
}

/// Each lane sums the items that are a whole run apart, and the lanes then count as one run.
#[inline(always)]
fn hash_runs<T: Copy + Into<i32>, const N: usize>(so_far: i32, items: &[T]) -> (i32, &[T]) {
    let (runs, rest) = items.as_chunks::<N>();
    if runs.is_empty() {
        return (so_far, rest);
    }
    let mut lanes = [0i32; N];
    lanes[N - 1] = so_far;
    for run in runs {
        // Without this the optimiser spreads the outer loop over the lanes.
        std::hint::black_box(());
        for index in 0..N {
            lanes[index] =
                lanes[index].wrapping_mul(const { 31i32.wrapping_pow(N as u32) }).wrapping_add(run[index].into());
        }
    }
    let (weights, mut hash) = (const { &weights::<N>() }, 0i32);
    for index in 0..N {
        hash = hash.wrapping_add(lanes[index].wrapping_mul(weights[index]));
    }
    (hash, rest)
}

const fn weights<const N: usize>() -> [i32; N] {
    let (mut weights, mut index) = ([0; N], 0);
    while index < N {
        weights[index] = 31i32.wrapping_pow((N - 1 - index) as u32);
        index += 1;
    }
    weights
}

/// `String.compareTo`
pub(super) unsafe extern "C" fn compare_mixed(latin1: *const u8, utf16: *const u16, length: u32, other: u32) -> i32 {
    let shorter = length.min(other) as usize;
    // SAFETY: the module's contract.
    let (latin1, utf16) = unsafe { (slice::from_raw_parts(latin1, shorter), slice::from_raw_parts(utf16, shorter)) };
    let mut same = 0;
    if shorter >= runs::RUN && Level::current() >= Level::Bits256 {
        // SAFETY: the processor has this level.
        same = runs::RUN * unsafe { runs::count_equal_runs(latin1.as_chunks().0, utf16.as_chunks().0) };
    }
    let mut differences = (same..shorter).map(|index| i32::from(latin1[index]) - i32::from(utf16[index]));
    differences.find(|&difference| difference != 0).unwrap_or(length as i32 - other as i32)
}

/// The first of `places` at which the pattern starts in the text, or minus one. The pattern is not empty.
pub(super) unsafe extern "C" fn find_chars<T: Copy + Into<u16>>(
    text: *const u16,
    pattern: *const T,
    places: u32,
    length: u32,
) -> i32 {
    let (places, length) = (places as usize, length as usize);
    // SAFETY: the module's contract. The text reaches to the end of a pattern at the last place.
    let (text, pattern) =
        unsafe { (slice::from_raw_parts(text, places + length - 1), slice::from_raw_parts(pattern, length)) };
    let ends = [pattern[0].into(), pattern[length - 1].into()];
    let is_at = |place: usize| (1..length).all(|index| text[place + index] == pattern[index].into());

    let mut searched = 0;
    if places >= runs::RUN && Level::current() >= Level::Bits256 {
        let (firsts, lasts) = (text[..places].as_chunks().0, text[length - 1..].as_chunks().0);
        // SAFETY: the processor has this level.
        if let Some(place) = unsafe { runs::find(firsts, lasts, ends, is_at) } {
            return place as i32;
        }
        searched = runs::RUN * firsts.len();
    }
    (searched..places).find(|&place| text[place] == ends[0] && is_at(place)).map_or(-1, |place| place as i32)
}

fn wide_alphabet(is_for_url: u32) -> &'static Alphabet {
    if is_for_url != 0 { &const { Alphabet::new(*b"-_") } } else { &const { Alphabet::new(*b"+/") } }
}

fn alphabet(is_for_url: u32) -> &'static Base64 {
    if is_for_url != 0 { &URL_SAFE } else { &STANDARD }
}

pub(super) unsafe extern "C" fn encode_base64(data: *const u8, text: *mut u8, groups: u32, is_for_url: u32) {
    let groups = groups as usize;
    // SAFETY: the module's contract.
    let (data, text) =
        unsafe { (slice::from_raw_parts(data, 3 * groups), slice::from_raw_parts_mut(text, 4 * groups)) };
    if Level::current() == Level::Bits512 {
        // SAFETY: the processor has this level.
        return unsafe { wide::encode(wide_alphabet(is_for_url), data, text) };
    }
    let _ = alphabet(is_for_url).encode(data, Out::from_slice(text));
}

/// How many bytes come before the first that is no Base64 digit, as padding and line breaks are not.
#[inline(always)]
fn count_digits(text: &[u8], is_for_url: u32) -> usize {
    let signs = if is_for_url != 0 { *b"-_" } else { *b"+/" };
    let is_digit = |&byte: &u8| {
        let is_letter = (byte | 0x20).wrapping_sub(b'a') < 26;
        is_letter | (byte.wrapping_sub(b'0') < 10) | (byte == signs[0]) | (byte == signs[1])
    };
    let is_clean = |run: &&[u8; RUN]| run.iter().fold(true, |all, byte| all & is_digit(byte));
    let clean = RUN * text.as_chunks::<RUN>().0.iter().take_while(is_clean).count();
    clean + text[clean..].iter().take_while(|byte| is_digit(byte)).count()
}

/// Decodes up to the first group that is not four digits, and gives the count of bytes that it wrote.
pub(super) unsafe extern "C" fn decode_base64(text: *const u8, data: *mut u8, groups: u32, is_for_url: u32) -> u32 {
    let groups = groups as usize;
    // SAFETY: the module's contract.
    let (text, data) =
        unsafe { (slice::from_raw_parts(text, 4 * groups), slice::from_raw_parts_mut(data, 3 * groups)) };
    if Level::current() == Level::Bits512 {
        // SAFETY: the processor has this level.
        return unsafe { wide::decode(wide_alphabet(is_for_url), text, data) } as u32;
    }
    let digits = vectorized(
        #[inline(always)]
        || count_digits(text, is_for_url),
    );
    let (groups, data) = (digits / 4, &mut data[..digits / 4 * 3]);
    alphabet(is_for_url).decode(&text[..4 * groups], Out::from_slice(data)).map_or(0, |data| data.len() as u32)
}
