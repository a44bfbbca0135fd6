//! Reading and writing fields.

use std::sync::atomic::{Ordering, fence};

use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_layout::FieldId;
use bromo_objects::{FieldType, Primitive};

use super::table::Table;
use super::types::JavaType;
use crate::entry::{Env, FromC, Trusted};
use crate::tool_interface;

pub(super) fn install(table: &mut Table) {
    // The id says whether a field is static, so one function serves for both kinds.
    let getters = for_types!([Option<Handle<'static>>, bool, i8, u16, i16, i32, i64, f32, f64], get::<T> as *const ());
    let quick_getters = for_types!([i8, u16, i16, i32, i64, f32, f64], get_number::<T> as *const ());
    let setters =
        for_types!([Option<Handle<'static>>, LowestBit, i8, u16, i16, i32, i64, f32, f64], set::<T> as *const ());
    table.fill(slot!(GetObjectField), getters.into_iter().take(getters.len() - quick_getters.len()));
    table.fill(slot!(GetByteField), quick_getters);
    table.fill(slot!(SetObjectField), setters);
    table.fill(slot!(GetStaticObjectField), getters);
    table.fill(slot!(SetStaticObjectField), setters);
}

/// A `jboolean` for a field. HotSpot stores its lowest bit, as `putfield` does.
struct LowestBit(bool);

impl<'s> FromC<'s> for LowestBit {
    type C = u8;

    #[inline]
    fn from_c(_: &mut Thread<'s>, value: u8) -> JavaResult<Self> {
        Ok(Self(value & 1 != 0))
    }
}

impl From<LowestBit> for Value<'_> {
    #[inline]
    fn from(LowestBit(value): LowestBit) -> Self {
        value.into()
    }
}

/// The field, and the object that it lies in.
fn locate<'s>(
    thread: &mut Thread<'s>,
    object: Option<Handle<'s>>,
    id: Trusted<usize>,
) -> JavaResult<(Handle<'s>, FieldId)> {
    let field = FieldId::from_c(thread, id)?;
    let holder = if field.flags.is_static() { thread.mirror(field.class) } else { Handle::from_c(thread, object)? };
    Ok((holder, field))
}

#[inline(never)]
extern "C" fn get<'s, T: JavaType<'s>>(env: Env<'s>, object: Option<Handle<'s>>, id: Trusted<usize>) -> T::C {
    env.enter_in_callers_mode(|thread| {
        let (holder, field) = locate(thread, object, id)?;
        tool_interface::note_access(thread, field, holder, None);
        // SAFETY: C code passes an object that has the field.
        Ok(T::of(unsafe { holder.value_at(thread, field.offset, field.basic_type) }))
    })
}

/// Libraries keep their pointers and descriptors in fields, so this is the commonest of all calls. It makes no handles.
extern "C" fn get_number<'s, T>(mut env: Env<'s>, object: Option<Handle<'s>>, id: Trusted<usize>) -> T
where
    T: JavaType<'s, C = T> + FieldType + Primitive,
{
    // SAFETY: C code may pass only an id that it was given, and only while the class is loaded.
    let field = unsafe { FieldId::from_bits(id.0 as u32) };
    let is_plain = |field: &FieldId| field.basic_type == T::TYPE && !field.flags.is_static();
    let read = |thread: &Thread| {
        let (holder, field) = (object.filter(|object| !object.is_cleared())?, field.filter(is_plain)?);
        // SAFETY: C code passes an object that has the field, whose type has been checked.
        (!tool_interface::reports_fields()).then(|| unsafe { holder.get_at(thread, field.offset) })
    };
    env.peek(read).unwrap_or_else(|| get::<T>(env, object, id))
}

extern "C" fn set<'s, T: FromC<'s> + Into<Value<'s>>>(
    env: Env<'s>,
    object: Option<Handle<'s>>,
    id: Trusted<usize>,
    value: T::C,
) {
    env.enter_in_callers_mode(|thread| {
        let (holder, field) = locate(thread, object, id)?;
        let value = T::from_c(thread, value)?.into();
        tool_interface::note_access(thread, field, holder, Some(value));
        // SAFETY: C code passes an object that has the field, and a value that fits it.
        unsafe { holder.set_value_at(thread, field.offset, field.basic_type, value) };
        if field.flags.is_volatile() {
            fence(Ordering::SeqCst);
        }
        Ok(())
    })
}
