//! Bump allocation in chunks, and in the holes that have been given back within them.

use std::ops::Range;

use crate::chunks::{Chunk, GROWTH_STEPS, POOL, SMALLEST_CHUNK, User};
use crate::holes::Holes;
use crate::{Address, OutOfMetadata};

#[derive(Default)]
pub(crate) struct Bump {
    top: usize,
    end: usize,
    chunks: Vec<Chunk>,
    user: User,
    /// `None` until something is given back. The end of a chunk that is too short for a request is wasted until then.
    holes: Option<Box<Holes>>,
    recording: Option<Recording>,
}

/// What has been used since [`Bump::start_recording`].
struct Recording {
    earlier: Vec<Range<usize>>,
    /// Of the range that goes on to `top`.
    start: usize,
}

impl Bump {
    /// It wastes nothing, so that a chunk whose symbols have all been freed is found empty.
    pub fn for_symbols() -> Self {
        Self { user: User::Symbols, holes: Some(Box::default()), ..Self::default() }
    }

    pub fn chunk_count(&self) -> usize {
        self.chunks.len()
    }

    /// The size of its chunks.
    pub fn size(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.size).sum()
    }

    /// How much of that can still be allocated.
    pub fn room(&self) -> usize {
        self.end - self.top + self.holes.as_ref().map_or(0, |holes| holes.size())
    }

    /// The memory is zeroed.
    pub fn allocate(&mut self, size: usize, alignment: usize) -> Result<usize, OutOfMetadata> {
        if self.top.next_multiple_of(alignment) + size > self.end || self.end == 0 {
            let hole = self.holes.as_mut().and_then(|holes| holes.take_largest(size, alignment));
            let room = hole.map_or_else(|| self.add_chunk(size), Ok)?;
            self.move_to(room);
        }
        let start = self.top.next_multiple_of(alignment);
        self.top = start + size;
        Ok(start)
    }

    fn add_chunk(&mut self, size: usize) -> Result<Range<usize>, OutOfMetadata> {
        let usual = SMALLEST_CHUNK << self.chunks.len().min(GROWTH_STEPS);
        let chunk = POOL.lock().take(usual.max(size.next_power_of_two()), self.user).ok_or(OutOfMetadata)?;
        if !chunk.is_fresh {
            // SAFETY: the chunk is mapped and has no other user.
            unsafe { Address(chunk.start).as_ptr::<u8>().write_bytes(0, chunk.size) };
        }
        self.chunks.push(chunk);
        Ok(chunk.start..chunk.start + chunk.size)
    }

    fn move_to(&mut self, room: Range<usize>) {
        let mut used_to = self.end;
        if let Some(holes) = &mut self.holes {
            holes.add(self.top..self.end);
            used_to = self.top;
        }
        if let Some(recording) = &mut self.recording {
            recording.earlier.push(recording.start..used_to);
            recording.start = room.start;
        }
        (self.top, self.end) = (room.start, room.end);
    }

    pub fn start_recording(&mut self) {
        self.recording = Some(Recording { earlier: Vec::new(), start: self.top });
    }

    pub fn finish_recording(&mut self) -> impl Iterator<Item = Range<usize>> {
        let recording = self.recording.take().into_iter();
        recording.flat_map(|Recording { earlier, start }| earlier.into_iter().chain(std::iter::once(start..self.top)))
    }

    /// Frees the ranges, and returns the chunks that are then empty to the pool.
    ///
    /// # Safety
    /// The ranges were allocated here, and what is in them is not followed or given back again.
    pub unsafe fn give_back(&mut self, ranges: impl IntoIterator<Item = Range<usize>>) {
        let holes = self.holes.get_or_insert_default();
        for range in ranges.into_iter().filter(|range| !range.is_empty()) {
            // SAFETY: the caller's contract.
            unsafe { Address(range.start).as_ptr::<u8>().write_bytes(0, range.len()) };
            holes.add(range);
        }
        holes.add(self.top..self.end);
        (self.top, self.end) = (0, 0);
        for chunk in self.chunks.extract_if(.., |chunk| holes.take(chunk.start..chunk.start + chunk.size)) {
            POOL.lock().give_back(chunk, self.user);
        }
    }

    /// # Safety
    /// Nothing that was allocated here is followed again.
    pub unsafe fn free(self) {
        let mut pool = POOL.lock();
        for chunk in self.chunks {
            pool.give_back(chunk, self.user);
        }
    }
}
