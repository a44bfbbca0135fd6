//! Dividing the range for arenas into chunks, whose sizes are powers of two.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use parking_lot::Mutex;

use crate::address_space::{self, arenas};
use crate::{Address, Bytes};

pub(crate) const SMALLEST_CHUNK: usize = 1 << 10;
/// How often the size of an arena's chunks doubles.
pub(crate) const GROWTH_STEPS: usize = 6;
/// Only a single large record gets more. Chunks are aligned to their size, or to this.
const LARGEST_CHUNK: usize = SMALLEST_CHUNK << GROWTH_STEPS;

/// The end of the range is kept for symbols, since most of what makes one has no way to fail.
pub fn symbol_reserve() -> Bytes {
    Bytes::mib(32).min(Bytes(arenas().size().0 / 8))
}

/// The address range for metadata is used up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMetadata;

/// What has become of the range for arenas. An archive's part is in none of these figures.
#[derive(Clone, Copy, Debug)]
pub struct ArenaUsage {
    /// What arenas hold, other than that of symbols.
    pub classes: Bytes,
    /// Has been freed, in pieces that are large enough for any arena.
    pub reusable: Bytes,
    /// Has never been used.
    pub untouched: Bytes,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum User {
    #[default]
    Classes,
    Symbols,
}

#[derive(Clone, Copy)]
pub(crate) struct Chunk {
    pub start: usize,
    pub size: usize,
    /// Whether it was known to be all zeros.
    pub is_fresh: bool,
}

pub(crate) struct ChunkPool {
    pub top: usize,
    /// The starts of free chunks, by size.
    free: BTreeMap<usize, Vec<usize>>,
    held_for_classes: usize,
}

pub(crate) static POOL: LazyLock<Mutex<ChunkPool>> = LazyLock::new(|| Mutex::new(ChunkPool::new()));

impl ChunkPool {
    fn new() -> Self {
        // This settles where the range lies. If it fails, so does every request for a chunk.
        let _ = address_space::reserve();
        Self { top: arenas().start.0, free: BTreeMap::new(), held_for_classes: 0 }
    }

    pub fn take(&mut self, size: usize, user: User) -> Option<Chunk> {
        let end = if user == User::Symbols { arenas().end } else { arenas().end - symbol_reserve() };
        let chunk = self.reuse(size).or_else(|| self.advance(size, end)).or_else(|| self.split(size))?;
        self.held_for_classes += if user == User::Classes { size } else { 0 };
        Some(chunk)
    }

    pub fn give_back(&mut self, chunk: Chunk, user: User) {
        self.held_for_classes -= if user == User::Classes { chunk.size } else { 0 };
        self.add_free(chunk.start, chunk.start + chunk.size);
    }

    fn reuse(&mut self, size: usize) -> Option<Chunk> {
        self.free.get_mut(&size)?.pop().map(|start| Chunk { start, size, is_fresh: false })
    }

    fn advance(&mut self, size: usize, end: Address) -> Option<Chunk> {
        // The kernel maps a file in aligned runs of pages, and each run of an archive should hold one kind of record.
        let start = self.top.next_multiple_of(size.min(LARGEST_CHUNK));
        if size > end.0.saturating_sub(start) {
            return None;
        }
        address_space::reserve().ok()?.arenas.commit(Address(start + size)).ok()?;
        self.add_free(self.top, start);
        self.top = start + size;
        Some(Chunk { start, size, is_fresh: true })
    }

    fn split(&mut self, size: usize) -> Option<Chunk> {
        let (start, found) = self.free.range_mut(size..).find_map(|(&found, starts)| Some((starts.pop()?, found)))?;
        self.add_free(start + size, start + found);
        Some(Chunk { start, size, is_fresh: false })
    }

    /// In as few chunks as their alignment allows.
    fn add_free(&mut self, mut start: usize, end: usize) {
        while start < end {
            let most = 1 << (end - start).ilog2();
            let size = if start.is_multiple_of(LARGEST_CHUNK) { most } else { (1 << start.trailing_zeros()).min(most) };
            self.free.entry(size).or_default().push(start);
            start += size;
        }
    }

    pub fn coalesce(&mut self) {
        let mut spans = Vec::new();
        for (size, starts) in std::mem::take(&mut self.free) {
            spans.extend(starts.into_iter().map(|start| start..start + size));
        }
        spans.sort_unstable_by_key(|span| span.start);
        for run in spans.chunk_by(|earlier, later| earlier.end == later.start) {
            self.add_free(run[0].start, run[run.len() - 1].end);
        }
    }

    pub fn usage(&self) -> ArenaUsage {
        ArenaUsage {
            classes: Bytes(self.held_for_classes),
            reusable: Bytes(self.free.range(LARGEST_CHUNK..).map(|(size, starts)| size * starts.len()).sum()),
            untouched: arenas().end - Address(self.top),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(pool: &mut ChunkPool, size: usize) -> Vec<Chunk> {
        std::iter::from_fn(|| pool.take(size, User::Classes)).collect()
    }

    #[test]
    fn a_range_that_was_full_of_one_size_serves_any_other() {
        let (mut pool, room) = (ChunkPool::new(), arenas().size() - symbol_reserve());
        for size in [4 << 10, 1 << 20, 16 << 10] {
            let chunks = fill(&mut pool, size);
            let starts: std::collections::BTreeSet<_> = chunks.iter().map(|chunk| chunk.start).collect();
            assert_eq!(starts.len() * size, room.0);
            assert!(starts.iter().all(|start| (start - arenas().start.0).is_multiple_of(size)));
            assert_eq!(pool.usage().classes, room);
            for chunk in chunks {
                pool.give_back(chunk, User::Classes);
            }
            pool.coalesce();
            assert_eq!(pool.usage().reusable, room);
        }
    }

    #[test]
    fn symbols_have_room_when_classes_have_none() {
        let mut pool = ChunkPool::new();
        fill(&mut pool, LARGEST_CHUNK);
        assert_eq!(pool.usage().untouched, symbol_reserve());
        assert!(pool.take(LARGEST_CHUNK, User::Symbols).is_some());
    }
}
