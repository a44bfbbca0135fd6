//! What the kernel and the C library say about the memory of this process.

use std::ffi::c_void;
use std::{fs, io};

use crate::{Bytes, Range};

/// The kernel's list of mappings, one to a line.
pub fn mappings() -> io::Result<String> {
    fs::read("/proc/self/maps").map(|list| String::from_utf8_lossy(&list).into_owned())
}

/// The mappings that can be accessed, at one moment, in the order of their addresses.
pub struct Accessible(Vec<Range>);

impl Accessible {
    pub fn now() -> io::Result<Self> {
        mappings().map(|list| Self::parse(&list))
    }

    fn parse(list: &str) -> Self {
        let accessible = |line: &str| {
            let (bounds, permissions) = line.split_once(' ')?;
            let (start, end) = bounds.split_once('-')?;
            let [start, end] = [start, end].map(|digits| usize::from_str_radix(digits, 16).ok());
            (!permissions.starts_with("---")).then_some(Range::between(start?, end?))
        };
        Self(list.lines().filter_map(accessible).collect())
    }

    pub fn parts_of(&self, range: Range) -> impl Iterator<Item = Range> {
        let later = &self.0[self.0.partition_point(|mapping| mapping.end <= range.start)..];
        let overlapping = later.iter().take_while(move |mapping| mapping.start < range.end);
        overlapping.map(move |mapping| Range { start: mapping.start.max(range.start), end: mapping.end.min(range.end) })
    }
}

/// The memory of `malloc`.
#[derive(Clone, Copy, Debug)]
pub struct CHeap {
    pub used: Bytes,
    /// Has been freed, and is kept for later requests.
    pub free: Bytes,
}

/// `None` before version 2.33 of the GNU C library. It knows nothing of an allocator that has replaced its own.
pub fn c_heap() -> Option<CHeap> {
    // SAFETY: the name is terminated, and the function of that name has this type.
    let read = unsafe {
        let function = libc::dlsym(libc::RTLD_DEFAULT, c"mallinfo2".as_ptr());
        std::mem::transmute::<*mut c_void, Option<extern "C" fn() -> libc::mallinfo2>>(function)
    };
    let figures = read?();
    Some(CHeap { used: Bytes(figures.uordblks + figures.hblkhd), free: Bytes(figures.fordblks) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_accessible_parts_of_a_range_are_found() {
        let list = "1000-3000 rw-p 0 00:00 0\n3000-5000 ---p 0 00:00 0\n5000-8000 r--p 0 08:01 7 /a b\n";
        let parts: Vec<_> = Accessible::parse(list).parts_of(Range::between(0x2000, 0x6000)).collect();
        assert_eq!(parts, [Range::between(0x2000, 0x3000), Range::between(0x5000, 0x6000)]);
    }
}
