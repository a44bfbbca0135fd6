//! A hash table of metadata that is read without a lock.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use bromo_layout::saved::Saved;
use bromo_layout::{Arena, AtomicMeta, Meta, OutOfMetadata, Slice};
use crossbeam_epoch::{self as epoch, Atomic, Owned, Shared};

/// Each entry is zero, or a hash above an id. At most half are used.
struct Entries(Box<[AtomicU64]>);

fn probe(entries: &[AtomicU64], hash: u32) -> impl Iterator<Item = &AtomicU64> {
    (hash as usize..).map(|index| &entries[index & (entries.len() - 1)])
}

impl Entries {
    fn place(&self, entry: u64) {
        if let Some(free) = probe(&self.0, (entry >> 32) as u32).find(|slot| slot.load(Ordering::Relaxed) == 0) {
            free.store(entry, Ordering::Release);
        }
    }
}

/// Writers must be kept apart by a lock of the owner's. An outgrown array is freed once its readers are done.
pub(crate) struct IdTable<T> {
    entries: Atomic<Entries>,
    count: AtomicUsize,
    /// The entries that came from an archive, which stay where they lie.
    archived: AtomicMeta<Slice<AtomicU64>>,
    item: PhantomData<fn() -> T>,
}

impl<T> Default for IdTable<T> {
    fn default() -> Self {
        Self { entries: Atomic::null(), count: AtomicUsize::new(0), archived: AtomicMeta::default(), item: PhantomData }
    }
}

/// What [`IdTable::freeze`] has made, as an archive stores it.
pub(crate) type SavedTable = Saved<Slice<AtomicU64>>;

