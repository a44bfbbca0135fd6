//! The files of `-XX:VMOptionsFile` and `-XX:Flags`.
//!
//! White space separates words, quotes group, and nothing escapes. Only a `#` that starts a word starts a comment.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use crate::argfile;
use crate::error::{Result, error};

pub(super) fn read(path: &Path) -> Result<Vec<OsString>> {
    split(&argfile::read_text(path)?).ok_or_else(|| error!("Unmatched quote in {}", path.display()))
}

/// `None` if a quote is not closed.
fn split(text: &[u8]) -> Option<Vec<OsString>> {
    let mut bytes = text.iter().copied();
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    while let Some(byte) = bytes.next() {
        match (quote, byte) {
            (Some(open), _) if byte == open => quote = None,
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'#') if word.is_none() => _ = bytes.find(|byte| matches!(byte, b'\r' | b'\n')),
            (None, _) if byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    quote.is_none().then(|| words.into_iter().chain(word).map(OsString::from_vec).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_white_space_and_quotes_are_special_within_a_word() {
        let words = split(b"# it's a comment\r\n-Da=b#1 -Dc=\"\\d+ 'x'\" # another\n-ea").unwrap();
        assert_eq!(words, ["-Da=b#1", "-Dc=\\d+ 'x'", "-ea"]);
        assert_eq!(split(b"-Da='b"), None);
    }
}
