//! `java.lang.reflect`.

pub(crate) mod arrays;
mod constant_pool;
mod invocation;
mod members;

use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::{BasicType, ClassId, Slice, Symbol};
pub(crate) use members::{field_of, is_trusted_final, method_of, new_executable, new_field};

/// `Class.getName`, which the mirror keeps.
pub(crate) fn name_of<'s>(thread: &mut Thread<'s>, class: ClassId) -> JavaResult<Handle<'s>> {
    let (mirror, cache) = (thread.mirror(class), crate::known().fields.class_name);
    if let Some(name) = mirror.get_object(thread, cache) {
        return Ok(name);
    }
    let name = thread.new_string(&class.to_string()).and_then(|name| thread.intern(name))?;
    mirror.set_object(thread, cache, name);
    Ok(name)
}

/// A `Class[]`
pub(crate) fn class_array<'s>(
    thread: &mut Thread<'s>,
    classes: impl IntoIterator<Item = ClassId, IntoIter: ExactSizeIterator>,
) -> JavaResult<Handle<'s>> {
    thread.new_array_from(thread.vm.known().classes.class, classes, |thread, class| Ok(Some(thread.mirror(class))))
}

/// The bytes of an attribute, or null if there is none.
pub(crate) fn attribute_bytes<'s>(thread: &mut Thread<'s>, bytes: Slice<u8>) -> JavaResult<Option<Handle<'s>>> {
    (!bytes.is_empty()).then(|| thread.new_primitive_array(BasicType::Byte, &bytes)).transpose()
}

pub(crate) fn optional_string<'s>(thread: &mut Thread<'s>, text: Option<Symbol>) -> JavaResult<Option<Handle<'s>>> {
    text.map(|text| thread.new_string_from_mutf8(text.bytes())).transpose()
}
