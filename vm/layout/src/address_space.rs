//! Where things lie in memory. These are the usual addresses:
//!
//! ```text
//! 0x2400_0000  unoptimised code: baseline code, and stubs that are made on demand
//! 0x3400_0000  optimised code
//! 0x4400_0000  metadata: the stub table, root cells, the interpreter, then arenas
//! 0x9000_0000  the heap, up to 32 GiB; an archive's objects come first
//! ```
//!
//! Code and metadata lie below 2 GiB, so a 32-bit id is an address that fits in an instruction. The usual place of
//! metadata is above the first gibibyte, in which Linux starts the C heap of a host that is not position-independent.
//!
//! Where a host has taken the usual addresses, or `ulimit -v` is low, a part moves or shrinks. Only an archive depends
//! on them, and only on where metadata and the heap start.

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bromo_os::limits;
pub use bromo_os::{Range, Reservation};

use crate::Bytes;

/// The usual start of the heap, and the end of what a reference can reach.
pub const HEAP: Range = Range::between(0x9000_0000, 0x8_0000_0000);
const USUAL_CODE: Range = Range::between(0x2400_0000, 0x4400_0000);
const USUAL_METADATA: Range = Range::between(0x4400_0000, 0x8000_0000);
/// Where code and metadata may lie.
const LOW: Range = Range::between(0x100_0000, 0x8000_0000);
const LOW_STEP: Bytes = Bytes::mib(16);
const HEAP_STEP: Bytes = Bytes::mib(256);
const LEAST_CODE: Bytes = Bytes::mib(16);
const LEAST_METADATA: Bytes = Bytes::mib(48);

const STUB_TABLE_SIZE: Bytes = Bytes::kib(4);
const INTERPRETER_SIZE: Bytes = Bytes::mib(1);
/// All that comes before the arenas: four parts for cells and the interpreter, and one for the cells' strengths.
const USUAL_ARENAS_OFFSET: Bytes = Bytes::mib(80);
/// Each has a byte for its strength.
pub(crate) const MOST_CELLS: usize = USUAL_ARENAS_OFFSET.0 / 5;
/// The offset where metadata has less than [`SMALL_METADATA`].
const SMALL_ARENAS_OFFSET: Bytes = Bytes::mib(10);
const SMALL_METADATA: Bytes = Bytes::mib(192);

/// A range that is set before anything uses it, and is cheap to read.
struct SharedRange([AtomicUsize; 2]);

impl SharedRange {
    const fn new(usual: Range) -> Self {
        Self([AtomicUsize::new(usual.start.0), AtomicUsize::new(usual.end.0)])
    }

    #[inline]
    fn get(&self) -> Range {
        Range::between(self.0[0].load(Relaxed), self.0[1].load(Relaxed))
    }

    fn set(&self, range: Range) {
        self.0[0].store(range.start.0, Relaxed);
        self.0[1].store(range.end.0, Relaxed);
    }
}

static METADATA_RANGE: SharedRange = SharedRange::new(USUAL_METADATA);
static CELL_STRENGTHS_RANGE: SharedRange = SharedRange::new(cell_strengths_in(USUAL_METADATA));
static OPTIMIZED_CODE_RANGE: SharedRange = SharedRange::new(Range::between(0, 0));
static HEAP_RANGE: SharedRange = SharedRange::new(HEAP);

const fn cell_strengths_in(metadata: Range) -> Range {
    let offset = if metadata.size().0 < SMALL_METADATA.0 { SMALL_ARENAS_OFFSET } else { USUAL_ARENAS_OFFSET };
    Range::between(metadata.start.0 + offset.0 / 5 * 4, metadata.start.0 + offset.0)
}

#[inline]
pub fn metadata() -> Range {
    METADATA_RANGE.get()
}

#[inline]
pub fn stub_table() -> Range {
    Range::new(metadata().start, STUB_TABLE_SIZE)
}

#[inline]
pub fn cells() -> Range {
    Range { start: stub_table().end, end: cell_strengths().start - INTERPRETER_SIZE }
}

#[inline]
pub(crate) fn cell_strengths() -> Range {
    CELL_STRENGTHS_RANGE.get()
}

#[inline]
pub fn arenas() -> Range {
    Range { start: cell_strengths().end, end: metadata().end }
}

#[inline]
pub fn optimized_code() -> Range {
    OPTIMIZED_CODE_RANGE.get()
}

