//! The tables of an archive, as a run of 32-bit words. They are read back in the order in which they were written.

use bromo_layout::{Address, Bytes, Cell, Meta, Symbol};

use crate::classes::symbol;

#[derive(Default)]
pub struct Writer(Vec<u32>);

impl Writer {
    pub fn word(&mut self, word: u32) {
        self.0.push(word);
    }

    pub fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        self.0.extend(words);
    }

    pub fn size(&self) -> Bytes {
        Bytes(size_of_val(&self.0[..]))
    }

    pub fn id<T>(&mut self, id: Meta<T>) {
        self.word(id.bits());
    }

    pub fn cell(&mut self, cell: Option<Cell>) {
        self.word(cell.map_or(0, Cell::bits));
    }

    /// As a symbol, so it must come before the table of those.
    pub fn text(&mut self, text: Option<&str>) {
        self.word(text.map_or(0, |text| symbol(text).0.bits()));
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.word(bytes.len() as u32);
        self.0.extend(bytes.chunks(4).map(|chunk| chunk.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte))));
    }

    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        let at = self.0.len();
        self.word(0);
        self.0[at] = items.into_iter().map(|item| write(self, item)).count() as u32;
    }

    /// For the entries of a hash table, whose own order is no function of what it holds.
    pub fn sorted<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        let mut entries = Vec::new();
        for item in items {
            let mut entry = Self::default();
            write(&mut entry, item);
            entries.push(entry.0);
        }
        entries.sort();
        self.list(entries, |all, entry| all.0.extend(entry));
    }

    pub fn finish(self) -> Vec<u8> {
        self.0.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}

pub struct Reader<'a>(std::slice::Iter<'a, [u8; 4]>);

impl<'a> Reader<'a> {
    /// # Safety
    /// A [`Writer`] wrote the bytes with the same calls, and the metadata that they name is mapped before it is used.
    pub unsafe fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.as_chunks().0.iter())
    }

    #[inline]
    pub fn word(&mut self) -> u32 {
        u32::from_le_bytes(*self.0.next().expect("tables are read as they were written"))
    }

    #[inline]
    pub fn optional_id<T>(&mut self) -> Option<Meta<T>> {
        // SAFETY: the contract of `new`.
        unsafe { Meta::from_bits(self.word()) }
    }

    pub fn id<T>(&mut self) -> Meta<T> {
        self.optional_id().expect("an id is not zero")
    }

    pub fn symbol(&mut self) -> Symbol {
        Symbol(self.id())
    }

    pub fn cell(&mut self) -> Option<Cell> {
        Cell::from_address(Address(self.word() as usize))
    }

    pub fn text(&mut self) -> Option<String> {
        self.optional_id().map(|id| String::from_utf8_lossy(Symbol(id).bytes()).into_owned())
    }

    pub fn bytes(&mut self) -> &'a [u8] {
        let length = self.word() as usize;
        let (taken, rest) = self.0.as_slice().split_at(length.div_ceil(4));
        self.0 = rest.iter();
        &taken.as_flattened()[..length]
    }

    /// A list of at most one item.
    pub fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.word() != 0).then(|| read(self))
    }

    /// The items of a list, which must all be taken.
    pub fn each<T>(&mut self, mut read: impl FnMut(&mut Self) -> T) -> impl Iterator<Item = T> {
        (0..self.word()).map(move |_| read(self))
    }

    pub fn list<T, C: FromIterator<T>>(&mut self, read: impl FnMut(&mut Self) -> T) -> C {
        self.each(read).collect()
    }
}
