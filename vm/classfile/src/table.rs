//! Tables of fixed-size entries, which stay in the class file and are decoded as they are read.

use std::fmt;
use std::marker::PhantomData;

/// An entry of a [`Table`].
pub trait Entry: Copy {
    const SIZE: usize;

    /// Decodes exactly `SIZE` bytes.
    fn read(bytes: &[u8]) -> Self;
}

impl Entry for u16 {
    const SIZE: usize = 2;

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        Self::from_be_bytes([bytes[0], bytes[1]])
    }
}

/// Defines structs of `u2` items, in the order that the class file has them.
macro_rules! entries {
    ($($(#[$doc:meta])* pub struct $name:ident { $($(#[$field_doc:meta])* pub $field:ident: u16,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(C)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: u16,)*
        }

        impl $crate::table::Entry for $name {
            const SIZE: usize = size_of::<Self>();

            #[inline]
            fn read(bytes: &[u8]) -> Self {
                Self { $($field: u16::read(&bytes[std::mem::offset_of!(Self, $field)..]),)* }
            }
        }
    )*};
}
pub(crate) use entries;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Table<'a, T> {
    bytes: &'a [u8],
    entry: PhantomData<T>,
}

impl<'a, T: Entry> Table<'a, T> {
    /// The table whose entries are `bytes`, which has no count in front.
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, entry: PhantomData }
    }

    pub const fn as_bytes(self) -> &'a [u8] {
        self.bytes
    }

    pub const fn len(self) -> usize {
        self.bytes.len() / T::SIZE
    }

    pub const fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub fn get(self, index: usize) -> Option<T> {
        self.bytes.chunks_exact(T::SIZE).nth(index).map(T::read)
    }

    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = T> + DoubleEndedIterator + Clone {
        self.bytes.chunks_exact(T::SIZE).map(T::read)
    }
}

impl<T: Entry> Default for Table<'_, T> {
    fn default() -> Self {
        Self::new(&[])
    }
}

impl<T: Entry + fmt::Debug> fmt::Debug for Table<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// The entries of an attribute that may appear many times. It seldom does, so the first table needs no allocation.
#[derive(Clone, Debug)]
pub struct Tables<'a, T: Entry> {
    first: Table<'a, T>,
    others: Vec<Table<'a, T>>,
}

impl<'a, T: Entry> Tables<'a, T> {
    pub(crate) fn push(&mut self, table: Table<'a, T>) {
        if self.first.is_empty() {
            self.first = table;
        } else {
            self.others.push(table);
        }
    }

    pub fn len(&self) -> usize {
        self.others.iter().fold(self.first.len(), |sum, table| sum + table.len())
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = T> + Clone {
        self.first.iter().chain(self.others.iter().flat_map(|table| table.iter()))
    }
}

impl<T: Entry> Default for Tables<'_, T> {
    fn default() -> Self {
        Self { first: Table::default(), others: Vec::new() }
    }
}