/// What [`reserve_heap`] has given, or before that all of [`HEAP`].
#[inline]
pub fn heap() -> Range {
    HEAP_RANGE.get()
}

/// Whether an archive can be mapped or made here. If the heap has been reserved, its place counts too.
pub fn suits_archives() -> bool {
    reserve().is_ok() && cell_strengths() == cell_strengths_in(USUAL_METADATA) && heap().start == HEAP.start
}

/// The parts that lie below 2 GiB. They are never unmapped.
#[derive(Debug)]
pub struct LowMemory {
    /// With the stubs of slow paths. It lies among the metadata, since archived methods have its addresses.
    pub interpreter: Reservation,
    pub unoptimized_code: Reservation,
    pub optimized_code: Reservation,
    /// With the stub table, which is committed from the start.
    pub(crate) cells: Reservation,
    pub(crate) cell_strengths: Reservation,
    pub(crate) arenas: Reservation,
}

/// How much of the range for arenas can be accessed, from its start.
pub fn committed_arenas() -> Bytes {
    reserve().map_or(Bytes::ZERO, |memory| memory.arenas.committed().size())
}

/// Whether reading there cannot fault. A signal handler may call this.
pub fn is_metadata_readable(place: Range) -> bool {
    reserve().is_ok_and(|memory| arenas().start <= place.start && place.end <= memory.arenas.committed().end)
}

/// Reserves the ranges for code and metadata, once for the process. Their addresses are settled when it returns.
pub fn reserve() -> Result<&'static LowMemory, &'static io::Error> {
    static RESERVED: OnceLock<io::Result<LowMemory>> = OnceLock::new();
    RESERVED.get_or_init(reserve_low_memory).as_ref()
}

fn reserve_low_memory() -> io::Result<LowMemory> {
    let place = |usual: Range, size: Bytes| Reservation::at_or_within(Range::new(usual.start, size), LOW, LOW_STEP);
    let place_code = || largest(share(USUAL_CODE, 16), LEAST_CODE, |size| place(USUAL_CODE, size));
    let (metadata, code) =
        largest(share(USUAL_METADATA, 6), LEAST_METADATA, |size| Ok((place(USUAL_METADATA, size)?, place_code()?)))?;

    METADATA_RANGE.set(metadata.range());
    CELL_STRENGTHS_RANGE.set(cell_strengths_in(metadata.range()));
    let (cells, rest) = metadata.split(STUB_TABLE_SIZE + cells().size());
    let (interpreter, rest) = rest.split(INTERPRETER_SIZE);
    let (cell_strengths, arenas) = rest.split(cell_strengths().size());
    cells.commit(stub_table().end)?;
    let half = Bytes(code.range().size().0 / 2);
    let (unoptimized_code, optimized_code) = code.for_code().split(half);
    OPTIMIZED_CODE_RANGE.set(optimized_code.range());
    Ok(LowMemory {
        interpreter: interpreter.for_code(),
        unoptimized_code,
        optimized_code,
        cells,
        cell_strengths,
        arenas,
    })
}

/// The usual size, or one part in so many of what the heap and its side tables have left of a limited address space.
fn share(usual: Range, parts: usize) -> Bytes {
    let Some(limit) = limits::address_space() else { return usual.size() };
    let taken = if heap() == HEAP { 0 } else { heap().size().0 / 16 * 17 };
    usual.size().min(Bytes(limit.0.saturating_sub(taken) / parts))
}

/// Tries ever smaller sizes.
fn largest<T>(most: Bytes, least: Bytes, attempt: impl Fn(Bytes) -> io::Result<T>) -> io::Result<T> {
    let mut size = most;
    loop {
        size = Bytes(size.0 / LOW_STEP.0 * LOW_STEP.0).max(least);
        match attempt(size) {
            Err(_) if size > least => size = Bytes(size.0 / 4 * 3),
            outcome => return outcome,
        }
    }
}

/// Reserves `wanted` bytes for the heap if they are to be had without crowding a limited address space, or else `needed`.
/// Neither is more than the size of [`HEAP`].
pub fn reserve_heap(wanted: Bytes, needed: Bytes) -> io::Result<Reservation> {
    let place = |size| Reservation::at_or_within(Range::new(HEAP.start, size), HEAP, HEAP_STEP);
    let heap = match limits::address_space() {
        Some(limit) if wanted.0 > limit.0 / 8 => place(needed),
        _ => place(wanted).or_else(|_| place(needed)),
    }?;
    HEAP_RANGE.set(heap.range());
    Ok(heap)
}
