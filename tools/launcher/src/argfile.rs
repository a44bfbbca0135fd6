//! Argument files: `bromo @options`.
//!
//! White space separates words. Quotes group, up to the end of the line at most. Only inside them does a backslash
//! escape, or join the next line. `#` starts a comment, which swallows the word that it touches, as it does in `java`.

use std::ffi::OsString;
use std::iter::Peekable;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use crate::error::{Result, error};

pub(crate) fn read(path: &Path) -> Result<Vec<OsString>> {
    read_text(path).map(|text| split(&text))
}

/// Without any byte-order mark.
pub(crate) fn read_text(path: &Path) -> Result<Vec<u8>> {
    let bytes = std::fs::read(path).map_err(|cause| error!("could not open `{}': {cause}", path.display()))?;
    if bytes.contains(&0) {
        return Err(error!("the argument file `{}' holds NUL bytes; save it as UTF-8", path.display()));
    }
    Ok(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes).to_vec())
}

fn split(text: &[u8]) -> Vec<OsString> {
    let mut bytes = text.iter().copied().peekable();
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    while let Some(byte) = bytes.next() {
        match byte {
            b'#' => {
                word = None;
                bytes.find(ends_line);
            }
            b'"' | b'\'' => read_quoted(&mut bytes, byte, word.get_or_insert_default()),
            _ if byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}

fn read_quoted(bytes: &mut Peekable<impl Iterator<Item = u8>>, quote: u8, word: &mut Vec<u8>) {
    while let Some(byte) = bytes.next_if(|byte| !ends_line(byte)) {
        match byte {
            _ if byte == quote => return,
            b'\\' => match bytes.next() {
                Some(b'\r' | b'\n') | None => while bytes.next_if(u8::is_ascii_whitespace).is_some() {},
                Some(b'n') => word.push(b'\n'),
                Some(b'r') => word.push(b'\r'),
                Some(b't') => word.push(b'\t'),
                Some(b'f') => word.push(b'\x0C'),
                Some(other) => word.push(other),
            },
            _ => word.push(byte),
        }
    }
}

fn ends_line(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words() {
        let cases: [(&str, &[&str]); 8] = [
            ("a\r\n\r\n\tb  c", &["a", "b", "c"]),
            ("# all of it\r\na # the rest\nb#gone\nc", &["a", "c"]),
            (r#"-Da="x 'y' #z"w '"'"#, &["-Da=x 'y' #zw", "\""]),
            (r#"c:\dir "c:\\dir\tx\q""#, &["c:\\dir", "c:\\dir\txq"]),
            ("\"a:\\\r\n    b\" c", &["a:b", "c"]),
            ("\"a\\\n  \\ b\"", &["a b"]),
            ("\"open\r\nnext", &["open", "next"]),
            ("\"\" é\n", &["", "é"]),
        ];
        for (text, expected) in cases {
            assert_eq!(split(text.as_bytes()), expected, "{text:?}");
        }
    }

    #[test]
    fn encodings() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "\u{FEFF}-ea").unwrap();
        assert_eq!(read(file.path()).unwrap(), ["-ea"]);
        std::fs::write(&file, b"\xFF\xFE-\0e\0a\0").unwrap();
        assert!(read(file.path()).unwrap_err().0.ends_with("save it as UTF-8"));
    }
}
