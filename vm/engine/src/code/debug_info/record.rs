//! A record is a run of 32-bit words. A stack walk reads the few that it needs where they lie, and allocates nothing.

use bromo_layout::{Address, Cell, Meta};
use bromo_runtime::ObjectConstant;

#[derive(Default)]
pub(super) struct Writer(pub Vec<u8>);

impl Writer {
    pub fn word(&mut self, word: u32) {
        self.0.extend(word.to_le_bytes());
    }

    pub fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        for word in words {
            self.word(word);
        }
    }

    /// Writes the length, and then the items.
    pub fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.word(items.len() as u32);
        for item in items {
            write(self, item);
        }
    }
}

pub(super) struct Reader<'a>(std::slice::Iter<'a, [u8; 4]>);

impl<'a> Reader<'a> {
    /// # Safety
    /// The record is read as it was written, and the metadata that it names is loaded.
    #[inline]
    pub unsafe fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.as_chunks().0.iter())
    }

    #[inline]
    pub fn word(&mut self) -> u32 {
        u32::from_le_bytes(*self.0.next().expect("a record is read as it was written"))
    }

    #[inline]
    pub fn id<T>(&mut self) -> Meta<T> {
        // SAFETY: the contract of `new`.
        unsafe { Meta::from_bits(self.word()) }.expect("an id is not zero")
    }

    pub fn constant(&mut self) -> ObjectConstant {
        ObjectConstant(Cell::from_address(Address(self.word() as usize)).expect("a constant has a cell"))
    }
}
