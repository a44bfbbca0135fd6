//! Names, descriptors and string constants.

use std::fmt;

use crate::{Meta, Slice};

/// Interned modified UTF-8. Symbols with the same bytes are the same symbol.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Symbol(pub Meta<Slice<u8>>);

impl Symbol {
    #[inline]
    pub fn bytes(self) -> &'static [u8] {
        self.0.items()
    }

    #[inline]
    pub fn is(self, text: &str) -> bool {
        self.bytes() == text.as_bytes()
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&bromo_classfile::mutf8::to_str_lossy(self.bytes()))
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
