//! Address space that becomes memory only as it is needed.
//!
//! What is merely *reserved* cannot be accessed. So `mlockall` does not lock it, and neither `ulimit -d` nor strict
//! overcommit counts it. *Committing* a part makes it accessible, and zero.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::memory::READ_WRITE;
use crate::{Address, Bytes, Range, limits, page_size, tracking};

/// The first step is too small for a huge page, so that a short run is given none.
const FIRST_STEP: Bytes = Bytes::mib(1);
const HUGE_PAGE: Bytes = Bytes::mib(2);

/// Its committed part grows upwards. It is unmapped when it is dropped.
#[derive(Debug)]
pub struct Reservation {
    range: Range,
    protection: i32,
    committed_start: Address,
    committed_end: AtomicUsize,
}

impl Reservation {
    fn over(range: Range, protection: i32) -> Self {
        Self { range, protection, committed_start: range.start, committed_end: range.start.0.into() }
    }

    /// Reserves `size` bytes wherever there is room.
    pub fn anywhere(size: Bytes) -> io::Result<Self> {
        // SAFETY: without `MAP_FIXED`, nothing is replaced.
        let range = unsafe { Range::new(Address::NULL, size).map_zeros(libc::PROT_NONE, 0) }?;
        Ok(Self::over(range, READ_WRITE))
    }

    /// Fails if any of the range is taken.
    pub fn at(range: Range) -> io::Result<Self> {
        // SAFETY: this flag replaces nothing.
        let found = Self::over(unsafe { range.map_zeros(libc::PROT_NONE, libc::MAP_FIXED_NOREPLACE) }?, READ_WRITE);
        // Old kernels and emulators take the address for a hint.
        if found.range == range { Ok(found) } else { Err(io::Error::from_raw_os_error(libc::EEXIST)) }
    }

    /// The `usual` range if it is free, or else the highest free one of its size in `bounds` that starts at a multiple
    /// of `step`.
    pub fn at_or_within(usual: Range, bounds: Range, step: Bytes) -> io::Result<Self> {
        let step = step.max(page_size());
        let mut outcome = Self::at(usual);
        let highest = bounds.end.0.saturating_sub(usual.size().0) / step.0;
        for index in (bounds.start.0.div_ceil(step.0)..=highest).rev() {
            if !outcome.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists) {
                break;
            }
            outcome = Self::at(Range::new(Address(index * step.0), usual.size()));
        }
        outcome
    }

    /// Makes what is committed from now on executable too.
    pub fn for_code(mut self) -> Self {
        self.protection |= libc::PROT_EXEC;
        self
    }

    /// Divides it in two, before anything is committed. `size` is that of the first part, and is rounded up
    /// to whole pages.
    pub fn split(self, size: Bytes) -> (Self, Self) {
        let (Range { start, end }, protection) = (self.range, self.protection);
        std::mem::forget(self);
        let middle = (start + size.min(end - start)).align_up(page_size()).min(end);
        (Self::over(Range { start, end: middle }, protection), Self::over(Range { start: middle, end }, protection))
    }

    /// Leaves the pages before `offset` uncommitted for good, or gives them up if address space is limited. Nothing has
    /// been committed yet.
    pub fn skip(&mut self, offset: Bytes) {
        let skipped = Bytes(offset.min(self.range.size()).0 / page_size().0 * page_size().0);
        self.committed_start = self.range.start + skipped;
        let is_worth_unmapping = limits::address_space().is_some() && skipped > Bytes::ZERO;
        // SAFETY: the pages are this reservation's own, and have never been accessible.
        if is_worth_unmapping && unsafe { Range::new(self.range.start, skipped).unmap() }.is_ok() {
            self.range.start = self.committed_start;
        }
        *self.committed_end.get_mut() = self.committed_start.0;
    }

    #[inline]
    pub fn range(&self) -> Range {
        self.range
    }

    /// The part that can be accessed.
    pub fn committed(&self) -> Range {
        Range { start: self.committed_start, end: Address(self.committed_end.load(Ordering::Acquire)) }
    }

    /// Commits up to `end` at least. The steps grow, so that there are few system calls.
    #[inline]
    pub fn commit(&self, end: Address) -> io::Result<()> {
        if end <= self.committed().end { Ok(()) } else { self.grow(end) }
    }

    #[cold]
    fn grow(&self, needed: Address) -> io::Result<()> {
        if needed > self.range.end {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let committed = self.committed();
        let ample = match committed.start + FIRST_STEP {
            first if needed <= first => first,
            _ => needed.max(committed.end + Bytes(committed.size().0 / 8)).align_up(HUGE_PAGE),
        };
        let protect_up_to = |end: Address| {
            // SAFETY: the pages are this reservation's own, and only gain access.
            unsafe { Range { start: committed.end, end: end.max(committed.end) }.protect(self.protection) }?;
            self.committed_end.fetch_max(end.0, Ordering::AcqRel);
            Ok(())
        };
        protect_up_to(ample.min(self.range.end)).or_else(|_: io::Error| protect_up_to(needed.align_up(page_size())))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        tracking::forget(self.range.start);
        // SAFETY: the range is this value's own. If the system refuses, it merely stays mapped.
        let _ = unsafe { self.range.unmap() };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_asked_for_is_committed() {
        let mut reservation = Reservation::anywhere(Bytes::mib(64)).unwrap();
        let Range { start, end } = reservation.range();
        reservation.skip(Bytes::mib(8) + Bytes(5));
        reservation.commit(start + Bytes::mib(8) + Bytes(1)).unwrap();
        assert_eq!(reservation.committed(), Range::new(start + Bytes::mib(8), FIRST_STEP));
        assert!(reservation.commit(end + Bytes(1)).is_err());
        reservation.commit(end).unwrap();
        // SAFETY: the byte has just been committed.
        assert_eq!(unsafe { (end - Bytes(1)).as_ptr::<u8>().replace(1) }, 0);
    }

    #[test]
    fn a_range_that_is_taken_gives_way_to_the_highest_free_one() {
        let (step, bounds) = (Bytes::mib(16), Range::new(Address(0x20_0000_0000), Bytes::mib(64)));
        let nth = |index: usize| Range::new(bounds.start + Bytes(index * step.0), step);
        let _taken = [0, 3].map(|index| Reservation::at(Range::new(nth(index).start, page_size())).unwrap());
        let found = [(); 3].map(|()| Reservation::at_or_within(nth(0), bounds, step));
        let ranges = found.each_ref().map(|found| found.as_ref().ok().map(Reservation::range));
        assert_eq!(ranges, [Some(nth(2)), Some(nth(1)), None]);
    }
}
