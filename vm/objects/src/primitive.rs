//! Java's primitive types, in memory that threads share.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use bromo_layout::Address;

/// The types of primitive fields and elements, for which any bits are valid. Chars are `u16`.
///
/// # Safety
/// The type has no padding, and its two functions touch exactly its size.
pub unsafe trait Primitive: Copy + Default + 'static {
    /// # Safety
    /// `place` is aligned, and lies in an object.
    unsafe fn load(place: Address) -> Self;

    /// # Safety
    /// As for `load`, and the object has no reference there.
    unsafe fn store(self, place: Address);
}

macro_rules! primitives {
    ($($atomic:ty, $bits:ty: $($type:ty)*;)*) => {$($(
        // SAFETY: it is a number of the same size as the atomic.
        unsafe impl Primitive for $type {
            #[inline]
            unsafe fn load(place: Address) -> Self {
                // SAFETY: the caller's contract.
                let bits = unsafe { <$atomic>::from_ptr(place.as_ptr()) }.load(Relaxed);
                Self::from_ne_bytes(bits.to_ne_bytes())
            }

            #[inline]
            unsafe fn store(self, place: Address) {
                // SAFETY: the caller's contract.
                unsafe { <$atomic>::from_ptr(place.as_ptr()) }.store(<$bits>::from_ne_bytes(self.to_ne_bytes()), Relaxed);
            }
        }
    )*)*};
}

primitives! {
    AtomicU8, u8: u8 i8;
    AtomicU16, u16: u16 i16;
    AtomicU32, u32: u32 i32 f32;
    AtomicU64, u64: u64 i64 f64;
}
