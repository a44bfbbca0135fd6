//! Which names (JVMS 4.2) and descriptors (JVMS 4.3) are legal.

use super::{Parser, Result, format_error, text};
use crate::{Error, Version, descriptor};

const MAX_DIMENSIONS: usize = 255;

// The sorts of names that a byte may not appear in.
const CLASS: u8 = 1;
const FIELD: u8 = 2;
const METHOD: u8 = 4;
/// Before Java 5, names had to be Java identifiers. Any character outside ASCII passes here, because which of them are
/// letters depends on the class library's version of Unicode.
const IDENTIFIER: u8 = 8;

const FORBIDDEN_IN: [u8; 256] = {
    let mut sorts = [0; 256];
    let mut byte = 0u8;
    while byte < 128 {
        sorts[byte as usize] = match byte {
            b'.' | b';' | b'[' => CLASS | FIELD | METHOD | IDENTIFIER,
            b'/' => FIELD | METHOD,
            b'<' | b'>' => METHOD | IDENTIFIER,
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' => 0,
            _ => IDENTIFIER,
        };
        byte += 1;
    }
    sorts
};

impl Parser<'_, '_> {
    fn checks_names(&self) -> bool {
        !self.options.trusted && !self.options.relaxed_names
    }

    pub(super) fn check_class_name(&self, name: &[u8]) -> Result {
        if self.checks_names() {
            let legal = match name {
                [b'[', ..] => self.skip_field_type(name)?.is_some_and(<[u8]>::is_empty),
                _ => self.is_class_name(name),
            };
            require!(self, legal, "Illegal class name \"{}\"", text(name));
        }
        Ok(())
    }

    pub(super) fn check_field_name(&self, name: &[u8]) -> Result {
        if !self.checks_names() || self.is_name(name, FIELD) {
            return Ok(());
        }
        Err(format_error(format!("Illegal field name \"{}\" in class {}", text(name), self.class_name())))
    }

    pub(super) fn check_method_name(&self, name: &[u8]) -> Result {
        if !self.checks_names() || matches!(name, b"<init>" | b"<clinit>") || self.is_name(name, METHOD) {
            return Ok(());
        }
        Err(format_error(format!("Illegal method name \"{}\" in class {}", text(name), self.class_name())))
    }

    pub(super) fn check_field_descriptor(&self, name: &[u8], descriptor: &[u8]) -> Result {
        if self.options.trusted || self.skip_field_type(descriptor)?.is_some_and(<[u8]>::is_empty) {
            return Ok(());
        }
        Err(self.illegal_descriptor("Field", name, descriptor))
    }

    /// Returns how many slots the parameters take, or 0 if the class is trusted.
    pub(super) fn check_method_descriptor(&self, name: &[u8], descriptor: &[u8]) -> Result<usize> {
        if self.options.trusted {
            return Ok(0);
        }
        let illegal = || self.illegal_descriptor("Method", name, descriptor);
        if name == b"<clinit>" && descriptor != b"()V" && self.major >= Version::JAVA_7 {
            return Err(illegal());
        }
        let mut rest = descriptor.strip_prefix(b"(").ok_or_else(illegal)?;
        let mut slots = 0;
        while let Some(after) = self.skip_field_type(rest)? {
            slots += descriptor::field_type(rest).slots();
            rest = after;
        }
        let result = rest.strip_prefix(b")").ok_or_else(illegal)?;
        let may_return_value = !name.starts_with(b"<");
        let legal = result == b"V" || may_return_value && self.skip_field_type(result)?.is_some_and(<[u8]>::is_empty);
        if legal { Ok(slots) } else { Err(illegal()) }
    }

    #[cold]
    pub(super) fn illegal_descriptor(&self, user: &str, name: &[u8], descriptor: &[u8]) -> Error {
        let (name, class, descriptor) = (text(name), self.class_name(), text(descriptor));
        format_error(format!("{user} \"{name}\" in class {class} has illegal signature \"{descriptor}\""))
    }

    /// What follows the field type that `text` starts with, if it starts with one.
    #[inline]
    fn skip_field_type<'t>(&self, text: &'t [u8]) -> Result<Option<&'t [u8]>> {
        let dimensions = descriptor::dimensions(text);
        require!(self, dimensions <= MAX_DIMENSIONS, "Array type descriptor has more than 255 dimensions");
        Ok(match &text[dimensions..] {
            [b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z', rest @ ..] => Some(rest),
            [b'L', rest @ ..] => {
                let Some(end) = rest.iter().position(|&byte| byte == b';') else { return Ok(None) };
                let legal = self.is_class_name(&rest[..end]);
                let has_own_message = self.major >= Version::JAVA_5;
                require!(
                    self,
                    legal || !has_own_message,
                    "Class name is empty or contains illegal character in descriptor"
                );
                legal.then_some(&rest[end + 1..])
            }
            _ => None,
        })
    }

    #[inline]
    fn is_name(&self, name: &[u8], sort: u8) -> bool {
        let Some(first) = name.first() else { return false };
        let forbidden_in = name.iter().fold(0, |sorts, &byte| sorts | FORBIDDEN_IN[usize::from(byte)]);
        let is_identifier = || forbidden_in & IDENTIFIER == 0 && !first.is_ascii_digit();
        forbidden_in & sort == 0 && (self.major >= Version::JAVA_5 || is_identifier())
    }

    #[inline]
    fn is_class_name(&self, name: &[u8]) -> bool {
        if !self.is_name(name, CLASS) {
            return false;
        }
        let pairs = name.iter().zip(&name[1..]);
        let has_empty_part = pairs.fold(false, |found, (&a, &b)| found | (a == b'/') & (b == b'/'));
        let has_outer_slash = name.starts_with(b"/") || name.ends_with(b"/");
        !has_empty_part && (!has_outer_slash || self.major < Version::JAVA_5)
    }
}
