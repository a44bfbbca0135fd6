//! Hashing, searching and Base64 coding of text.
//!
//! # Safety
//! Each pointer leads to as many items as its count says. What is written overlaps nothing else.

use std::slice;

use base64_simd::{Base64, Out, STANDARD, URL_SAFE};

/// So many items are tested at once, without a branch, which lets the test be done in vectors.
const RUN: usize = 32;

/// `String.hashCode` and `Arrays.hashCode`.
pub(super) unsafe extern "C" fn hash<T: Copy + Into<i32>>(items: *const T, count: u32, so_far: i32) -> i32 {
    // SAFETY: the module's contract.
    let (runs, rest) = unsafe { slice::from_raw_parts(items, count as usize) }.as_chunks::<RUN>();
    let (groups, rest) = rest.as_chunks::<4>();
    let hash = if runs.is_empty() { so_far } else { hash_runs(runs, so_far) };
    // Four at a time, so that few multiplications wait for one another.
    let hash = groups.iter().fold(hash, |hash, group| hash.wrapping_mul(31i32.pow(4)).wrapping_add(hash_on(0, group)));
    hash_on(hash, rest)
}

fn hash_on<T: Copy + Into<i32>>(so_far: i32, items: &[T]) -> i32 {
    items.iter().fold(so_far, |hash, &item| hash.wrapping_mul(31).wrapping_add(item.into()))
}

/// Each lane sums the items that are a whole run apart, and the lanes then count as one run.
#[inline(never)]
fn hash_runs<T: Copy + Into<i32>>(runs: &[[T; RUN]], so_far: i32) -> i32 {
    let mut lanes = [0i32; RUN];
    lanes[RUN - 1] = so_far;
    for run in runs {
        for (lane, &item) in lanes.iter_mut().zip(run) {
            *lane = lane.wrapping_mul(31i32.wrapping_pow(RUN as u32)).wrapping_add(item.into());
        }
    }
    let weight = |index: usize| 31i32.wrapping_pow((RUN - 1 - index) as u32);
    (0..RUN).fold(0, |hash: i32, index| hash.wrapping_add(lanes[index].wrapping_mul(weight(index))))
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
    let ends = (pattern[0].into(), pattern[length - 1].into());
    let is_at = |&place: &usize| text[place..].iter().zip(pattern).all(|(&found, &wanted)| found == wanted.into());

    let runs = text[..places].chunks(RUN).zip(text[length - 1..].chunks(RUN));
    for (index, (firsts, lasts)) in runs.enumerate() {
        let pairs = firsts.iter().zip(lasts);
        let may_match = pairs.fold(false, |any, (&first, &last)| any | ((first == ends.0) & (last == ends.1)));
        if may_match && let Some(place) = (index * RUN..index * RUN + firsts.len()).find(is_at) {
            return place as i32;
        }
    }
    -1
}

fn alphabet(is_for_url: u32) -> &'static Base64 {
    if is_for_url != 0 { &URL_SAFE } else { &STANDARD }
}

pub(super) unsafe extern "C" fn encode_base64(data: *const u8, text: *mut u8, groups: u32, is_for_url: u32) {
    let groups = groups as usize;
    // SAFETY: the module's contract.
    let (data, text) =
        unsafe { (slice::from_raw_parts(data, 3 * groups), slice::from_raw_parts_mut(text, 4 * groups)) };
    let _ = alphabet(is_for_url).encode(data, Out::from_slice(text));
}

/// How many bytes come before the first that is no Base64 digit, as padding and line breaks are not.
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
    // SAFETY: the module's contract.
    let text = unsafe { slice::from_raw_parts(text, 4 * groups as usize) };
    let groups = count_digits(text, is_for_url) / 4;
    // SAFETY: as above.
    let data = unsafe { slice::from_raw_parts_mut(data, 3 * groups) };
    alphabet(is_for_url).decode(&text[..4 * groups], Out::from_slice(data)).map_or(0, |data| data.len() as u32)
}
