//! The allocator of the VM's Rust side: the C library's, with a reserve.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;

use bromo::layout::Bytes;
use bromo::layout::address_space::Range;

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve;

/// Address space that is given up when an allocation fails, so that the VM can go on after a program has taken the rest.
static RESERVE: Mutex<Option<Range>> = Mutex::new(None);
const RESERVE_SIZE: Bytes = Bytes::mib(96);

struct WithReserve;

#[inline]
fn retrying(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    #[cold]
    fn give_up_reserve() {
        // SAFETY: nothing has ever used it.
        RESERVE.lock().into_iter().flat_map(|mut held| held.take()).for_each(|range| unsafe { range.release() });
    }

    let memory = allocate();
    if !memory.is_null() {
        return memory;
    }
    give_up_reserve();
    allocate()
}

// SAFETY: each method passes its own contract on to the system's allocator. A call that fails changes nothing.
unsafe impl GlobalAlloc for WithReserve {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        retrying(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        retrying(|| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        retrying(|| unsafe { System.realloc(old, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(memory, layout) }
    }
}

pub fn set_reserve_aside() {
    RESERVE.lock().into_iter().for_each(|mut held| *held = Range::reserve_anywhere(RESERVE_SIZE).ok());
}

/// Spares the calling thread a system call for each page that it allocates, which is how glibc grows a thread's arena.
/// The first block is mapped apart, and freeing it raises the size that counts as large. The second then grows the arena.
pub fn grow_own_arena() {
    for _ in 0..2 {
        std::hint::black_box(Vec::<u8>::with_capacity(Bytes::mib(1).0));
    }
}
