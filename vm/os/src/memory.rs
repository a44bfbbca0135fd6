//! The system calls that map and unmap a range of addresses.

use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use crate::error::check;
use crate::{Address, Bytes, Range};

pub(crate) const READ_WRITE: c_int = libc::PROT_READ | libc::PROT_WRITE;

/// The unit in which memory is mapped and protected. It is a power of two.
pub fn page_size() -> Bytes {
    // SAFETY: the call only reads what the kernel has passed to the process, which always includes this.
    Bytes(unsafe { libc::getauxval(libc::AT_PAGESZ) } as usize)
}

impl Range {
    /// Maps zeroed, writable memory wherever there is room.
    pub fn map_anywhere(size: Bytes) -> io::Result<Self> {
        // SAFETY: without `MAP_FIXED`, nothing is replaced.
        unsafe { Self::new(Address::NULL, size).map_zeros(READ_WRITE, 0) }
    }

    /// # Safety
    /// As for [`Range::map`].
    pub(crate) unsafe fn map_zeros(self, protection: c_int, flags: c_int) -> io::Result<Self> {
        // SAFETY: the caller's contract.
        unsafe { self.map(protection, flags | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE, -1, 0) }
    }

    /// Makes a private mapping, and returns where the system has put it.
    ///
    /// # Safety
    /// With `MAP_FIXED`, the range is the caller's own and holds nothing in use.
    unsafe fn map(self, protection: c_int, flags: c_int, file: c_int, offset: libc::off_t) -> io::Result<Self> {
        let (size, flags) = (self.size(), flags | libc::MAP_PRIVATE);
        // SAFETY: the caller's contract.
        let start = unsafe { libc::mmap(self.start.as_ptr(), size.0, protection, flags, file, offset) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self::new(Address::of(start), size))
    }

    /// Puts a writable, private copy of `file` here, from `offset`, which is a multiple of the page size.
    ///
    /// # Safety
    /// The range is the caller's own, and holds nothing in use.
    pub unsafe fn map_file(self, file: &File, offset: u64) -> io::Result<()> {
        let offset = offset.try_into().map_err(|_| io::ErrorKind::InvalidInput)?;
        // SAFETY: the caller's contract.
        unsafe { self.map(READ_WRITE, libc::MAP_FIXED, file.as_raw_fd(), offset) }.map(drop)
    }

    /// # Safety
    /// The range is the caller's own, and nothing needs an access that it loses.
    pub(crate) unsafe fn protect(self, protection: c_int) -> io::Result<()> {
        // SAFETY: the caller's contract.
        check(unsafe { libc::mprotect(self.start.as_ptr(), self.size().0, protection) })
    }

    /// Gives the pages back to the system, after which they read as zero. It fails if any is locked in memory, and the
    /// contents are then unknown.
    ///
    /// # Safety
    /// The range is page-aligned, was mapped by the caller, and holds nothing in use.
    pub unsafe fn discard(self) -> io::Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.advise(libc::MADV_DONTNEED) }
    }

    /// Puts zeroed memory in place of a file's pages, which [`Range::discard`] would only read again.
    ///
    /// # Safety
    /// As for `discard`.
    pub unsafe fn replace_with_zeros(self) -> io::Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.map_zeros(READ_WRITE, libc::MAP_FIXED) }.map(drop)
    }

    /// Unmaps the range. The system refuses if that would split a mapping and the process may have no more of them.
    ///
    /// # Safety
    /// The caller mapped it, and nothing uses it again.
    pub unsafe fn unmap(self) -> io::Result<()> {
        // SAFETY: the caller's contract.
        check(unsafe { libc::munmap(self.start.as_ptr(), self.size().0) })
    }

    /// Takes now the page faults that reading would. It fails before Linux 5.14.
    pub fn prefault_for_reading(self) -> io::Result<()> {
        // SAFETY: this advice changes no contents.
        unsafe { self.advise(libc::MADV_POPULATE_READ) }
    }

    /// The same for writing.
    pub fn prefault_for_writing(self) -> io::Result<()> {
        // SAFETY: this advice changes no contents.
        unsafe { self.advise(libc::MADV_POPULATE_WRITE) }
    }

    /// Asks for transparent huge pages. It fails if the kernel was built without them.
    pub fn prefer_huge_pages(self) -> io::Result<()> {
        // SAFETY: this advice changes no contents.
        unsafe { self.advise(libc::MADV_HUGEPAGE) }
    }

    /// # Safety
    /// If the advice changes contents, nothing needs them.
    unsafe fn advise(self, advice: c_int) -> io::Result<()> {
        // SAFETY: the caller's contract.
        check(unsafe { libc::madvise(self.start.as_ptr(), self.size().0, advice) })
    }

    /// How much of the range is in memory, in whole pages. It fails unless the range starts a page and is all mapped.
    pub fn resident_size(self) -> io::Result<Bytes> {
        let mut pages = Vec::<u8>::new();
        let count = self.size().0.div_ceil(page_size().0);
        pages.try_reserve_exact(count)?;
        pages.resize(count, 0);
        // SAFETY: the call only asks, and writes a byte for each page.
        check(unsafe { libc::mincore(self.start.as_ptr(), self.size().0, pages.as_mut_ptr()) })?;
        Ok(Bytes(pages.iter().filter(|&&page| page & 1 != 0).count() * page_size().0))
    }
}

impl Address {
    /// Whether the process has anything mapped here, with or without access.
    pub fn is_mapped(self) -> bool {
        let page = Address(self.0 - self.0 % page_size().0);
        Range::new(page, Bytes(1)).resident_size().is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_discarded_page_is_given_back_and_reads_as_zero() {
        let range = Range::map_anywhere(page_size()).unwrap();
        let byte = range.start.as_ptr::<u8>();
        // SAFETY: the page is this test's own.
        unsafe {
            byte.write_volatile(7);
            assert_eq!(range.resident_size().unwrap(), page_size());
            range.discard().unwrap();
            assert_eq!(range.resident_size().unwrap(), Bytes::ZERO);
            assert_eq!(byte.read_volatile(), 0);
        }
    }

    #[test]
    fn discarding_a_locked_page_is_an_error() {
        let range = Range::map_anywhere(page_size()).unwrap();
        // SAFETY: the page is this test's own.
        unsafe {
            check(libc::mlock(range.start.as_ptr(), range.size().0)).unwrap();
            assert_eq!(range.discard().unwrap_err().kind(), io::ErrorKind::InvalidInput);
        }
    }

    #[test]
    fn any_address_can_be_asked_about() {
        let local = 0;
        assert!(Address::of(&raw const local).is_mapped());
        assert!(!Address::NULL.is_mapped() && !Address(usize::MAX).is_mapped());
        assert!(Range::map_anywhere(Bytes(usize::MAX)).is_err());
    }
}
