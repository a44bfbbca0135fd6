//! Bump allocation of metadata, in chunks that are freed together when a loader or hidden class is unloaded.

use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::address_space::arenas;
use crate::chunks::{ArenaUsage, Chunk, GROWTH_STEPS, POOL, SMALLEST_CHUNK, User};
use crate::{Address, Bytes, Class, ClassId, Meta, Method, MethodId, Slice, padding};

/// The address range for metadata is used up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMetadata;

#[derive(Default)]
struct Bump {
    top: usize,
    end: usize,
    chunks: Vec<Chunk>,
    user: User,
}

impl Bump {
    fn allocate(&mut self, size: usize, alignment: usize) -> Result<usize, OutOfMetadata> {
        let mut start = self.top.next_multiple_of(alignment);
        if start + size > self.end || self.end == 0 {
            let usual = SMALLEST_CHUNK << self.chunks.len().min(GROWTH_STEPS);
            let chunk = POOL.lock().take(usual.max(size.next_power_of_two()), self.user).ok_or(OutOfMetadata)?;
            if !chunk.is_fresh {
                // SAFETY: the chunk is mapped and has no other user.
                unsafe { Address(chunk.start).as_ptr::<u8>().write_bytes(0, chunk.size) };
            }
            self.chunks.push(chunk);
            (start, self.end) = (chunk.start, chunk.start + chunk.size);
        }
        self.top = start + size;
        Ok(start)
    }
}

/// Memory for the metadata of one loader, or of one hidden class.
///
/// Dropping an arena leaks it, so that no [`Meta`] can dangle; see [`Arena::free`].
#[derive(Default)]
pub struct Arena {
    /// What never changes once it is built. An archive's pages of this kind stay shared between processes.
    constant: Bump,
    /// Counters, links, entry points and states.
    changing: Bump,
    /// Classes are widely aligned, and pack best among themselves.
    classes: Bump,
    /// What only reflection and stack traces read, so that most runs never touch its pages.
    cold: Bump,
    /// Methods are written to whenever they run, and links only once, so together they would dirty more pages.
    methods: Bump,
}

impl Arena {
    /// Its constants may use [`SYMBOL_RESERVE`](crate::SYMBOL_RESERVE). It is never freed.
    pub fn for_symbols() -> Self {
        Self { constant: Bump { user: User::Symbols, ..Bump::default() }, ..Self::default() }
    }

