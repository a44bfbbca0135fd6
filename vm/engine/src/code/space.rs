//! Memory for code.
//!
//! It is private, writable and executable, as HotSpot's is. A second, writable view would have to be shared memory: a
//! forked child would then write into its parent's code, and an emulator would not notice that code has changed.

use std::collections::{BTreeMap, BTreeSet};

use bromo_layout::address_space::Reservation;
use bromo_layout::{Address, Bytes, CodeAddress};

/// How full one of the spaces for code is.
#[derive(Clone, Copy)]
pub struct CodeUsage {
    pub memory: &'static Reservation,
    pub used: Bytes,
    pub peak: Bytes,
}

pub(crate) struct CodeSpace {
    memory: &'static Reservation,
    alignment: Bytes,
    top: Address,
    used: Bytes,
    peak: Bytes,
    /// The free blocks below the top, of which no two are adjacent: by start, and by size.
    free: BTreeMap<Address, Bytes>,
    free_by_size: BTreeSet<(Bytes, Address)>,
}

impl CodeSpace {
    pub fn new(memory: &'static Reservation, alignment: Bytes) -> Self {
        let (used, peak, free, free_by_size) = Default::default();
        Self { memory, alignment, top: memory.range().start, used, peak, free, free_by_size }
    }

    /// `None` if the space is full.
    pub fn place(&mut self, code: &[u8]) -> Option<CodeAddress> {
        let size = Bytes(code.len()).align_up(self.alignment);
        let start = self.allocate(size)?;
        self.used += size;
        self.peak = self.peak.max(self.used);
        // SAFETY: the block is committed, and nothing runs or reads it.
        unsafe { start.as_ptr::<u8>().copy_from_nonoverlapping(code.as_ptr(), code.len()) };
        Some(CodeAddress(start.0 as u32))
    }

    /// Best fit.
    fn allocate(&mut self, size: Bytes) -> Option<Address> {
        if let Some(&(found, start)) = self.free_by_size.range((size, Address::NULL)..).next() {
            self.remove_free(start);
            if found > size {
                self.add_free(start + size, found - size);
            }
            return Some(start);
        }
        let start = self.top;
        self.memory.commit(start + size).ok()?;
        self.top += size;
        Some(start)
    }

    /// No thread runs the code any more, nor can get there.
    pub fn free(&mut self, code: CodeAddress, size: Bytes) {
        let size = size.align_up(self.alignment);
        self.used -= size;
        let (mut start, mut end) = (code.address(), code.address() + size);
        end += self.remove_free(end);
        if let Some((&before, &size)) = self.free.range(..start).next_back()
            && before + size == start
        {
            start -= self.remove_free(before);
        }
        if end == self.top {
            self.top = start;
        } else {
            self.add_free(start, end - start);
        }
    }

    fn add_free(&mut self, start: Address, size: Bytes) {
        self.free.insert(start, size);
        self.free_by_size.insert((size, start));
    }

    /// Returns the size of the free block that starts there, which is zero if there is none.
    fn remove_free(&mut self, start: Address) -> Bytes {
        let size = self.free.remove(&start).unwrap_or_default();
        self.free_by_size.remove(&(size, start));
        size
    }

    pub fn used(&self) -> Bytes {
        self.used
    }

    pub fn usage(&self) -> CodeUsage {
        CodeUsage { memory: self.memory, used: self.used, peak: self.peak }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_neighbours_make_room_for_a_larger_block() {
        let memory = &bromo_layout::address_space::reserve().unwrap().unoptimized_code;
        let mut space = CodeSpace::new(memory, Bytes(32));
        let blocks = [(); 4].map(|()| space.place(&[0; 60]).unwrap());
        for index in [0, 2, 1] {
            space.free(blocks[index], Bytes(60));
        }
        assert_eq!(space.used(), Bytes(64));
        assert_eq!(space.place(&[0; 192]), Some(blocks[0]));
    }
}
