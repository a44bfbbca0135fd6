//! `System.arraycopy`.

use bromo_classfile::descriptor::external_class_name;
use bromo_layout::object::ARRAY_ELEMENTS;
use bromo_layout::{Bytes, ClassId, ClassKind, ObjectRef};

use super::copying;
use crate::errors::Error;
use crate::{Handle, JavaResult, Thread, Thrown};

/// One end of a copy.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub array: ObjectRef,
    pub start: i32,
}

impl Span {
    #[inline]
    fn holds(self, length: i32) -> bool {
        self.start >= 0 && length >= 0 && self.start as usize + length as usize <= self.array.length()
    }

    #[inline]
    fn pointer<T>(self, shift: u8) -> *mut T {
        (self.array.address() + ARRAY_ELEMENTS.bytes() + Bytes((self.start as usize) << shift)).as_ptr()
    }
}

/// False if the copy would throw, having copied what comes before that. Trying again then changes nothing.
#[inline]
pub(crate) fn try_copy(from: Span, to: Span, length: i32) -> bool {
    let (source, target) = (from.array.class(), to.array.class());
    if !source.is_array() || source.kind != target.kind || !from.holds(length) || !to.holds(length) {
        return false;
    }
    let (length, shift) = (length as usize, source.element_shift);
    if source.kind == ClassKind::PrimitiveArray {
        if source == target {
            // SAFETY: both spans lie within their arrays.
            unsafe { copying::move_memory(to.pointer(shift), from.pointer(shift), length << shift) };
        }
        return source == target;
    }
    if source == target || source.is_subtype_of(target) {
        // SAFETY: both spans lie within their arrays, and every element fits.
        unsafe { copying::copy_references(to.pointer(shift), from.pointer(shift), length) };
        return true;
    }
    copy_checked(from, to, length)
}

/// Checks each element as it is copied, since another thread may be storing into the source.
fn copy_checked(from: Span, to: Span, length: usize) -> bool {
    let Some(component) = to.array.class().component else { return false };
    let sources = &from.array.packed_slots()[from.start as usize..][..length];
    let targets = &to.array.packed_slots()[to.start as usize..][..length];
    // Neighbours mostly have the same class.
    let mut last_fitting = component;
    let mut accepts = |class: ClassId| {
        if class != last_fitting && class.is_subtype_of(component) {
            last_fitting = class;
        }
        class == last_fitting
    };
    copying::with_barriers(targets, || {
        sources.iter().zip(targets).all(|(source, target)| {
            let value = source.load();
            let fits = value.is_none_or(|value| accepts(value.class()));
            if fits {
                target.store(value);
            }
            fits
        })
    })
}

/// `System.arraycopy`, with HotSpot's messages.
pub fn copy(
    thread: &mut Thread,
    source: Handle,
    source_start: i32,
    target: Handle,
    target_start: i32,
    length: i32,
) -> JavaResult<()> {
    // SAFETY: the spans are last used before an exception is made, which is the only safepoint.
    let (source, target) = unsafe { (source.raw(thread), target.raw(thread)) };
    let (from, to) = (Span { array: source, start: source_start }, Span { array: target, start: target_start });
    if try_copy(from, to, length) {
        return Ok(());
    }
    check_types(thread, from.array.class(), to.array.class())?;
    check_bounds(thread, from, to, length)?;
    Err(element_mismatch(thread, from.array.class(), to.array.class()))
}

fn element_name(array: ClassId) -> &'static str {
    if array.kind == ClassKind::PrimitiveArray { array.element_type.name() } else { "object array" }
}

fn check_types(thread: &mut Thread, source: ClassId, target: ClassId) -> JavaResult<()> {
    let message = if !source.is_array() {
        format!("source type {source} is not an array")
    } else if !target.is_array() {
        format!("destination type {target} is not an array")
    } else if source.element_type != target.element_type {
        format!("type mismatch: can not copy {}[] into {}[]", element_name(source), element_name(target))
    } else {
        return Ok(());
    };
    Err(thread.throw(Error::ARRAY_STORE, format_args!("arraycopy: {message}")))
}

fn check_bounds(thread: &mut Thread, from: Span, to: Span, length: i32) -> JavaResult<()> {
    let outside = |what: &str, index: i64, span: Span| {
        format!("{what} index {index} out of bounds for {}[{}]", element_name(span.array.class()), span.array.length())
    };
    let end = |span: Span| i64::from(span.start) + i64::from(length);
    let message = if from.start < 0 {
        outside("source", from.start.into(), from)
    } else if to.start < 0 {
        outside("destination", to.start.into(), to)
    } else if length < 0 {
        format!("length {length} is negative")
    } else if !from.holds(length) {
        outside("last source", end(from), from)
    } else if !to.holds(length) {
        outside("last destination", end(to), to)
    } else {
        return Ok(());
    };
    Err(thread.throw(Error::ARRAY_INDEX_OUT_OF_BOUNDS, format_args!("arraycopy: {message}")))
}

fn element_mismatch(thread: &mut Thread, source: ClassId, target: ClassId) -> Thrown {
    let name = |array: ClassId| external_class_name(array.component.unwrap_or(array).name.bytes());
    let (from, to) = (name(source), name(target));
    let message = if target.is_subtype_of(source) {
        format!(
            "element type mismatch: can not cast one of the elements of {from}[] to the type of the destination array, {to}"
        )
    } else {
        format!("type mismatch: can not copy {from}[] into {to}[]")
    };
    thread.throw(Error::ARRAY_STORE, format_args!("arraycopy: {message}"))
}
