//! `java.lang.reflect.Array`.

use bromo_classfile::descriptor;
use bromo_engine::errors::Error;
use bromo_engine::execution::natives::NativeCode;
use bromo_engine::{Handle, JavaResult, Thread, Thrown, Value, classes};
use bromo_layout::{BasicType, ClassId};

use crate::boxes;
use crate::native_methods::native;

const MAX_DIMENSIONS: usize = 255;

fn mismatch(thread: &mut Thread) -> Thrown {
    thread.throw(Error::ILLEGAL_ARGUMENT, "argument type mismatch")
}

fn component_of(thread: &mut Thread, array: Handle) -> JavaResult<ClassId> {
    array.class(thread).component.ok_or_else(|| thread.throw(Error::ILLEGAL_ARGUMENT, "Argument is not an array"))
}

/// An element that is known to exist.
struct Element<'s> {
    array: Handle<'s>,
    index: usize,
    class: ClassId,
}

impl<'a> Element<'a> {
    fn find(thread: &mut Thread, array: Handle<'a>, index: i32) -> JavaResult<Self> {
        let class = component_of(thread, array)?;
        let index = usize::try_from(index).ok().filter(|&index| index < array.length(thread));
        Ok(Self {
            array,
            class,
            index: index.ok_or_else(|| thread.throw_with(Error::ARRAY_INDEX_OUT_OF_BOUNDS, None, None))?,
        })
    }

    fn find_primitive(thread: &mut Thread, array: Handle<'a>, index: i32) -> JavaResult<Self> {
        if !component_of(thread, array)?.is_primitive() {
            return Err(thread.throw(Error::ILLEGAL_ARGUMENT, "Argument is not an array of primitive type"));
        }
        Self::find(thread, array, index)
    }

    fn bytes(&self) -> std::ops::Range<usize> {
        let shift = bromo_layout::object::size_shift(self.class.element_type);
        self.index << shift..(self.index + 1) << shift
    }

    fn get<'s>(&self, thread: &Thread<'s>) -> Value<'s> {
        if !self.class.is_primitive() {
            return self.array.element(thread, self.index).into();
        }
        let bytes = self.array.elements::<u8>(thread).part(self.bytes()).iter();
        Value::primitive(self.class.element_type, bytes.rfold(0, |bits, byte| bits << 8 | u64::from(byte)))
    }

    fn set_primitive(&self, thread: &mut Thread, value: Option<Value>) -> JavaResult<()> {
        let bits = value.ok_or_else(|| mismatch(thread))?.to_bits(thread).to_le_bytes();
        self.array.elements::<u8>(thread).part(self.bytes()).copy_from(&bits);
        Ok(())
    }
}

fn array_class(thread: &mut Thread, component: ClassId, dimensions: usize) -> JavaResult<ClassId> {
    if dimensions == 0 || descriptor::dimensions(component.name.bytes()) + dimensions > MAX_DIMENSIONS {
        return Err(thread.throw_with(Error::ILLEGAL_ARGUMENT, None, None));
    }
    (0..dimensions).try_fold(component, |class, _| classes::array_of(thread, class))
}

fn new_array<'s>(thread: &mut Thread<'s>, component: ClassId, length: i32) -> JavaResult<Handle<'s>> {
    let length = thread.array_length(length)?;
    let class = component.array_class.load().map_or_else(|| array_class(thread, component, 1), Ok)?;
    thread.new_array(class, length)
}

fn length(thread: &mut Thread, array: Handle) -> JavaResult<i32> {
    component_of(thread, array).map(|_| array.length(thread) as i32)
}

fn get<'s>(thread: &mut Thread<'s>, array: Handle, index: i32) -> JavaResult<Option<Handle<'s>>> {
    let element = Element::find(thread, array, index)?;
    boxes::boxed(thread, element.class.basic_type(), element.get(thread))
}

fn set(thread: &mut Thread, array: Handle, index: i32, value: Option<Handle>) -> JavaResult<()> {
    // HotSpot refuses null before it looks at the index.
    if value.is_none() && component_of(thread, array)?.is_primitive() {
        return Err(thread.throw_with(Error::ILLEGAL_ARGUMENT, None, None));
    }
    let element = Element::find(thread, array, index)?;
    if let Some(value) = value.filter(|_| element.class.is_primitive()) {
        return element.set_primitive(thread, boxes::unboxed(thread, value, element.class.element_type));
    }
    if value.is_some_and(|value| !value.is_instance_of(thread, element.class)) {
        return Err(thread.throw(Error::ILLEGAL_ARGUMENT, "array element type mismatch"));
    }
    array.set_element(thread, element.index, value);
    Ok(())
}

/// The natives that are too hot for JNI.
pub(crate) fn find(name: &str) -> Option<NativeCode> {
    match name {
        "newArray" => native(new_array),
        "getLength" => native(length),
        "get" => native(get),
        "set" => native(set),
        _ => None,
    }
}

exports! {
    fn JVM_NewArray(thread, component: ClassId, length: i32) -> Handle<'s> {
        new_array(thread, component, length)
    }

    fn JVM_NewMultiArray(thread, component: ClassId, lengths: Handle<'s>) -> Handle<'s> {
        let lengths = lengths.elements::<i32>(thread).to_vec();
        // HotSpot checks the number of lengths, then their signs, and only then the component.
        if lengths.len() <= MAX_DIMENSIONS {
            lengths.iter().try_for_each(|&length| thread.array_length(length).map(drop))?;
        }
        let class = array_class(thread, component, lengths.len())?;
        thread.new_multi_array(class, &lengths)
    }

    fn JVM_GetArrayLength(thread, array: Handle<'s>) -> i32 {
        length(thread, array)
    }

    fn JVM_GetArrayElement(thread, array: Handle<'s>, index: i32) -> Option<Handle<'s>> {
        get(thread, array, index)
    }

    fn JVM_GetPrimitiveArrayElement(thread, array: Handle<'s>, index: i32, wanted: i32) -> i64 {
        let element = Element::find_primitive(thread, array, index)?;
        let wanted = BasicType::from_array_code(wanted as u8);
        let value = wanted.and_then(|wanted| boxes::widened(element.get(thread), element.class.element_type, wanted));
        value.map(|value| value.to_bits(thread) as i64).ok_or_else(|| mismatch(thread))
    }

    fn JVM_SetArrayElement(thread, array: Handle<'s>, index: i32, value: Option<Handle<'s>>) -> () {
        set(thread, array, index, value)
    }

    fn JVM_SetPrimitiveArrayElement(thread, array: Handle<'s>, index: i32, bits: i64, code: u8) -> () {
        let element = Element::find_primitive(thread, array, index)?;
        let widen = |from| boxes::widened(Value::primitive(from, bits as u64), from, element.class.element_type);
        element.set_primitive(thread, BasicType::from_array_code(code).and_then(widen))
    }
}
