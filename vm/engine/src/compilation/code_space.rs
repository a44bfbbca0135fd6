//! Memory for code. It is written through a second mapping, so no address is both writable and executable.

use std::collections::BTreeSet;
use std::io;

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes, CodeAddress};

pub(super) struct CodeSpace {
    executable: Range,
    writable: Address,
    alignment: Bytes,
    top: Bytes,
    /// Freed blocks, by size and then offset.
    free: BTreeSet<(Bytes, Bytes)>,
}

impl CodeSpace {
    pub fn new(executable: Range, alignment: Bytes) -> io::Result<Self> {
        let (start, size) = (executable.start.as_ptr(), executable.size().0);
        let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
        // SAFETY: no existing mapping is replaced. Remapping zero bytes of a shared mapping gives a second view of it.
        let writable = unsafe {
            if libc::mmap(start, size, libc::PROT_READ | libc::PROT_EXEC, flags, -1, 0) == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            let alias = libc::mremap(start, 0, size, libc::MREMAP_MAYMOVE);
            if alias == libc::MAP_FAILED || libc::mprotect(alias, size, libc::PROT_READ | libc::PROT_WRITE) != 0 {
                return Err(io::Error::last_os_error());
            }
            Address::of(alias)
        };
        Ok(Self { executable, writable, alignment, top: Bytes::ZERO, free: BTreeSet::new() })
    }

    /// `None` if the space is full.
    pub fn place(&mut self, code: &[u8]) -> Option<CodeAddress> {
        let offset = self.allocate(Bytes(code.len()).align_up(self.alignment))?;
        // SAFETY: the block lies in the writable view, and nothing runs or reads it.
        unsafe { (self.writable + offset).as_ptr::<u8>().copy_from_nonoverlapping(code.as_ptr(), code.len()) };
        Some(CodeAddress((self.executable.start + offset).0 as u32))
    }

    fn allocate(&mut self, size: Bytes) -> Option<Bytes> {
        if let Some(&(found, offset)) = self.free.range((size, Bytes::ZERO)..).next() {
            self.free.remove(&(found, offset));
            self.free.extend((found > size).then(|| (found - size, offset + size)));
            return Some(offset);
        }
        let start = self.top;
        self.top = Some(start + size).filter(|&end| end <= self.executable.size())?;
        self.unmap_written(start);
        Some(start)
    }

    /// A page that both views have touched counts twice in the resident size, so the writable view lets go of full ones.
    fn unmap_written(&self, old_top: Bytes) {
        const STEP: usize = 256 << 10;
        if old_top.0 / STEP != self.top.0 / STEP {
            // SAFETY: the pages are shared, so their contents stay.
            unsafe { libc::madvise(self.writable.as_ptr(), old_top.0 & !(Bytes::PAGE.0 - 1), libc::MADV_DONTNEED) };
        }
    }

    /// No thread runs the code any more, nor can get there.
    pub fn free(&mut self, start: CodeAddress, size: Bytes) {
        self.free.insert((size.align_up(self.alignment), start.address() - self.executable.start));
    }

    pub fn used(&self) -> Bytes {
        self.free.iter().fold(self.top, |used, &(size, _)| used - size)
    }
}
