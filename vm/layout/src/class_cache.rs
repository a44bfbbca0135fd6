//! Each class's memory of interface dispatch and of type checks that the display cannot answer.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use crate::address_space::stub_table;
use crate::{Address, OutOfMetadata, Slice};

/// An open hash table, filled on demand, that generated code probes:
///
/// ```text
/// entry = table + (hash(key) & mask)         read `mask` first: a table only ever grows
/// hit if the word at entry + KEY is key; the answer is at entry + VALUE
/// else go on at entry + 8, within the mask, until a key is zero
/// ```
///
/// A [`Selector`](crate::Selector) maps to the selected method, and a class to one or zero: subtype or not.
/// Entries are written whole and never change while threads run.
#[repr(C)]
pub struct ClassCache {
    pub mask: AtomicU32,
    pub table: AtomicU32,
}

impl Default for ClassCache {
    fn default() -> Self {
        // The last word of the stub table is always zero, and serves as the empty table.
        Self { mask: AtomicU32::new(0), table: AtomicU32::new(stub_table().end.0 as u32 - 8) }
    }
}

impl ClassCache {
    pub const VALUE: i32 = 0;
    pub const KEY: i32 = 4;
    pub const HASH_MULTIPLIER: u32 = 0x9e37_79b1;
    pub const HASH_SHIFT: u32 = 16;
    /// A table grows to avoid a collision until it has this many entries for each key.
    const SPARSENESS: usize = 6;

    #[inline]
    pub const fn hash(key: u32) -> u32 {
        key.wrapping_mul(Self::HASH_MULTIPLIER) >> Self::HASH_SHIFT
    }

    fn entries(&self) -> &[AtomicU64] {
        let count = self.mask.load(Ordering::Acquire) as usize / 8 + 1;
        let table = Address(self.table.load(Ordering::Acquire) as usize);
        // SAFETY: the table is published before its mask, so it has at least `count` entries.
        unsafe { std::slice::from_raw_parts(table.as_ptr(), count) }
    }

    pub fn get(&self, key: u32) -> Option<u32> {
        probe(self.entries(), key)
            .map(|entry| entry.load(Ordering::Acquire))
            .take_while(|&entry| entry != 0)
            .find(|entry| (entry >> 32) as u32 == key)
            .map(|entry| entry as u32)
    }

    /// Adds an answer. `allocate` gives so many zeroed words of the class's own arena, whose lock keeps writers apart.
    pub fn insert(
        &self,
        key: u32,
        value: u32,
        allocate: impl FnOnce(usize) -> Result<Slice<AtomicU64>, OutOfMetadata>,
    ) -> Result<(), OutOfMetadata> {
        if self.get(key).is_some() {
            return Ok(());
        }
        let old = self.entries();
        let used = || old.iter().map(|entry| entry.load(Ordering::Relaxed)).filter(|&entry| entry != 0);
        let count = used().count() + 1;
        let collides = probe(old, key).next().is_some_and(|home| home.load(Ordering::Relaxed) != 0);
        let entry = u64::from(key) << 32 | u64::from(value);
        if count * 2 <= old.len() && !(collides && old.len() < count * Self::SPARSENESS) {
            place(old, entry);
            return Ok(());
        }
        let new = allocate((old.len() * 2).max(8))?;
        used().chain([entry]).for_each(|entry| place(&new, entry));
        self.table.store(new.address(), Ordering::Release);
        self.mask.store((new.len() as u32 - 1) * 8, Ordering::Release);
        Ok(())
    }

    /// Forgets everything, since a key may be unloaded and its address used again. Only while the world is stopped.
    pub fn clear(&self) {
        let used = self.entries().iter().filter(|entry| entry.load(Ordering::Relaxed) != 0);
        used.for_each(|entry| entry.store(0, Ordering::Relaxed));
    }
}

fn probe(entries: &[AtomicU64], key: u32) -> impl Iterator<Item = &AtomicU64> {
    let home = ClassCache::hash(key) as usize / 8;
    (0..entries.len()).map(move |step| &entries[(home + step) & (entries.len() - 1)])
}

fn place(entries: &[AtomicU64], entry: u64) {
    if let Some(free) = probe(entries, (entry >> 32) as u32).find(|slot| slot.load(Ordering::Relaxed) == 0) {
        free.store(entry, Ordering::Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Arena;

    #[test]
    fn answers_survive_growth_until_cleared() {
        crate::address_space::reserve().unwrap();
        let (cache, mut arena) = (ClassCache::default(), Arena::default());
        let keys = (1..200).map(|n| 0x4500_0000 + n * 256);
        keys.clone().for_each(|key| cache.insert(key, key / 3, |count| arena.words(count)).unwrap());
        assert!(keys.clone().all(|key| cache.get(key) == Some(key / 3)));
        assert_eq!(cache.get(0x4500_0000), None);
        cache.clear();
        assert!(keys.clone().all(|key| cache.get(key).is_none()));
    }
}
