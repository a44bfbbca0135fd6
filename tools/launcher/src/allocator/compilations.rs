//! mimalloc, for the work that suits it.
//!
//! It keeps pages of each size for each thread that uses it, which thousands of Java threads cannot afford. The
//! compiler's threads are few, and make and drop small blocks all the time. So only they use it, and only while they
//! compile. It starts with the first compilation, and has a range of its own, by which its blocks are known.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use bromo::runtime::{Bailout, CompileRequest, CompiledCode, Compiler, CompilerView, Runtime};
use bromo_os::tracking::{self, Purpose};
use bromo_os::{Bytes, Reservation, limits};
use libmimalloc_sys as sys;

/// Far more than compilations hold at once, yet small beside a limit on address space that is set while the VM runs.
const RANGE_SIZE: Bytes = Bytes::mib(256);
/// Larger blocks are few, and each of their sizes would keep pages of its own.
const LARGEST_BLOCK: Bytes = Bytes::kib(1);

/// Until mimalloc has started, it is an address that no block is near.
static RANGE_START: AtomicUsize = AtomicUsize::new(usize::MAX / 2);
static HAS_STARTED: LazyLock<bool> = LazyLock::new(start);

thread_local! {
    static IS_COMPILING: Cell<bool> = const { Cell::new(false) };
}

unsafe extern "C" {
    /// What mimalloc's constructor would call before `main`, had `.cargo/config.toml` not left that out. Only the first
    /// call has an effect.
    safe fn _mi_auto_process_init();
}

/// Whether the calling thread's new block of this size should be mimalloc's.
#[inline]
pub fn takes(size: usize) -> bool {
    size <= LARGEST_BLOCK.0 && IS_COMPILING.get()
}

/// Whether the block is mimalloc's.
#[inline]
pub fn owns(block: *mut u8) -> bool {
    block.addr().wrapping_sub(RANGE_START.load(Ordering::Relaxed)) < RANGE_SIZE.0
}

fn start() -> bool {
    // The range would take much of a limited address space, and mimalloc aborts if it cannot commit its tables.
    if limits::address_space().is_some() || limits::data().is_some() {
        return false;
    }
    let Ok(reservation) = Reservation::anywhere(RANGE_SIZE) else { return false };
    let start = reservation.range().start;
    tracking::note(Purpose::Compilations, reservation.range());
    std::mem::forget(reservation);
    RANGE_START.store(start.0, Ordering::Relaxed);
    _mi_auto_process_init();
    let (is_committed, is_pinned, is_zero, any_node) = (false, false, true, -1);
    // SAFETY: the range is reserved for good, and has no other use. No thread uses mimalloc yet.
    unsafe {
        sys::mi_option_enable(sys::mi_option_disallow_os_alloc);
        sys::mi_manage_os_memory(start.as_ptr(), RANGE_SIZE.0, is_committed, is_pinned, is_zero, any_node)
    }
}

/// A compiler that works in mimalloc's memory.
pub struct InMimalloc(pub Box<dyn Compiler>);

/// Ends a compilation's use of mimalloc, even if it panics.
struct Compiling;

impl Drop for Compiling {
    fn drop(&mut self) {
        IS_COMPILING.set(false);
    }
}

// SAFETY: the code and the signature are those of another compiler.
unsafe impl Compiler for InMimalloc {
    fn start(&self, runtime: &'static dyn Runtime) {
        self.0.start(runtime);
    }

    fn compile(&self, request: &CompileRequest, view: &dyn CompilerView) -> Result<CompiledCode, Bailout> {
        IS_COMPILING.set(*HAS_STARTED);
        let _compiling = Compiling;
        self.0.compile(request, view)
    }

    fn vector_size(&self) -> u32 {
        self.0.vector_size()
    }

    fn release_memory(&self) {
        self.0.release_memory();
        if *HAS_STARTED {
            // SAFETY: this frees only pages without a live block.
            unsafe { sys::mi_collect(true) };
        }
    }

    fn signature(&self) -> Option<String> {
        self.0.signature()
    }
}
