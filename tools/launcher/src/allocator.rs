//! The allocator of the VM's Rust side.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;

use bromo::layout::Bytes;
use bromo::layout::address_space::Range;
use libmimalloc_sys::{mi_option_set, mi_option_t};
use mimalloc::MiMalloc;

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

/// mimalloc gives each thread half a megabyte or more for each size above this, and one live block keeps all of that
/// resident. A server's threads then hold several times what they use.
const LARGEST_SMALL: usize = 4 << 10;

#[inline]
fn is_small(size: usize) -> bool {
    size <= LARGEST_SMALL
}

// SAFETY: each method passes its own contract on to the allocator for the block's size. A call that fails changes nothing.
unsafe impl GlobalAlloc for WithReserve {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        retrying(|| unsafe { if is_small(layout.size()) { MiMalloc.alloc(layout) } else { System.alloc(layout) } })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        retrying(|| unsafe {
            if is_small(layout.size()) { MiMalloc.alloc_zeroed(layout) } else { System.alloc_zeroed(layout) }
        })
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above. The caller vouches for the new layout, and the two blocks are distinct.
        unsafe {
            match (is_small(layout.size()), is_small(size)) {
                (true, true) => retrying(|| MiMalloc.realloc(old, layout, size)),
                (false, false) => retrying(|| System.realloc(old, layout, size)),
                _ => {
                    let new = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !new.is_null() {
                        new.copy_from_nonoverlapping(old, size.min(layout.size()));
                        self.dealloc(old, layout);
                    }
                    new
                }
            }
        }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe {
            if is_small(layout.size()) { MiMalloc.dealloc(memory, layout) } else { System.dealloc(memory, layout) }
        }
    }
}

/// As `mimalloc.h` numbers them. It keeps the numbers from release to release.
const PURGE_DELAY: mi_option_t = 15;
const ARENA_RESERVE_KIB: mi_option_t = 23;

/// Spares a short run what pays only in a long one. To be called before the first allocation.
pub fn tune() {
    extern "C" fn stop_purging() {
        // SAFETY: the option is a word that other threads only read.
        unsafe { mi_option_set(PURGE_DELAY, -1) };
    }

    // SAFETY: there is no other thread yet.
    unsafe {
        // The bitmaps of the usual arena, of a gibibyte, take forty pages.
        mi_option_set(ARENA_RESERVE_KIB, 32 << 10);
        // Its own exit handler would give memory back piece by piece.
        libc::atexit(stop_purging);
    }
    RESERVE.lock().into_iter().for_each(|mut held| *held = Range::reserve_anywhere(RESERVE_SIZE).ok());
}
