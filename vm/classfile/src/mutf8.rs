//! Modified UTF-8 (JVMS 4.4.7).
//!
//! A Java string may hold lone surrogates, which a `str` cannot. So text for Java goes through UTF-16, and `str` is for
//! messages and for names that come from the host.

use std::borrow::Cow;

/// The text, with U+FFFD for lone surrogates and malformed bytes.
pub fn to_str_lossy(bytes: &[u8]) -> Cow<'_, str> {
    match simd_cesu8::mutf8::decode(bytes) {
        Ok(text) => text,
        Err(_) => Cow::Owned(String::from_utf16_lossy(&to_utf16(bytes))),
    }
}

pub fn from_str(text: &str) -> Cow<'_, [u8]> {
    simd_cesu8::mutf8::encode(text)
}

pub fn to_utf16(bytes: &[u8]) -> Vec<u16> {
    let mut text = Vec::with_capacity(bytes.len());
    text.extend(units(bytes));
    text
}

/// The UTF-16 units of the text. A byte that starts no sequence stands for itself, as it does in JNI's `NewStringUTF`.
pub fn units(mut bytes: &[u8]) -> impl Iterator<Item = u16> + Clone {
    std::iter::from_fn(move || {
        let (unit, length) = first_unit(bytes).or_else(|| Some((u16::from(*bytes.first()?), 1)))?;
        bytes = &bytes[length..];
        Some(unit)
    })
}

/// The unit that `bytes` starts with, and how many bytes encode it.
#[inline]
fn first_unit(bytes: &[u8]) -> Option<(u16, usize)> {
    let bits = |byte: u8, mask: u8| u16::from(byte & mask);
    match *bytes {
        [a @ 0x01..=0x7f, ..] => Some((a.into(), 1)),
        [a @ 0xc0..=0xdf, b @ 0x80..=0xbf, ..] => Some((bits(a, 0x1f) << 6 | bits(b, 0x3f), 2)),
        [a @ 0xe0..=0xef, b @ 0x80..=0xbf, c @ 0x80..=0xbf, ..] => {
            Some((bits(a, 0x0f) << 12 | bits(b, 0x3f) << 6 | bits(c, 0x3f), 3))
        }
        _ => None,
    }
}

pub fn from_utf16(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let units = units.into_iter();
    let mut bytes = Vec::with_capacity(units.size_hint().0);
    let continuation = |bits: u16| 0x80 | (bits & 0x3f) as u8;
    for unit in units {
        match encoded_length(unit) {
            1 => bytes.push(unit as u8),
            2 => bytes.extend([0xc0 | (unit >> 6) as u8, continuation(unit)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, continuation(unit >> 6), continuation(unit)]),
        }
    }
    bytes
}

/// How many bytes encode one UTF-16 unit.
#[inline]
pub const fn encoded_length(unit: u16) -> usize {
    match unit {
        0x01..=0x7f => 1,
        0 | 0x80..=0x7ff => 2,
        _ => 3,
    }
}

/// Whether `bytes` is well formed. Class files up to version 47 may encode a unit in more bytes than it needs.
#[inline]
pub fn is_valid(mut bytes: &[u8], allow_overlong: bool) -> bool {
    // Nearly all text is ASCII, and a fold without an early exit is vectorised.
    if bytes.iter().fold(true, |ascii, &byte| ascii & (byte as i8 > 0)) {
        return true;
    }
    while !bytes.is_empty() {
        match first_unit(bytes) {
            Some((unit, length)) if allow_overlong || length == encoded_length(unit) => bytes = &bytes[length..],
            _ => return false,
        }
    }
    true
}
