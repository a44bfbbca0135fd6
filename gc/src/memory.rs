//! Raw memory: mappings, side tables, and the few ways in which a collector writes to the heap.

use std::io;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};

use bromo_layout::address_space::{Range, Reservation, reserve_heap};
use bromo_layout::{Address, Bytes, ObjectRef, Slot};
use bromo_os::page_size;
use bromo_os::tracking::{self, Purpose};

pub const WORD: Bytes = Bytes(8);

/// Huge pages make a large heap faster, but each costs its whole size at the first touch, so a small program gets none.
const SMALL_PAGES: Bytes = Bytes::mib(8);
/// Nor do the side tables for this much of the heap.
const SMALL_TABLE_PAGES: Bytes = Bytes::mib(256);

fn prefer_huge_pages(range: Range) {
    if let Err(cause) = range.prefer_huge_pages() {
        log::debug!(target: "gc+heap", "Transparent huge pages are not available: {cause}");
    }
}

/// The heap's address space. Its side tables are committed along with it.
pub struct HeapMemory {
    heap: Reservation,
    tables: Vec<Coverage>,
    /// Up to here, the heap and the entries of all tables are committed.
    committed_end: AtomicUsize,
}

/// A side table's memory, which has an entry for each `unit` of the addresses from zero.
struct Coverage {
    memory: Arc<Reservation>,
    start: Address,
    unit: Bytes,
    entry_size: usize,
}

impl Coverage {
    fn end_for(&self, address: Address) -> Address {
        self.start + Bytes(address.0.div_ceil(self.unit.0) * self.entry_size)
    }
}

impl HeapMemory {
    /// See [`reserve_heap`].
    pub fn new(wanted: Bytes, needed: Bytes) -> io::Result<Self> {
        let heap = reserve_heap(wanted, needed)?;
        let Range { start, end } = heap.range();
        if start + SMALL_PAGES < end {
            prefer_huge_pages(Range { start: start + SMALL_PAGES, end });
        }
        Ok(Self { heap, tables: Vec::new(), committed_end: start.0.into() })
    }

    pub fn range(&self) -> Range {
        self.heap.range()
    }

    /// Fails past the end of the range, and when the system has no more memory to promise.
    pub fn commit(&self, end: Address) -> io::Result<()> {
        if end.0 <= self.committed_end.load(Acquire) {
            return Ok(());
        }
        self.heap.commit(end)?;
        for table in &self.tables {
            table.memory.commit(table.end_for(end))?;
        }
        self.committed_end.fetch_max(end.0, AcqRel);
        Ok(())
    }

    /// Takes the page faults for the start of the heap now. All side tables have been made.
    pub fn pretouch(&self, size: Bytes) -> io::Result<()> {
        let range = Range::new(self.range().start, size.align_up(page_size()));
        self.commit(range.end)?;
        match range.prefault_for_writing() {
            // A kernel before 5.14 does not know the advice.
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
                for page in (range.start.0..range.end.0).step_by(page_size().0) {
                    // SAFETY: the page is committed, and the write leaves its contents as they are.
                    unsafe { AtomicU8::from_ptr(Address(page).as_ptr()) }.update(Relaxed, Relaxed, |byte| byte);
                }
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// A table with an entry for each `unit` of the addresses from zero. Only those of the committed heap can be used.
    /// Nothing has been committed yet.
    pub fn side_table<T: Zeroable>(&mut self, unit: Bytes) -> io::Result<SideTable<T>> {
        let offset_for = |address: Address| Bytes(address.0 / unit.0 * size_of::<T>());
        let heap = self.range();
        let mut memory = Reservation::anywhere(offset_for(heap.end).align_up(page_size()))?;
        let Range { start, end } = memory.range();
        memory.skip(offset_for(heap.start));
        tracking::note(Purpose::CollectorTable, memory.range());
        let large = (start + offset_for(heap.start + SMALL_TABLE_PAGES)).align_up(page_size());
        if large < end {
            prefer_huge_pages(Range { start: large, end });
        }
        let table = SideTable { memory: Arc::new(memory), start, len: heap.end.0 / unit.0, entries: PhantomData };
        self.tables.push(Coverage { memory: table.memory.clone(), start, unit, entry_size: size_of::<T>() });
        Ok(table)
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
    memory: Arc<Reservation>,
    start: Address,
    len: usize,
    entries: PhantomData<T>,
}

impl<T: Zeroable> SideTable<T> {
    /// A table that is committed whole.
    pub fn new(len: usize) -> io::Result<Self> {
        let memory = Reservation::anywhere(Bytes(len * size_of::<T>()).align_up(page_size()))?;
        memory.commit(memory.range().end)?;
        tracking::note(Purpose::CollectorTable, memory.range());
        Ok(Self { start: memory.range().start, memory: Arc::new(memory), len, entries: PhantomData })
    }

    /// Makes every entry zero again, and gives the memory back unless it is locked.
    pub fn reset(&self) {
        let used = self.memory.committed();
        // SAFETY: the memory is this table's own, and atomics may change under a borrow.
        if unsafe { used.discard() }.is_err() {
            // SAFETY: as above. These are whole pages.
            let words = unsafe { std::slice::from_raw_parts(used.start.as_ptr::<AtomicU64>(), used.size().0 / WORD.0) };
            for word in words {
                word.store(0, Relaxed);
            }
        }
    }

    #[inline]
    pub fn start(&self) -> Address {
        self.start
    }
}

impl<T: Zeroable> Deref for SideTable<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the memory holds `len` entries, each zero or written since. One that is not committed faults.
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
