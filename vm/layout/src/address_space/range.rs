//! A range of addresses, and the system calls that map it.

use std::io;

use crate::{Address, Bytes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub start: Address,
    pub end: Address,
}

pub(super) const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;

impl Range {
    pub(super) const fn between(start: usize, end: usize) -> Self {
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

    /// Maps zeroed, writable memory wherever there is room.
    pub fn map_anywhere(size: Bytes) -> io::Result<Self> {
        // SAFETY: without `MAP_FIXED`, nothing is replaced.
        unsafe { Self::new(Address::NULL, size).map(READ_WRITE, 0) }
    }

    /// Returns where the system has put it.
    ///
    /// # Safety
    /// With `MAP_FIXED`, the range is the caller's own and holds nothing in use.
    pub(super) unsafe fn map(self, protection: i32, flags: i32) -> io::Result<Self> {
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the caller's contract.
        let start = unsafe { libc::mmap(self.start.as_ptr(), self.size().0, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self::new(Address::of(start), self.size()))
    }

    /// Gives the pages back to the system, after which they read as zero. It fails if any is locked in memory, and the
    /// contents are then unknown.
    ///
    /// # Safety
    /// The range is page-aligned, was mapped by the caller, and holds nothing in use.
    pub unsafe fn discard(self) -> io::Result<()> {
        // SAFETY: the caller's contract.
        check(unsafe { libc::madvise(self.start.as_ptr(), self.size().0, libc::MADV_DONTNEED) })
    }

    /// Puts zeroed memory in place of a file's pages, which [`Range::discard`] would only read again.
    ///
    /// # Safety
    /// As for `discard`.
    pub unsafe fn renew(self) -> io::Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.map(READ_WRITE, libc::MAP_FIXED) }.map(drop)
    }

    /// Unmaps the range. If the system refuses, which it does only at its limit on mappings, the range stays unused.
    ///
    /// # Safety
    /// The caller mapped it, and nothing uses it again.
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

pub(super) fn check(status: i32) -> io::Result<()> {
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
