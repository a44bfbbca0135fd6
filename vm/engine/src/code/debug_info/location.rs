//! A location as one word, and any constant after it.

use bromo_runtime::{Location, VirtualId};

use super::record::{Reader, Writer};

/// A location's first word has its kind in so many low bits, and any small operand above them.
const KIND_BITS: u32 = 4;

pub(super) fn write(words: &mut Writer, location: &Location) {
    let (kind, operand, rest): (u32, i32, &[u32]) = match *location {
        Location::Dead => (0, 0, &[]),
        Location::Register(number) => (1, number.into(), &[]),
        Location::NarrowRegister(number) => (2, number.into(), &[]),
        Location::FloatRegister(number) => (3, number.into(), &[]),
        Location::DoubleRegister(number) => (4, number.into(), &[]),
        Location::Stack(offset) => (5, offset, &[]),
        Location::WideStack(offset) => (6, offset, &[]),
        Location::Virtual(id) => (7, id.0 as i32, &[]),
        Location::Narrow(bits) => (8, 0, &[bits]),
        Location::Wide(ref halves) => (9, 0, halves),
        Location::Object(constant) => (10, 0, &[constant.0.bits()]),
    };
    words.word((operand as u32) << KIND_BITS | kind);
    words.words(rest.iter().copied());
}

#[inline]
pub(super) fn read(words: &mut Reader<'_>) -> Location {
    let word = words.word();
    let operand = word as i32 >> KIND_BITS;
    match word % (1 << KIND_BITS) {
        0 => Location::Dead,
        1 => Location::Register(operand as u8),
        2 => Location::NarrowRegister(operand as u8),
        3 => Location::FloatRegister(operand as u8),
        4 => Location::DoubleRegister(operand as u8),
        5 => Location::Stack(operand),
        6 => Location::WideStack(operand),
        7 => Location::Virtual(VirtualId(operand as u32)),
        8 => Location::Narrow(words.word()),
        9 => Location::Wide([words.word(), words.word()]),
        _ => Location::Object(words.constant()),
    }
}
