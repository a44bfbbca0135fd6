//! Strings. C code always gets a copy, since most strings are not stored as UTF-16.

use std::ops::Range;

use bromo_classfile::mutf8;
use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread};

use super::table::Table;
use super::types::{CArray, Out, copy_for_c, lend};
use crate::entry::Env;

pub(super) fn install(table: &mut Table) {
    install!(table, NewString, GetStringLength, GetStringChars, GetStringRegion);
    install!(table, NewStringUTF, GetStringUTFLength, GetStringUTFLengthAsLong, GetStringUTFChars, GetStringUTFRegion);
    table.fill(slot!(GetStringCritical), [GetStringChars as _]);
    for slot in [slot!(ReleaseStringChars), slot!(ReleaseStringUTFChars), slot!(ReleaseStringCritical)] {
        table.fill(slot, [release as _]);
    }
}

extern "C" fn release<'s>(_: Env<'s>, _string: Option<Handle<'s>>, copy: CArray<u8>) {
    copy.free();
}

fn region(thread: &mut Thread, string: Handle, start: i32, length: i32) -> JavaResult<Range<usize>> {
    match (usize::try_from(start), usize::try_from(length)) {
        (Ok(start), Ok(length)) if start + length <= string.string_length(thread) => Ok(start..start + length),
        _ => Err(thread.throw_with(Error::STRING_INDEX_OUT_OF_BOUNDS, None, None)),
    }
}

/// As one from `AllocObject` is.
fn is_unconstructed(thread: &Thread, string: Handle) -> bool {
    string.refers_to(thread, thread.vm.known().fields.string_value, None)
}

fn encoded_length(thread: &Thread, string: Handle) -> usize {
    string.as_mutf8(thread).map_or_else(|| string.string_units(thread).map(mutf8::encoded_length).sum(), <[u8]>::len)
}

entries! {
    enter_in_callers_mode:

    fn GetStringLength(thread, string: Handle<'s>) -> i32 {
        Ok(string.string_length(thread) as i32)
    }

    fn GetStringUTFLength(thread, string: Handle<'s>) -> i32 {
        Ok(i32::try_from(encoded_length(thread, string)).unwrap_or(i32::MAX))
    }

    fn GetStringUTFLengthAsLong(thread, string: Handle<'s>) -> usize {
        Ok(encoded_length(thread, string))
    }

    fn GetStringRegion(thread, string: Handle<'s>, start: i32, length: i32, buffer: CArray<u16>) -> () {
        region(thread, string, start, length).map(|region| buffer.write(string.units_in(thread, region)))
    }

    fn GetStringUTFRegion(thread, string: Handle<'s>, start: i32, length: i32, buffer: CArray<u8>) -> () {
        let region = region(thread, string, start, length)?;
        match string.part_as_mutf8(thread, region.clone()) {
            Some(bytes) => buffer.write_terminated(bytes),
            None => buffer.write_terminated(&mutf8::from_utf16(string.units_in(thread, region))),
        }
        Ok(())
    }
}

entries! {
    fn NewString(thread, units: CArray<u16>, length: i32) -> Handle<'s> {
        let length = thread.array_length(length)?;
        thread.new_string_from_units(units.items(length))
    }

    fn NewStringUTF(thread, bytes: Option<&'s [u8]>) -> Option<Handle<'s>> {
        bytes.map(|bytes| thread.new_string_from_mutf8(bytes)).transpose()
    }

    fn GetStringChars(thread, string: Handle<'s>, is_copy: Out<bool>) -> *mut u16 {
        if is_unconstructed(thread, string) {
            return Ok(std::ptr::null_mut());
        }
        let units: Vec<u16> = string.string_units(thread).collect();
        lend(thread, copy_for_c(&units), is_copy)
    }

    fn GetStringUTFChars(thread, string: Handle<'s>, is_copy: Out<bool>) -> *mut u8 {
        if is_unconstructed(thread, string) {
            return Ok(std::ptr::null_mut());
        }
        let copy = string.as_mutf8(thread).map_or_else(|| copy_for_c(&string.to_mutf8(thread)), copy_for_c);
        lend(thread, copy, is_copy)
    }
}
