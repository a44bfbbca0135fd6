//! Finding optimised code from an address in it.

use std::io;
use std::sync::atomic::{AtomicPtr, Ordering};

use bromo_layout::address_space::{Reservation, optimized_code};
use bromo_layout::{Address, Bytes};
use bromo_os::page_size;
use bromo_os::tracking::{self, Purpose};

use super::Optimized;
use crate::Vm;

/// No two pieces of code share a granule.
pub(crate) const GRANULE: Bytes = Bytes(256);

/// A pointer for each granule. It takes no lock, so a signal handler can read it.
pub(crate) struct Index(Reservation);

impl Index {
    pub fn new() -> io::Result<Self> {
        let memory = Reservation::anywhere(Self::size_for(optimized_code().end).align_up(page_size()))?;
        tracking::note(Purpose::CodeIndex, memory.range());
        Ok(Self(memory))
    }

    fn size_for(end: Address) -> Bytes {
        Bytes((end - optimized_code().start).0.div_ceil(GRANULE.0) * size_of::<usize>())
    }

    /// Makes room for the entries of the code below `end`.
    pub fn commit(&self, end: Address) -> io::Result<()> {
        self.0.commit(self.0.range().start + Self::size_for(end))
    }

    #[inline]
    fn entries(&self) -> &[AtomicPtr<Optimized>] {
        let committed = self.0.committed();
        // SAFETY: committed memory starts as zeros, which are null pointers.
        unsafe { std::slice::from_raw_parts(committed.start.as_ptr(), committed.size().0 / size_of::<usize>()) }
    }

    fn set(&self, code: &Optimized, value: *const Optimized) {
        let first = (code.start.address() - optimized_code().start).0 / GRANULE.0;
        for entry in &self.entries()[first..][..code.size.0.div_ceil(GRANULE.0)] {
            entry.store(value.cast_mut(), Ordering::Release);
        }
    }

    /// The record must stay where it is until it is removed.
    pub fn insert(&self, code: &Optimized) {
        self.set(code, code);
    }

    pub fn remove(&self, code: &Optimized) {
        self.set(code, std::ptr::null());
    }
}

/// The optimised code that `pc` lies in. It stays in memory while it has a frame.
#[inline]
pub(crate) fn code_at<'a>(pc: Address) -> Option<&'a Optimized> {
    let entry =
        Vm::try_get()?.compilation.index.entries().get(pc.0.checked_sub(optimized_code().start.0)? / GRANULE.0)?;
    // SAFETY: a record is taken out of the index before it is dropped, while the world is stopped.
    unsafe { entry.load(Ordering::Acquire).as_ref() }
}
