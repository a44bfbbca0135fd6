//! A cursor over big-endian bytes.

use crate::table::{Entry, Table};
use crate::{Error, ErrorKind};

/// The input ended too soon.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Truncated;

impl From<Truncated> for Error {
    #[cold]
    fn from(_: Truncated) -> Self {
        Self::new(ErrorKind::ClassFormat, "Truncated class file")
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn bytes(&mut self, length: usize) -> Result<&'a [u8], Truncated> {
        self.0.split_off(..length).ok_or(Truncated)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Truncated> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(Truncated)?;
        self.0 = rest;
        Ok(*bytes)
    }

    #[inline]
    pub fn u1(&mut self) -> Result<u8, Truncated> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u2(&mut self) -> Result<u16, Truncated> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u4(&mut self) -> Result<u32, Truncated> {
        self.array().map(u32::from_be_bytes)
    }

    /// A `u2` count, and that many entries.
    #[inline]
    pub fn table<T: Entry>(&mut self) -> Result<Table<'a, T>, Truncated> {
        let count = usize::from(self.u2()?);
        self.bytes(count * T::SIZE).map(Table::new)
    }

    /// An empty vector for `count` items of `size` bytes or more. A false count reserves no more than the input holds.
    pub fn vec_for<T>(&self, count: u16, size: usize) -> Vec<T> {
        Vec::with_capacity(usize::from(count).min(self.0.len() / size + 1))
    }
}