    pub fn constant<T: 'static>(&mut self, value: T) -> Result<Meta<T>, OutOfMetadata> {
        self.constants([value])?.id(0).ok_or(OutOfMetadata)
    }

    pub fn constants<T: 'static, I>(&mut self, items: I) -> Result<Slice<T>, OutOfMetadata>
    where
        I: IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    {
        fill(&mut self.constant, items.into_iter())
    }

    /// As [`Arena::constants`], for what is seldom read.
    pub fn cold<T: 'static, I>(&mut self, items: I) -> Result<Slice<T>, OutOfMetadata>
    where
        I: IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    {
        fill(if self.is_large() { &mut self.cold } else { &mut self.constant }, items.into_iter())
    }

    pub fn methods(&mut self, items: impl ExactSizeIterator<Item = Method>) -> Result<Slice<Method>, OutOfMetadata> {
        fill(if self.is_large() { &mut self.methods } else { &mut self.changing }, items)
    }

    /// Each kind of record that is kept apart wastes the end of a chunk, which a small arena cannot afford.
    fn is_large(&self) -> bool {
        self.constant.chunks.len() > GROWTH_STEPS
    }

    pub fn changing<T: 'static>(&mut self, value: T) -> Result<Meta<T>, OutOfMetadata> {
        self.changing_slice([value])?.id(0).ok_or(OutOfMetadata)
    }

    pub fn changing_slice<T: 'static, I>(&mut self, items: I) -> Result<Slice<T>, OutOfMetadata>
    where
        I: IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    {
        fill(&mut self.changing, items.into_iter())
    }

    pub fn counters(&mut self, count: usize) -> Result<Slice<AtomicU32>, OutOfMetadata> {
        self.changing_slice((0..count).map(|_| AtomicU32::new(0)))
    }

    pub fn words(&mut self, count: usize) -> Result<Slice<AtomicU64>, OutOfMetadata> {
        self.changing_slice((0..count).map(|_| AtomicU64::new(0)))
    }

    /// Places a class, with its vtable behind it.
    ///
    /// Members link back to their class, so `build` is given the id first. It may store the id, but must not follow it.
    pub fn class(
        &mut self,
        vtable: &[MethodId],
        build: impl FnOnce(&mut Self, ClassId) -> Result<Class, OutOfMetadata>,
    ) -> Result<ClassId, OutOfMetadata> {
        let start = self.classes.allocate(Class::VTABLE_OFFSET + size_of_val(vtable), Class::ALIGNMENT)?;
        // SAFETY: the class is written below, before anybody follows the id.
        let id = unsafe { Meta::from_bits(start as u32) }.ok_or(OutOfMetadata)?;
        let mut class = build(self, id)?;
        class.finish(id, vtable.len());
        // SAFETY: this fresh, aligned memory has room for the class and its vtable.
        unsafe {
            padding::write(Address(start).as_ptr(), class);
            let entries = Address(start + Class::VTABLE_OFFSET).as_ptr::<MethodId>();
            entries.copy_from_nonoverlapping(vtable.as_ptr(), vtable.len());
        }
        Ok(id)
    }

    /// Gives the memory back for other arenas to use.
    ///
    /// # Safety
    /// No [`Meta`] or [`Slice`] from this arena is followed again.
    pub unsafe fn free(self) {
        let mut pool = POOL.lock();
        for chunk in [self.constant, self.changing, self.classes, self.cold, self.methods]
            .into_iter()
            .flat_map(|bump| bump.chunks)
        {
            pool.give_back(chunk);
        }
    }

    /// Keeps the start of the range for an archive's arenas. Returns false if any of it has been used.
    pub fn set_aside(size: Bytes) -> bool {
        let mut pool = POOL.lock();
        let is_possible = pool.top == arenas().start.0 && size <= arenas().size();
        pool.top += if is_possible { size.0 } else { 0 };
        is_possible
    }

    /// The bytes that all arenas together have taken from the address range.
    pub fn high_water_mark() -> Bytes {
        Address(POOL.lock().top) - arenas().start
    }

    pub fn usage() -> ArenaUsage {
        POOL.lock().usage()
    }

    /// Joins freed memory into larger pieces. It is worth its time only when the range is nearly full.
    pub fn coalesce() {
        POOL.lock().coalesce();
    }
}

fn fill<T: 'static>(bump: &mut Bump, items: impl ExactSizeIterator<Item = T>) -> Result<Slice<T>, OutOfMetadata> {
    let room = items.len();
    if room == 0 {
        return Ok(Slice::EMPTY);
    }
    let start = bump.allocate(room * size_of::<T>(), align_of::<T>())?;
    let mut len = 0;
    for item in items.take(room) {
        // SAFETY: this fresh, aligned memory has room for `room` items.
        unsafe { padding::write(Address(start).as_ptr::<T>().add(len), item) };
        len += 1;
    }
    // SAFETY: `len` items were just written.
    Ok(unsafe { Slice::from_parts(start as u32, len as u32) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_keep_their_values_as_the_arena_grows() {
        let mut arena = Arena::default();
        let slices: Vec<_> = (0..300u32).map(|n| arena.constants((0..n * 7).map(|i| i + n)).unwrap()).collect();
        for (n, slice) in (0..).zip(slices) {
            assert!(slice.iter().copied().eq(n..n * 8));
        }
    }

    #[test]
    fn a_request_past_the_range_is_refused() {
        assert_eq!(Arena::default().words(1 << 28).err(), Some(OutOfMetadata));
    }
}
