//! Integers and strings, as a chunk has them.

use anyhow::{Context, Result, bail};

/// Longer strings are cut, so that a string costs little however often it is referred to.
const LONGEST_STRING: usize = 2048;

const NULL: u8 = 0;
const EMPTY: u8 = 1;
const KEY: u8 = 2;
const UTF8: u8 = 3;
const CHARS: u8 = 4;
const LATIN1: u8 = 5;

/// The rest of a record.
#[derive(Clone, Copy)]
pub struct Input<'a>(pub &'a [u8]);

pub enum Text {
    Null,
    /// Into the constant pool of strings.
    Key(u64),
    Plain(String),
}

impl<'a> Input<'a> {
    pub fn bytes(&mut self, count: u64) -> Result<&'a [u8]> {
        let bytes = usize::try_from(count).ok().and_then(|count| self.0.split_off(..count));
        bytes.context("a value runs past the end of its record")
    }

    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.bytes(1)?[0])
    }

    /// Seven bits to a byte, lowest first. The ninth byte has eight.
    pub fn integer(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..56).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Ok(value | u64::from(self.byte()?) << 56)
    }

    pub fn skip_integers(&mut self, count: u64) -> Result<()> {
        (0..count).try_for_each(|_| self.integer().map(drop))
    }

    pub fn skip_string(&mut self) -> Result<()> {
        match self.byte()? {
            NULL | EMPTY => Ok(()),
            KEY => self.skip_integers(1),
            UTF8 | LATIN1 => self.integer().and_then(|length| self.bytes(length)).map(drop),
            CHARS => self.integer().and_then(|length| self.skip_integers(length)),
            other => bail!("a string has the unknown encoding {other}"),
        }
    }

    /// The string that comes next, without passing it.
    pub fn peek_string(mut self) -> Result<Text> {
        let encoding = self.byte()?;
        let length = match encoding {
            NULL => return Ok(Text::Null),
            EMPTY => return Ok(Text::Plain(String::new())),
            KEY => return self.integer().map(Text::Key),
            UTF8 | CHARS | LATIN1 => self.integer()?,
            other => bail!("a string has the unknown encoding {other}"),
        };
        let kept = length.min(LONGEST_STRING as u64);
        let mut text = match encoding {
            UTF8 => from_either_utf8(self.bytes(kept)?),
            LATIN1 => self.bytes(kept)?.iter().copied().map(char::from).collect(),
            _ => {
                let units: Result<Vec<_>> = (0..kept).map(|_| Ok(self.integer()? as u16)).collect();
                String::from_utf16_lossy(&units?)
            }
        };
        if kept < length {
            text.push('…');
        }
        Ok(Text::Plain(text))
    }
}

/// HotSpot writes names in the modified UTF-8 of class files.
fn from_either_utf8(bytes: &[u8]) -> String {
    cesu8::from_java_cesu8(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes)).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(bytes: &[u8]) -> String {
        let Ok(Text::Plain(text)) = Input(bytes).peek_string() else { panic!("{bytes:?} is no plain string") };
        text
    }

    #[test]
    fn the_ninth_byte_of_an_integer_is_whole() {
        assert_eq!(Input(&[0xac, 0x02]).integer().unwrap(), 300);
        assert_eq!(Input(&[0x83, 0x80, 0x80, 0]).integer().unwrap(), 3);
        assert_eq!(Input(&[0xff; 9]).integer().unwrap(), u64::MAX);
        assert!(Input(&[0xff; 8]).integer().is_err());
    }

    #[test]
    fn strings_are_read_in_every_encoding() {
        assert_eq!(text(&[UTF8, 2, 0xc3, 0xa9]), "é");
        assert_eq!(text(&[LATIN1, 1, 0xe9]), "é");
        assert_eq!(text(&[CHARS, 1, 0xe9, 0x01]), "é");
        assert_eq!(text(&[UTF8, 4, 0xf0, 0x90, 0x90, 0x80]), "𐐀");
        assert_eq!(text(&[UTF8, 6, 0xed, 0xa0, 0x81, 0xed, 0xb0, 0x80]), "𐐀");
    }

    #[test]
    fn a_long_string_is_cut() {
        let bytes = [&[UTF8, 0x80, 0x20][..], &[b'a'; 4096]].concat();
        assert_eq!(text(&bytes), "a".repeat(LONGEST_STRING) + "…");
    }
}
