//! Memory for metadata, which is freed together when a loader or hidden class is unloaded.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering};

use crate::address_space::arenas;
use crate::bump::Bump;
use crate::chunks::{ArenaUsage, GROWTH_STEPS, POOL};
use crate::{Address, Bytes, Class, ClassId, Meta, Method, MethodId, OutOfMetadata, Slice, padding};

/// Where the part that has been [set aside](Arena::set_aside) ends.
static ARCHIVE_END: AtomicUsize = AtomicUsize::new(0);

/// What one [`Arena::with_extent`] has allocated: ranges, each with the index of its kind of record.
#[derive(Default)]
pub struct Extent(Vec<(usize, Range<usize>)>);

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
        self.constant.chunk_count() > GROWTH_STEPS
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
        for bump in [self.constant, self.changing, self.classes, self.cold, self.methods] {
            // SAFETY: the caller's contract.
            unsafe { bump.free() };
        }
    }

    /// What it has taken from the address range.
    pub fn size(&self) -> Bytes {
        self.total(Bump::size)
    }

    /// The part of that which has been allocated or wasted.
    pub fn used(&self) -> Bytes {
        self.size() - self.total(Bump::room)
    }

    fn total(&self, figure: fn(&Bump) -> usize) -> Bytes {
        Bytes([&self.constant, &self.changing, &self.classes, &self.cold, &self.methods].map(figure).iter().sum())
    }

    fn bumps(&mut self) -> [&mut Bump; 5] {
        [&mut self.constant, &mut self.changing, &mut self.classes, &mut self.cold, &mut self.methods]
    }

    /// Also returns where `allocate` has put its records, so that they can be freed before the others.
    pub fn with_extent<R>(&mut self, allocate: impl FnOnce(&mut Self) -> R) -> (R, Extent) {
        for bump in self.bumps() {
            bump.start_recording();
        }
        let result = allocate(self);
        let mut extent = Extent::default();
        for (kind, bump) in self.bumps().into_iter().enumerate() {
            extent.0.extend(bump.finish_recording().filter(|range| !range.is_empty()).map(|range| (kind, range)));
        }
        (result, extent)
    }

    /// # Safety
    /// The extent is this arena's, and no [`Meta`] or [`Slice`] from it is followed again.
    pub unsafe fn free_extent(&mut self, extent: Extent) {
        for ranges in extent.0.chunk_by(|one, other| one.0 == other.0) {
            // SAFETY: the caller's contract.
            unsafe { self.bumps()[ranges[0].0].give_back(ranges.iter().map(|(_, range)| range.clone())) };
        }
    }

    /// Keeps the start of the range for an archive's arenas. Returns false if any of it has been used.
    pub fn set_aside(size: Bytes) -> bool {
        let mut pool = POOL.lock();
        let is_possible = pool.top == arenas().start.0 && size <= arenas().size();
        if is_possible {
            pool.top += size.0;
            ARCHIVE_END.store(pool.top, Ordering::Relaxed);
        }
        is_possible
    }

    /// How much has been set aside.
    pub fn archived_size() -> Bytes {
        Bytes(ARCHIVE_END.load(Ordering::Relaxed).saturating_sub(arenas().start.0))
    }

    /// Whether the record has come from an archive.
    pub fn is_archived<T>(record: Meta<T>) -> bool {
        (record.bits() as usize) < ARCHIVE_END.load(Ordering::Relaxed)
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
    fn a_freed_extent_serves_again_and_spares_its_neighbours() {
        let mut arena = Arena::default();
        let mut kept = Vec::new();
        for n in 0..2000u32 {
            let (_, extent) =
                arena.with_extent(|arena| arena.constants(0..n % 50 * 100).and_then(|_| arena.words(100)));
            if n % 100 == 0 {
                kept.push(arena.constant(n).unwrap());
            }
            // SAFETY: its records have been dropped.
            unsafe { arena.free_extent(extent) };
        }
        assert!(kept.into_iter().map(|number| *number).eq((0..2000).step_by(100)));
        assert!(arena.constant.chunk_count() < 16 && arena.changing.chunk_count() == 0);
    }

    #[test]
    fn a_request_past_the_range_is_refused() {
        assert_eq!(Arena::default().words(1 << 28).err(), Some(OutOfMetadata));
    }
}
