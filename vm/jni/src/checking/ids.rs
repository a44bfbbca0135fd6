//! Telling the ids of members from other pointers. A member's record leads to another, which leads back to it.

use std::mem::offset_of;

use bromo_layout::address_space::{Range, arenas, is_metadata_readable};
use bromo_layout::{Address, Arena, Body, Bytes, Class, Field, FieldId, Method, MethodId};

use super::Checked;

/// The 32 bits at `offset` in what may be a record of metadata.
fn word(record: usize, offset: usize) -> Option<usize> {
    let place =
        arenas().contains(Address(record)).then(|| Range::new(Address(record + offset), Bytes(size_of::<u32>())))?;
    let is_archived = place.end <= arenas().start + Arena::archived_size();
    let is_readable = place.start.0.is_multiple_of(align_of::<u32>()) && (is_archived || is_metadata_readable(place));
    // SAFETY: the place can be read, and any bits will do.
    is_readable.then(|| unsafe { place.start.as_ptr::<u32>().read_volatile() } as usize)
}

pub(super) fn method(id: usize) -> Checked<MethodId> {
    let owner = word(id, offset_of!(Method, body)).and_then(|body| word(body, offset_of!(Body, method)));
    // SAFETY: a body names it as its method.
    let method = owner.filter(|&owner| owner == id).and_then(|_| unsafe { MethodId::from_bits(id as u32) });
    method.ok_or_else(|| format!("{id:#x} is not the id of a method"))
}

pub(super) fn field(id: usize) -> Checked<FieldId> {
    let find = || {
        let class = word(id, offset_of!(Field, class))?;
        // A slice is an address and then a length.
        let first = word(class, offset_of!(Class, fields))?;
        let count = word(class, offset_of!(Class, fields) + size_of::<u32>())?;
        let offset = id.checked_sub(first).filter(|offset| offset.is_multiple_of(size_of::<Field>()))?;
        let is_listed = class.is_multiple_of(Class::ALIGNMENT) && offset / size_of::<Field>() < count;
        // SAFETY: a class has it among its fields.
        is_listed.then(|| unsafe { FieldId::from_bits(id as u32) }).flatten()
    };
    find().ok_or_else(|| format!("{id:#x} is not the id of a field"))
}
