//! Raw memory: mappings, side tables, and the few ways in which a collector writes to the heap.

use std::io;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use bromo_layout::address_space::{HEAP, Range};
use bromo_layout::{Address, Bytes, ObjectRef, Slot};

pub const WORD: Bytes = Bytes(8);

/// Huge pages make a large heap faster, but each costs its whole size at the first touch, so a small program gets none.
const SMALL_PAGES: Bytes = Bytes::mib(8);
/// Nor do the side tables for this much of the heap.
const SMALL_TABLE_PAGES: Bytes = Bytes::mib(256);

/// Address space that is released when this is dropped.
pub struct Mapping(Range);

impl Mapping {
    /// The first `size` bytes of [`HEAP`].
    pub fn of_heap(size: Bytes) -> io::Result<Self> {
        let range = Range::new(HEAP.start, size);
        range.reserve()?;
        if size > SMALL_PAGES {
            Range { start: range.start + SMALL_PAGES, end: range.end }.prefer_huge_pages();
        }
        Ok(Self(range))
    }

    pub fn range(&self) -> Range {
        self.0
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is this value's own.
        unsafe { self.0.release() }
    }
}

/// # Safety
/// All zero bits are a value of the type. It consists of atomics, and needs no dropping.
pub unsafe trait Zeroable {}

// SAFETY: it is an integer.
unsafe impl Zeroable for AtomicU64 {}
// SAFETY: it is an integer.
unsafe impl Zeroable for AtomicU8 {}
// SAFETY: zero is null.
unsafe impl Zeroable for Slot {}

/// A table with entries for the whole heap, which costs memory only where it is used. It starts as zeros.
pub struct SideTable<T> {
    mapping: Mapping,
    len: usize,
    entries: PhantomData<T>,
}

impl<T: Zeroable> SideTable<T> {
    pub fn new(len: usize) -> io::Result<Self> {
        let range = Range::reserve_anywhere(Bytes(len * size_of::<T>()).align_up(Bytes::PAGE))?;
        Ok(Self { mapping: Mapping(range), len, entries: PhantomData })
    }

    /// An entry for each `unit` of the addresses below `heap_end`.
    pub fn covering(heap_end: Address, unit: Bytes) -> io::Result<Self> {
        let table = Self::new(heap_end.0 / unit.0)?;
        let (Range { start, end }, small) = (table.mapping.0, (HEAP.start + SMALL_TABLE_PAGES).0 / unit.0);
        let large = (start + Bytes(small * size_of::<T>())).align_up(Bytes::PAGE);
        if large < end {
            Range { start: large, end }.prefer_huge_pages();
        }
        Ok(table)
    }

    /// Makes every entry zero again, and gives the memory back.
    pub fn reset(&self) {
        // SAFETY: the mapping is this table's own, and atomics may change under a borrow.
        unsafe { self.mapping.0.discard() }
    }

    #[inline]
    pub fn start(&self) -> Address {
        self.mapping.0.start
    }
}

impl<T: Zeroable> Deref for SideTable<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the mapping holds `len` entries, each zero or written since.
        unsafe { std::slice::from_raw_parts(self.start().as_ptr(), self.len) }
    }
}

/// Heap memory that an allocator has just handed out, and that nothing else uses.
#[must_use]
pub struct Claim {
    pub range: Range,
    /// The part that may have been used before.
    stale: Option<Range>,
}

impl Claim {
    /// # Safety
    /// `range` is mapped and unused, and outside `stale` it is zero.
    pub unsafe fn new(range: Range, stale: Option<Range>) -> Self {
        Self { range, stale }
    }

    /// Takes time, so the heap's lock should be free.
    pub fn zeroed(self) -> Range {
        if let Some(stale) = self.stale {
            // SAFETY: the contract of `new`.
            unsafe { stale.start.as_ptr::<u8>().write_bytes(0, stale.size().0) };
        }
        self.range
    }
}

/// [`ObjectRef::for_each_slot`] for the inner loops, where a call for each slot would cost more than the work.
#[inline(always)]
pub fn scan_slots(object: ObjectRef, mut visit: impl FnMut(&'static Slot)) {
    let (offsets, packed) = (object.class().reference_offsets.items(), object.packed_slots());
    for &offset in offsets {
        // SAFETY: the class lists the offsets of its reference fields.
        visit(unsafe { object.field(offset) });
    }
    for slot in packed {
        visit(slot);
    }
}

/// Copies an object to a place that may overlap it from below.
///
/// # Safety
/// `size` is the object's size, and as much room at `to` holds nothing else that is needed.
#[inline(always)]
pub unsafe fn move_object(object: ObjectRef, to: Address, size: Bytes) -> ObjectRef {
    /// Most objects are this small, and are copied before `memmove` would have chosen how.
    const SMALL: Bytes = Bytes(64);
    let (source, target) = (object.address().as_ptr::<AtomicU64>(), to.as_ptr::<AtomicU64>());
    let words = size.0 / WORD.0;
    // SAFETY: the caller's contract. Copying upwards reads each word before it can be overwritten.
    unsafe {
        if size <= SMALL {
            (0..words).for_each(|word| (*target.add(word)).store((*source.add(word)).load(Relaxed), Relaxed));
        } else {
            std::ptr::copy(source, target, words);
        }
        ObjectRef::at(to)
    }
}
