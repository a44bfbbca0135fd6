//! Filling memory, and copying elements into the other byte order.

use std::ptr;

use bromo_layout::{Address, ObjectRef};

use super::x64::level::vectorized;

/// An offset without an object is an address.
fn place(object: Option<ObjectRef>, offset: usize) -> *mut u8 {
    Address(object.map_or(0, |object| object.address().0).wrapping_add(offset)).as_ptr()
}

/// # Safety
/// The place has so many bytes.
pub(super) unsafe extern "C" fn fill(object: Option<ObjectRef>, offset: usize, bytes: usize, value: u32) {
    // SAFETY: the caller's contract.
    unsafe { place(object, offset).write_bytes(value as u8, bytes) };
}

/// Each element is read before it is written, so both places may be the same. Otherwise they do not overlap.
macro_rules! swap_each {
    ($element:ty, $from:expr, $to:expr, $bytes:expr) => {
        for index in 0..$bytes / size_of::<$element>() {
            let element = ptr::read_unaligned($from.cast::<$element>().add(index));
            ptr::write_unaligned($to.cast::<$element>().add(index), element.swap_bytes());
        }
    };
}

/// # Safety
/// Both places have so many bytes, and `size` is 2, 4 or 8.
pub(super) unsafe extern "C" fn copy_swapped(
    source: Option<ObjectRef>,
    source_offset: usize,
    target: Option<ObjectRef>,
    target_offset: usize,
    bytes: usize,
    size: usize,
) {
    let (mut from, to) = (place(source, source_offset), place(target, target_offset));
    if from.addr().abs_diff(to.addr()) < bytes {
        // SAFETY: the caller's contract.
        unsafe { to.copy_from(from, bytes) };
        from = to;
    }
    vectorized(
        #[inline(always)]
        // SAFETY: the caller's contract.
        move || unsafe {
            match size {
                2 => swap_each!(u16, from, to, bytes),
                4 => swap_each!(u32, from, to, bytes),
                _ => swap_each!(u64, from, to, bytes),
            }
        },
    );
}
