//! The processor's data cache.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

use bromo_layout::{Address, Bytes};

/// The unit in which memory is fetched.
pub const CACHE_LINE: Bytes = Bytes(64);

/// Starts to fetch the cache line of `address`, which need not be mapped.
#[inline]
#[allow(unsafe_code)]
pub fn prefetch(address: Address) {
    // SAFETY: a prefetch never faults, and every x86-64 processor has it.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.as_ptr()) }
}
