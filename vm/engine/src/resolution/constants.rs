//! Loadable constants in the pool.

use bromo_layout::{BasicType, Cell, ConstantLink, Pool, Tag};

use crate::classes::link_failures::link_once;
use crate::classes::{Context, Known, class_at};
use crate::errors::Error;
use crate::{Handle, HandleScope, JavaResult, Thread, Value};

/// What `ldc` pushes for the entry at `index` of `context`'s pool.
pub fn constant_at<'s>(thread: &mut Thread<'s>, context: Context, index: u16) -> JavaResult<Value<'s>> {
    use Tag::{Class, Double, Dynamic, Float, Integer, Long, MethodHandle, MethodType, String};
    let pool = context.pool.get();
    // The link of another kind of entry would be taken for an object.
    if !matches!(
        pool.tag(index),
        Integer | Float | Long | Double | Class | String | MethodType | MethodHandle | Dynamic
    ) {
        let class = context.class;
        return Err(thread.throw(Error::ILLEGAL_ARGUMENT, format_args!("constant {index} of {class} is not loadable")));
    }
    if let Some(value) = linked_constant(thread, pool, index) {
        return Ok(value);
    }
    if pool.tag(index) == Tag::Class {
        return class_at(thread, context, index).map(|class| thread.mirror(class).into());
    }
    let resolve = |thread: &mut Thread| {
        let object = match pool.tag(index) {
            Tag::String => Some(thread.intern_mutf8(pool.symbol(index).bytes())?),
            _ => thread.check_native_stack().and_then(|()| thread.vm.library.link_constant(thread, context, index))?,
        };
        let cell = thread.cell_of(context, object)?;
        // Generated code must not take a box for the value, so its cell goes in the half that `ldc` ignores.
        let is_boxed = pool.value_type(index) != BasicType::Reference;
        Ok(if is_boxed { cell.bits().into() } else { ConstantLink::of_object(cell).0 })
    };
    link_once(thread, context.into(), &pool.links[usize::from(index)], |thread| match pool.tag(index) {
        // No program expects a literal to run out of memory, least of all in the handler of that error.
        Tag::String => thread.with_heap_reserve(resolve),
        _ => resolve(thread),
    })?;
    Ok(linked_constant(thread, pool, index).expect("the constant has just been linked"))
}

/// A constant that needs no resolving, or has had it.
pub(crate) fn linked_constant<'s>(thread: &Thread<'s>, pool: &Pool, index: u16) -> Option<Value<'s>> {
    let basic_type = pool.value_type(index);
    match pool.tag(index) {
        Tag::Integer | Tag::Float => Some(Value::primitive(basic_type, pool.word(index).into())),
        Tag::Long | Tag::Double => Some(Value::primitive(basic_type, pool.double_word(index))),
        _ if basic_type == BasicType::Reference => {
            Some(thread.load_cell(ConstantLink(pool.link(index)).cell()?).into())
        }
        _ => {
            let boxed: Handle =
                thread.load_cell(Cell::from_address(bromo_layout::Address(pool.link(index) as usize))?)?;
            let field = Known::field_id(boxed.class(thread), thread.vm.library.names().box_value);
            Some(boxed.get_value(thread, field))
        }
    }
}

impl<'s> Thread<'s> {
    /// The strings and classes that a class's pool has resolved so far, with their indices.
    pub fn resolved_constants(&self, class: bromo_layout::ClassId) -> Vec<(u16, Handle<'s>)> {
        let Some((_, Context { pool, .. })) = self.latest_attributes(class) else { return Vec::new() };
        let indices = (0..pool.tags.len() as u16).filter(|&index| matches!(pool.tag(index), Tag::String | Tag::Class));
        indices.filter_map(|index| Some((index, linked_constant(self, &pool, index)?.object()?))).collect()
    }
}
