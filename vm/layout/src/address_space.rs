//! Where things lie in memory.
//!
//! ```text
//! 0x2000_0000  unoptimised code: stubs, the interpreter, baseline code
//! 0x3000_0000  optimised code
//! 0x4000_0000  the stub table, root cells, then arenas
//! 0x9000_0000  the heap, up to 32 GiB; an archive's objects come first
//! ```
//!
//! Code and metadata lie below 2 GiB, so a 32-bit id is also an address and an x86 displacement.

use std::io;
use std::sync::OnceLock;

use crate::{Address, Bytes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub start: Address,
    pub end: Address,
}

pub const UNOPTIMIZED_CODE: Range = Range::between(0x2000_0000, 0x3000_0000);
pub const OPTIMIZED_CODE: Range = Range::between(0x3000_0000, 0x4000_0000);
pub const METADATA: Range = Range::between(0x4000_0000, 0x8000_0000);
pub const STUB_TABLE: Range = Range::between(0x4000_0000, 0x4000_1000);
pub const CELLS: Range = Range::between(0x4000_1000, 0x4400_0000);
pub const CELL_STRENGTHS: Range = Range::between(0x4400_0000, 0x4500_0000);
pub const ARENAS: Range = Range::between(0x4500_0000, 0x8000_0000);
pub const HEAP: Range = Range::between(0x9000_0000, 0x8_0000_0000);

impl Range {
    const fn between(start: usize, end: usize) -> Self {
        Self { start: Address(start), end: Address(end) }
    }

    pub const fn new(start: Address, size: Bytes) -> Self {
        Self::between(start.0, start.0 + size.0)
    }

    pub const fn size(self) -> Bytes {
        Bytes(self.end.0 - self.start.0)
    }

    #[inline]
    pub fn contains(self, address: Address) -> bool {
        self.start <= address && address < self.end
    }

    /// Maps zeroed memory here, which costs nothing until it is touched. Fails if any of it is taken.
    pub fn reserve(self) -> io::Result<()> {
        map(self.start, self.size(), libc::MAP_FIXED_NOREPLACE).map(drop)
    }

    /// Maps zeroed memory wherever there is room.
    pub fn reserve_anywhere(size: Bytes) -> io::Result<Self> {
        map(Address::NULL, size, 0).map(|start| Self::new(start, size))
    }

    /// Gives the pages back to the system. They read as zero afterwards.
    ///
    /// # Safety
    /// The range is page-aligned, was reserved by the caller, and holds nothing in use.
    pub unsafe fn discard(self) {
        // SAFETY: the caller's contract.
        unsafe { libc::madvise(self.start.as_ptr(), self.size().0, libc::MADV_DONTNEED) };
    }

    /// Puts zeroed memory in place of a file's pages, which [`Range::discard`] would only read again.
    ///
    /// # Safety
    /// As for `discard`.
    pub unsafe fn renew(self) -> io::Result<()> {
        map(self.start, self.size(), libc::MAP_FIXED).map(drop)
    }

    /// Unmaps the range.
    ///
    /// # Safety
    /// The caller reserved it, and nothing uses it again.
    pub unsafe fn release(self) {
        // SAFETY: the caller's contract.
        unsafe { libc::munmap(self.start.as_ptr(), self.size().0) };
    }

    /// Takes now the page faults that reading would. Before Linux 5.14 it does nothing.
    pub fn prefault_for_reading(self) {
        // SAFETY: this advice changes no contents.
        unsafe { libc::madvise(self.start.as_ptr(), self.size().0, libc::MADV_POPULATE_READ) };
    }

    /// The same for writing.
    pub fn prefault_for_writing(self) {
        // SAFETY: this advice changes no contents.
        unsafe { libc::madvise(self.start.as_ptr(), self.size().0, libc::MADV_POPULATE_WRITE) };
    }

    /// Asks for transparent huge pages, which the system is free to refuse.
    pub fn prefer_huge_pages(self) {
        // SAFETY: this advice changes no contents.
        unsafe { libc::madvise(self.start.as_ptr(), self.size().0, libc::MADV_HUGEPAGE) };
    }
}

fn map(at: Address, size: Bytes, flags: i32) -> io::Result<Address> {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: an existing mapping is replaced only for `renew`, whose caller vouches for it.
    let start = unsafe { libc::mmap(at.as_ptr(), size.0, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    if start == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(Address::of(start)) }
}

/// Maps [`METADATA`], once for the process.
pub fn reserve_metadata() -> Result<(), &'static io::Error> {
    static RESERVED: OnceLock<io::Result<()>> = OnceLock::new();
    RESERVED.get_or_init(|| METADATA.reserve()).as_ref().copied()
}
