//! Arguments are bytes, and need not be UTF-8. These helpers take them apart without decoding them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

pub(crate) fn strip_prefix<'a>(text: &'a OsStr, prefix: &str) -> Option<&'a OsStr> {
    text.as_bytes().strip_prefix(prefix.as_bytes()).map(OsStr::from_bytes)
}

/// The text before the first `separator`, and the text after it if there is one.
pub(crate) fn split_at_first(text: &OsStr, separator: u8) -> (&OsStr, Option<&OsStr>) {
    let mut parts = text.as_bytes().splitn(2, |&byte| byte == separator).map(OsStr::from_bytes);
    (parts.next().unwrap_or_default(), parts.next())
}

pub(crate) fn prefixed(prefix: &str, text: impl AsRef<OsStr>) -> OsString {
    let mut whole = OsString::from(prefix);
    whole.push(text);
    whole
}

/// The end of a message about the unknown `name`: the nearest of `known` as a question, if one is near.
pub(crate) fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LEAST_LIKENESS: f64 = 0.65;
    let name = name.to_lowercase();
    // The lengths alone rule most out, and the comparison takes time in proportion to their product.
    let is_of_like_length = |candidate: &&str| {
        name.len().min(candidate.len()) as f64 >= LEAST_LIKENESS * name.len().max(candidate.len()) as f64
    };
    let likeness = |candidate: &str| strsim::normalized_damerau_levenshtein(&name, &candidate.to_lowercase());
    known
        .into_iter()
        .filter(is_of_like_length)
        .map(|candidate| (likeness(candidate), candidate))
        .filter(|(likeness, _)| *likeness >= LEAST_LIKENESS)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or_else(String::new, |(_, nearest)| format!(". Did you mean '{nearest}'?"))
}

/// A decimal or `0x` number, times a power of 1024 if it ends in `k`, `m`, `g` or `t`.
pub(crate) fn parse_size(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let (digits, shift) = [('k', 10), ('m', 20), ('g', 30), ('t', 40)]
        .into_iter()
        .find_map(|(suffix, shift)| Some((text.strip_suffix(suffix)?, shift)))
        .unwrap_or((&text, 0));
    let (digits, radix) = digits.strip_prefix("0x").map_or((digits, 10), |hex| (hex, 16));
    u64::from_str_radix(digits, radix).ok()?.checked_mul(1 << shift)
}
