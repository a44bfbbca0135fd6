//! How an archive stores the tables that lie outside the arenas: through `serde`, in the format of `postcard`.
//!
//! A [`Meta`] cannot be deserialised, since any bytes would then make one. Tables hold a [`Saved`] in its place.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::num::NonZeroU32;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Address, Cell, Meta, Slice, Symbol};

/// The bytes of a table. Equal values give equal bytes, so the entries of a hash table have to be sorted first.
pub fn encode(table: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(table).expect("plain data can be serialised")
}

/// The table that `bytes` start with, and the rest of them. `None` if they are not what [`encode`] makes of a `T`.
pub fn decode_first<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<(T, &'a [u8])> {
    postcard::take_from_bytes(bytes).ok()
}

/// The same, without the rest.
pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    decode_first(bytes).map(|(table, _)| table)
}

/// The id of a `T` in an archive's metadata. Ids are ordered by address.
pub struct Saved<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T> Saved<T> {
    /// # Safety
    /// It was made from a [`Meta`] of this process, or of the dump whose metadata this process has mapped.
    #[inline]
    pub unsafe fn get(self) -> Meta<T> {
        // SAFETY: the caller's contract.
        unsafe { Meta::from_bits(self.0.get()) }.expect("it is not zero")
    }

    /// Saves each id, in the order given.
    pub fn all(ids: impl IntoIterator<Item = Meta<T>>) -> Vec<Self> {
        ids.into_iter().map(Self::from).collect()
    }

    /// Saves each id, in an order that does not depend on the one given.
    pub fn sorted(ids: impl IntoIterator<Item = Meta<T>>) -> Vec<Self> {
        let mut saved = Self::all(ids);
        saved.sort();
        saved
    }

    /// # Safety
    /// As for [`get`](Self::get), for each.
    pub unsafe fn get_all(saved: Vec<Self>) -> Vec<Meta<T>> {
        // SAFETY: the caller's contract.
        saved.into_iter().map(|id| unsafe { id.get() }).collect()
    }
}

pub type SavedSymbol = Saved<Slice<u8>>;

impl SavedSymbol {
    /// # Safety
    /// As for [`get`](Self::get).
    #[inline]
    pub unsafe fn symbol(self) -> Symbol {
        // SAFETY: the caller's contract.
        Symbol(unsafe { self.get() })
    }
}

impl<T> From<Meta<T>> for Saved<T> {
    fn from(id: Meta<T>) -> Self {
        Self(NonZeroU32::new(id.bits()).expect("an id is not zero"), PhantomData)
    }
}

impl<T> Clone for Saved<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Saved<T> {}

impl<T> PartialEq for Saved<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Saved<T> {}

impl<T> PartialOrd for Saved<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Saved<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

/// An address is large, so four bytes are shorter than a variable-length number, and quicker to read.
impl<T> Serialize for Saved<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.get().to_le_bytes().serialize(serializer)
    }
}

impl<'de, T> Deserialize<'de> for Saved<T> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bits = NonZeroU32::new(u32::from_le_bytes(Deserialize::deserialize(deserializer)?));
        bits.map(|bits| Self(bits, PhantomData)).ok_or_else(|| D::Error::custom("an id is zero"))
    }
}

impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.bits().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Cell {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let address = Address(u32::deserialize(deserializer)? as usize);
        Self::from_address(address).ok_or_else(|| D::Error::custom("an address is not that of a cell"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_come_back_and_damaged_bytes_are_refused() {
        let ids: Vec<Saved<u8>> = [64, 0x7fff_fff8].map(|bits| Saved(bits.try_into().unwrap(), PhantomData)).into();
        let bytes = encode(&ids);
        assert_eq!(bytes, [2, 64, 0, 0, 0, 0xf8, 0xff, 0xff, 0x7f]);
        assert!(decode::<Vec<Saved<u8>>>(&bytes) == Some(ids));
        for length in 0..bytes.len() {
            assert!(decode::<Vec<Saved<u8>>>(&bytes[..length]).is_none(), "cut at {length}");
        }
        assert!(decode::<Saved<u8>>(&[0; 4]).is_none());
    }
}
