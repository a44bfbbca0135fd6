//! The gaps in records. They are zeroed, so that the bytes of an arena depend only on what was put in it.

use std::any::TypeId;
use std::mem::offset_of;
use std::ops::Range;

use crate::profile::Site;
use crate::{Body, Bootstrap, Class, ClassAttributes, Handler, MethodAttributes, Selector};

macro_rules! gaps {
    ($($type:ident: after $last:ident: $last_type:ty $(, before $next:ident)?;)*) => {
        fn gap<T: 'static>() -> Range<usize> {
            $(if TypeId::of::<T>() == TypeId::of::<$type>() {
                let ends = [$(offset_of!($type, $next),)? size_of::<$type>()];
                return offset_of!($type, $last) + size_of::<$last_type>()..ends[0];
            })*
            0..0
        }
    };
}

gaps! {
    Body: after is_prepared: bool, before call_sites;
    Bootstrap: after method: u16, before arguments;
    Class: after has_archived_links: bool;
    ClassAttributes: after has_record_attribute: bool;
    Handler: after catch_type: u16;
    MethodAttributes: after has_parameters: bool;
    Selector: after is_special: bool;
    Site: after kind: u8;
}

/// # Safety
/// As for `ptr::write`.
#[inline]
pub(crate) unsafe fn write<T: 'static>(place: *mut T, record: T) {
    // SAFETY: the caller's contract. The gap lies within the record.
    unsafe {
        place.write(record);
        place.cast::<u8>().add(gap::<T>().start).write_bytes(0, gap::<T>().len());
    }
}
