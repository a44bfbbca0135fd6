//! Reading a `java.lang.String`.

use std::ops::Range;

use bromo_classfile::mutf8;

use crate::arrays::Elements;
use crate::field::{Field, Reference};
use crate::handle::{Handle, HandleScope};

/// How a string's bytes are to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Coder {
    Latin1,
    Utf16,
}

/// A scope that knows the fields of `java.lang.String`.
pub trait StringScope<'s>: HandleScope<'s> {
    /// `value` and `coder`
    fn string_fields(&self) -> (Field<Reference>, Field<i8>);
}

/// These panic if the object is not a string.
impl Handle<'_> {
    /// A string whose constructor has not run is empty.
    #[track_caller]
    pub fn string_contents<'a, 's>(self, scope: &'a impl StringScope<'s>) -> (Coder, Elements<'a, u8>) {
        let (value, coder) = scope.string_fields();
        let coder = if self.get(scope, coder) == 0 { Coder::Latin1 } else { Coder::Utf16 };
        let slot = self.slot_of(scope, value);
        // SAFETY: nothing moves while the scope is borrowed, so the field serves as a root. Without an array there,
        // the string itself does, which has no elements.
        let array = slot.load().map_or(self, |_| unsafe { Handle::of_root(slot) });
        (coder, array.elements(scope))
    }

    /// In UTF-16 code units.
    #[track_caller]
    pub fn string_length<'s>(self, scope: &impl StringScope<'s>) -> usize {
        let (coder, bytes) = self.string_contents(scope);
        bytes.len() >> coder as u8
    }

    #[track_caller]
    pub fn string_units<'a, 's, S: StringScope<'s>>(
        self,
        scope: &'a S,
    ) -> impl ExactSizeIterator<Item = u16> + Clone + use<'a, S> {
        self.units_in(scope, 0..self.string_length(scope))
    }

    /// The range must lie within the string.
    #[track_caller]
    pub fn units_in<'a, 's, S: StringScope<'s>>(
        self,
        scope: &'a S,
        range: Range<usize>,
    ) -> impl ExactSizeIterator<Item = u16> + Clone + use<'a, S> {
        let (coder, bytes) = self.string_contents(scope);
        let unit = move |index| match coder {
            Coder::Latin1 => bytes.get(index).into(),
            Coder::Utf16 => u16::from_ne_bytes([bytes.get(2 * index), bytes.get(2 * index + 1)]),
        };
        range.map(unit)
    }

    /// The string's own bytes, if they are modified UTF-8 as they lie. Those of most strings are.
    #[track_caller]
    pub fn as_mutf8<'a, 's>(self, scope: &'a impl StringScope<'s>) -> Option<&'a [u8]> {
        self.part_as_mutf8(scope, 0..self.string_length(scope))
    }

    /// The same for a range, which must lie within the string.
    #[track_caller]
    pub fn part_as_mutf8<'a, 's>(self, scope: &'a impl StringScope<'s>, range: Range<usize>) -> Option<&'a [u8]> {
        let (Coder::Latin1, bytes) = self.string_contents(scope) else { return None };
        // SAFETY: a string does not change.
        let part = unsafe { bytes.part(range).as_slice() };
        (part.is_ascii() && !part.contains(&0)).then_some(part)
    }

    #[track_caller]
    pub fn to_mutf8<'s>(self, scope: &impl StringScope<'s>) -> Vec<u8> {
        self.as_mutf8(scope).map_or_else(|| mutf8::from_utf16(self.string_units(scope)), <[u8]>::to_vec)
    }

    /// Lone surrogates become the replacement character.
    #[track_caller]
    pub fn to_text<'s>(self, scope: &impl StringScope<'s>) -> String {
        char::decode_utf16(self.string_units(scope)).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }
}
