//! Strings. C code always gets a copy, since most strings are not stored as UTF-16.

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

fn region(thread: &mut Thread, string: Handle, start: i32, length: i32) -> JavaResult<impl Iterator<Item = u16>> {
    match (usize::try_from(start), usize::try_from(length)) {
        (Ok(start), Ok(length)) if start + length <= string.string_length(thread) => {
            Ok(string.string_units(thread).skip(start).take(length))
        }
        _ => Err(thread.throw_with(Error::STRING_INDEX_OUT_OF_BOUNDS, None, None)),
    }
}

/// As one from `AllocObject` is.
fn is_unconstructed(thread: &Thread, string: Handle) -> bool {
    string.refers_to(thread, thread.vm.known().fields.string_value, None)
}

fn encoded_length(thread: &Thread, string: Handle) -> usize {
    string.string_units(thread).map(mutf8::encoded_length).sum()
}

entries! {
    fn NewString(thread, units: CArray<u16>, length: i32) -> Handle<'s> {
        let length = thread.array_length(length)?;
        thread.new_string_from_units(units.items(length))
    }

    fn NewStringUTF(thread, bytes: Option<&'s [u8]>) -> Option<Handle<'s>> {
        bytes.map(|bytes| thread.new_string_from_mutf8(bytes)).transpose()
    }

    fn GetStringLength(thread, string: Handle<'s>) -> i32 {
        Ok(string.string_length(thread) as i32)
    }

    fn GetStringUTFLength(thread, string: Handle<'s>) -> i32 {
        Ok(i32::try_from(encoded_length(thread, string)).unwrap_or(i32::MAX))
    }

    fn GetStringUTFLengthAsLong(thread, string: Handle<'s>) -> usize {
        Ok(encoded_length(thread, string))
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
        let bytes = string.to_mutf8(thread);
        lend(thread, copy_for_c(&bytes), is_copy)
    }

    fn GetStringRegion(thread, string: Handle<'s>, start: i32, length: i32, buffer: CArray<u16>) -> () {
        region(thread, string, start, length).map(|units| buffer.write(units))
    }

    fn GetStringUTFRegion(thread, string: Handle<'s>, start: i32, length: i32, buffer: CArray<u8>) -> () {
        let bytes = mutf8::from_utf16(region(thread, string, start, length)?);
        buffer.write(bytes.into_iter().chain([0]));
        Ok(())
    }
}