impl<T> IdTable<T> {
    fn current<'a>(&self, guard: &'a epoch::Guard) -> Option<&'a Entries> {
        // SAFETY: an array is destroyed only through the epoch, which the guard holds back.
        unsafe { self.entries.load(Ordering::Acquire, guard).as_ref() }
    }

    pub fn find(&self, hash: u32, is_wanted: impl Fn(Meta<T>) -> bool) -> Option<Meta<T>> {
        let archived = self.archived.load().and_then(|entries| Self::search(entries.items(), hash, &is_wanted));
        archived.or_else(|| Self::search(&self.current(&epoch::pin())?.0, hash, &is_wanted))
    }

    pub fn all(&self) -> Vec<Meta<T>> {
        let guard = epoch::pin();
        let archived = self.archived.load().into_iter().flat_map(|entries| entries.items());
        let entries = archived.chain(self.current(&guard).into_iter().flat_map(|entries| &entries.0));
        // SAFETY: each is zero, or `insert` stored the id of a `T`.
        entries.filter_map(|entry| unsafe { Meta::from_bits(entry.load(Ordering::Acquire) as u32) }).collect()
    }

    /// A copy of the entries, for an archive.
    pub fn freeze(&self, arena: &mut Arena) -> Result<Meta<Slice<AtomicU64>>, OutOfMetadata> {
        let guard = epoch::pin();
        let empty = [AtomicU64::new(0)];
        let entries = self.current(&guard).map_or(&empty[..], |entries| &entries.0);
        let copy = arena.constants(entries.iter().map(|entry| AtomicU64::new(entry.load(Ordering::Relaxed))))?;
        arena.constant(copy)
    }

    pub fn adopt(&self, frozen: Meta<Slice<AtomicU64>>) {
        self.archived.store(frozen);
    }

    /// Moves the archived entries in with the others, and drops those that are not kept. There are no readers meanwhile.
    pub fn retain_archived(&self, is_kept: impl Fn(Meta<T>) -> bool) {
        let guard = epoch::pin();
        let archived = self.archived.take().into_iter().flat_map(|entries| entries.items());
        let all = archived.chain(self.current(&guard).into_iter().flat_map(|entries| &entries.0));
        let all: Vec<_> = all.map(|entry| entry.load(Ordering::Relaxed)).collect();
        self.clear();
        for entry in all {
            // SAFETY: it is zero, or `insert` stored the id of a `T`.
            if let Some(id) = unsafe { Meta::from_bits(entry as u32) }.filter(|&id| is_kept(id)) {
                self.insert((entry >> 32) as u32, id);
            }
        }
    }

    fn search(entries: &[AtomicU64], hash: u32, is_wanted: impl Fn(Meta<T>) -> bool) -> Option<Meta<T>> {
        probe(entries, hash)
            .map(|entry| entry.load(Ordering::Acquire))
            .take_while(|&entry| entry != 0)
            .filter(|entry| (entry >> 32) as u32 == hash)
            // SAFETY: `insert` stored the id of a `T`, and the table is cleared before that is unloaded.
            .filter_map(|entry| unsafe { Meta::from_bits(entry as u32) })
            .find(|&id| is_wanted(id))
    }

    pub fn insert(&self, hash: u32, id: Meta<T>) {
        let (guard, entry) = (epoch::pin(), u64::from(hash) << 32 | u64::from(id.bits()));
        let count = self.count.fetch_add(1, Ordering::Relaxed) + 1;
        let old = self.current(&guard);
        if let Some(entries) = old.filter(|entries| count * 2 <= entries.0.len()) {
            return entries.place(entry);
        }
        let grown = Entries((0..(count * 2).next_power_of_two().max(16)).map(|_| AtomicU64::new(0)).collect());
        let kept = old.into_iter().flat_map(|old| &old.0).map(|entry| entry.load(Ordering::Relaxed));
        kept.chain([entry]).filter(|&entry| entry != 0).for_each(|entry| grown.place(entry));
        self.replace(Owned::new(grown).into_shared(&guard), &guard);
    }

    /// Takes out an entry that is not an archive's. There are no readers meanwhile.
    pub fn remove(&self, hash: u32, id: Meta<T>) {
        let (guard, entry) = (epoch::pin(), u64::from(hash) << 32 | u64::from(id.bits()));
        let Some(entries) = self.current(&guard) else { return };
        let mut run = probe(&entries.0, hash).take_while(|slot| slot.load(Ordering::Relaxed) != 0);
        let Some(slot) = run.find(|slot| slot.load(Ordering::Relaxed) == entry) else { return };
        slot.store(0, Ordering::Relaxed);
        self.count.fetch_sub(1, Ordering::Relaxed);
        // A search stops at the gap, so the entries behind it are placed again.
        for later in run {
            entries.place(later.swap(0, Ordering::Relaxed));
        }
    }

    pub fn clear(&self) {
        self.count.store(0, Ordering::Relaxed);
        self.replace(Shared::null(), &epoch::pin());
    }

    fn replace(&self, new: Shared<'_, Entries>, guard: &epoch::Guard) {
        let old = self.entries.swap(new, Ordering::AcqRel, guard);
        if !old.is_null() {
            // SAFETY: no new reader can reach the old array.
            unsafe { guard.defer_destroy(old) };
            guard.flush();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colliding_entries_are_found_after_growth() {
        let (table, numbers) = (IdTable::default(), Arena::default().constants(0..500u32).unwrap());
        numbers.ids().for_each(|id| table.insert(*id % 7, id));
        assert!(numbers.ids().all(|id| table.find(*id % 7, |found| *found == *id) == Some(id)));
        assert!(table.find(3, |found| *found == 500).is_none());
        table.clear();
        assert!(table.find(0, |_| true).is_none());
    }

    #[test]
    fn a_removal_hides_no_other_entry() {
        let (table, numbers) = (IdTable::default(), Arena::default().constants(0..500u32).unwrap());
        // These collide, around the end of the array.
        let hash = |number: u32| (number % 7 * 20).wrapping_sub(60);
        for id in numbers.ids() {
            table.insert(hash(*id), id);
        }
        for id in numbers.ids().step_by(3) {
            table.remove(hash(*id), id);
        }
        assert!(numbers.ids().all(|id| table.find(hash(*id), |found| found == id).is_none() == id.is_multiple_of(3)));
    }
}
