//! The allocator of the VM's Rust side.

use libmimalloc_sys::{mi_option_set, mi_option_t};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
}
