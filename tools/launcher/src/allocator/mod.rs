//! The allocator of the VM's Rust side: mimalloc for [compilations], and the C library's, with a reserve, for the rest.

mod compilations;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;

use bromo_os::{Bytes, Reservation, limits, page_size};
pub use compilations::InMimalloc;
use mimalloc::MiMalloc;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// Is given up when an allocation fails, so that the VM can go on after a program has taken all that a limit allows.
static RESERVE: Mutex<Option<Reservation>> = Mutex::new(None);
const RESERVE_SIZE: Bytes = Bytes::mib(96);

struct Allocator;

#[inline]
fn retrying(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    #[cold]
    fn give_up_reserve() {
        if let Ok(mut held) = RESERVE.lock() {
            *held = None;
        }
    }

    let memory = allocate();
    if !memory.is_null() {
        return memory;
    }
    give_up_reserve();
    allocate()
}

/// Tries mimalloc first, if it takes such blocks. It has no more once its range is full.
#[inline]
fn in_mimalloc_or(layout: Layout, in_mimalloc: impl FnOnce() -> *mut u8, in_system: impl Fn() -> *mut u8) -> *mut u8 {
    let memory = if compilations::takes(layout.size()) { in_mimalloc() } else { std::ptr::null_mut() };
    if memory.is_null() { retrying(in_system) } else { memory }
}

// SAFETY: each method passes its own contract on, and a block goes back to the allocator that its address shows it to
// be from. A call that fails changes nothing.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { in_mimalloc_or(layout, || MiMalloc.alloc(layout), || System.alloc(layout)) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { in_mimalloc_or(layout, || MiMalloc.alloc_zeroed(layout), || System.alloc_zeroed(layout)) }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !compilations::owns(old) {
            // SAFETY: as above.
            return retrying(|| unsafe { System.realloc(old, layout, size) });
        }
        // SAFETY: as above. The caller vouches for the new size, and two live blocks do not overlap.
        unsafe {
            let new = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !new.is_null() {
                new.copy_from_nonoverlapping(old, layout.size().min(size));
                MiMalloc.dealloc(old, layout);
            }
            new
        }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe {
            if compilations::owns(memory) { MiMalloc.dealloc(memory, layout) } else { System.dealloc(memory, layout) }
        }
    }
}

pub fn set_reserve_aside() {
    let share = |limit: Bytes| Bytes(limit.0 / 32).align_up(page_size());
    let size = limits::address_space().map_or(RESERVE_SIZE, share).min(RESERVE_SIZE);
    let (Ok(mut held), Ok(reserve)) = (RESERVE.lock(), Reservation::anywhere(size)) else { return };
    if let Some(limit) = limits::data() {
        // Only what is committed counts against that limit. Without this part, the address space is still of use.
        let _ = reserve.commit(reserve.range().start + size.min(Bytes(limit.0 / 16)));
    }
    *held = Some(reserve);
}

/// Spares the calling thread a system call for each page that it allocates, which is how glibc grows a thread's arena.
/// The first block is mapped apart, and freeing it raises the size that counts as large. The second then grows the arena.
pub fn grow_own_arena() {
    for _ in 0..2 {
        std::hint::black_box(Vec::<u8>::with_capacity(Bytes::mib(1).0));
    }
}
