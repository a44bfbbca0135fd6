//! Arrays. `Get<Type>ArrayElements` copies, and critical access pins.

use std::ops::Range;

use bromo_classfile::descriptor::external_class_name;
use bromo_engine::errors::Error;
use bromo_engine::objects::Primitive;
use bromo_engine::{Handle, JavaResult, Thread, Thrown};
use bromo_layout::object::ARRAY_ELEMENTS;
use bromo_layout::{BasicType, ClassId, ClassKind};
use bromo_objects::Elements;
use jni_sys::{JNI_ABORT, JNI_COMMIT};

use super::classes::initialize;
use super::table::Table;
use super::types::{CArray, Out, copy_elements_for_c, lend};
use crate::entry::{Env, FromC};

pub(super) fn install(table: &mut Table) {
    macro_rules! for_elements {
        ($function:ident) => {
            for_types!([u8, i8, u16, i16, i32, i64, f32, f64], $function::<T> as *const ())
        };
    }
    install!(table, GetArrayLength, NewObjectArray, GetObjectArrayElement, SetObjectArrayElement);
    install!(table, GetPrimitiveArrayCritical, ReleasePrimitiveArrayCritical);
    table.fill(slot!(NewBooleanArray), for_elements!(new_array));
    table.fill(slot!(GetBooleanArrayElements), for_elements!(get_elements));
    table.fill(slot!(ReleaseBooleanArrayElements), for_elements!(release_elements));
    table.fill(slot!(GetBooleanArrayRegion), for_elements!(get_region));
    table.fill(slot!(SetBooleanArrayRegion), for_elements!(set_region));
}

trait Element: Primitive {
    const TYPE: BasicType;
}

macro_rules! elements {
    ($($type:ty: $basic_type:ident),*) => {
        $(impl Element for $type {
            const TYPE: BasicType = BasicType::$basic_type;
        })*
    };
}

elements!(u8: Boolean, i8: Byte, u16: Char, i16: Short, i32: Int, i64: Long, f32: Float, f64: Double);

extern "C" fn new_array<'s, T: Element>(env: Env<'s>, length: i32) -> Option<Handle<'s>> {
    env.enter(|thread| {
        let length = thread.array_length(length)?;
        thread.new_array(thread.vm.known().array_of(T::TYPE), length)
    })
}

extern "C" fn get_elements<'s, T: Element>(env: Env<'s>, array: Option<Handle<'s>>, is_copy: Out<bool>) -> *mut T {
    env.enter(|thread| {
        let copy = copy_elements_for_c(Handle::from_c(thread, array)?.elements::<T>(thread));
        lend(thread, copy, is_copy)
    })
}

extern "C" fn release_elements<'s, T: Element>(env: Env<'s>, array: Option<Handle<'s>>, copy: CArray<T>, mode: i32) {
    env.enter(|thread| {
        if mode != JNI_ABORT {
            let elements = Handle::from_c(thread, array)?.elements(thread);
            store(elements, &copy);
        }
        if mode != JNI_COMMIT {
            copy.free();
        }
        Ok(())
    })
}

fn store<T: Element>(elements: Elements<T>, source: &CArray<T>) {
    elements.copy_from(source.items(elements.len()));
}

fn region<T: Element>(thread: &mut Thread, array: Handle, start: i32, length: i32) -> JavaResult<Range<usize>> {
    let (available, end) = (array.elements::<T>(thread).len(), i64::from(start) + i64::from(length));
    let problem = if length < 0 {
        format!("Length {length} is negative")
    } else if start < 0 || end as usize > available {
        format!("Array region {start}..{end} out of bounds for length {available}")
    } else {
        return Ok(start as usize..end as usize);
    };
    Err(thread.throw(Error::ARRAY_INDEX_OUT_OF_BOUNDS, problem))
}

extern "C" fn get_region<'s, T: Element>(
    env: Env<'s>,
    array: Option<Handle<'s>>,
    start: i32,
    length: i32,
    buffer: CArray<T>,
) {
    env.enter_in_callers_mode(|thread| {
        let array = Handle::from_c(thread, array)?;
        let region = region::<T>(thread, array, start, length)?;
        buffer.fill(array.elements(thread).part(region));
        Ok(())
    })
}

extern "C" fn set_region<'s, T: Element>(
    env: Env<'s>,
    array: Option<Handle<'s>>,
    start: i32,
    length: i32,
    buffer: CArray<T>,
) {
    env.enter_in_callers_mode(|thread| {
        let array = Handle::from_c(thread, array)?;
        let region = region::<T>(thread, array, start, length)?;
        store(array.elements(thread).part(region), &buffer);
        Ok(())
    })
}

fn object_index(thread: &mut Thread, array: Handle, index: i32) -> JavaResult<usize> {
    if array.class(thread).kind != ClassKind::ObjectArray {
        return Err(thread.throw(Error::ILLEGAL_ARGUMENT, "not an array of objects"));
    }
    let length = array.length(thread);
    usize::try_from(index).ok().filter(|&index| index < length).ok_or_else(|| {
        thread.throw(Error::ARRAY_INDEX_OUT_OF_BOUNDS, format_args!("Index {index} out of bounds for length {length}"))
    })
}

fn mismatch(thread: &mut Thread, array: ClassId, index: usize, value: ClassId) -> Thrown {
    let target = external_class_name(array.name.bytes()).replacen("[]", &format!("[{index}]"), 1);
    thread.throw(Error::ARRAY_STORE, format_args!("type mismatch: can not store {value} to {target}"))
}

fn set_element(thread: &mut Thread, array: Handle, index: usize, value: Option<Handle>) -> JavaResult<()> {
    let class = array.class(thread);
    match value.zip(class.component) {
        Some((value, component)) if !value.is_instance_of(thread, component) => {
            Err(mismatch(thread, class, index, value.class(thread)))
        }
        _ => {
            array.set_element(thread, index, value);
            Ok(())
        }
    }
}

entries! {
    enter_in_callers_mode:

    fn GetArrayLength(thread, array: Handle<'s>) -> i32 {
        Ok(array.length(thread) as i32)
    }

    fn GetObjectArrayElement(thread, array: Handle<'s>, index: i32) -> Option<Handle<'s>> {
        object_index(thread, array, index).map(|index| array.element(thread, index))
    }

    fn GetPrimitiveArrayCritical(thread, array: Handle<'s>, is_copy: Out<bool>) -> *mut u8 {
        is_copy.set(false);
        array.pin(thread);
        Ok((array.address(thread) + ARRAY_ELEMENTS.bytes()).as_ptr())
    }

    /// As on HotSpot, every mode ends the access.
    fn ReleasePrimitiveArrayCritical(thread, array: Handle<'s>, _elements: *mut u8, _mode: i32) -> () {
        // SAFETY: C code releases only what it has got.
        unsafe { array.unpin(thread) };
        Ok(())
    }
}

entries! {
    fn NewObjectArray(thread, length: i32, component: ClassId, initial: Option<Handle<'s>>) -> Handle<'s> {
        if component.is_primitive() {
            return Err(thread.throw(Error::ILLEGAL_ARGUMENT, format_args!("{component} is not a class of objects")));
        }
        initialize(thread, component)?;
        let length = thread.array_length(length)?;
        let array = thread.new_array_of(component, length)?;
        if initial.is_some() {
            (0..length).try_for_each(|index| set_element(thread, array, index, initial))?;
        }
        Ok(array)
    }

    fn SetObjectArrayElement(thread, array: Handle<'s>, index: i32, value: Option<Handle<'s>>) -> () {
        let index = object_index(thread, array, index)?;
        set_element(thread, array, index, value)
    }
}
