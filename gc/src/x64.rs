//! What the collector asks of the processor.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

use bromo_layout::{Address, Bytes};

pub const CACHE_LINE: Bytes = Bytes(64);

/// Starts to fetch the cache line of `address`.
#[inline]
pub fn prefetch(address: Address) {
    // SAFETY: a prefetch never faults, and every x86-64 processor has it.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.as_ptr()) }
}
