//! Boxing, unboxing and widening, for reflection.

use std::sync::OnceLock;

use bromo_engine::classes::Known;
use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_layout::{BasicType, ClassId, FieldId, LoaderId};

const BOXES: [(BasicType, &str); 8] = [
    (BasicType::Int, "java/lang/Integer"),
    (BasicType::Long, "java/lang/Long"),
    (BasicType::Boolean, "java/lang/Boolean"),
    (BasicType::Char, "java/lang/Character"),
    (BasicType::Double, "java/lang/Double"),
    (BasicType::Float, "java/lang/Float"),
    (BasicType::Byte, "java/lang/Byte"),
    (BasicType::Short, "java/lang/Short"),
];

/// The field `value` of each of the [`BOXES`], from its first use.
static VALUES: [OnceLock<FieldId>; BOXES.len()] = [const { OnceLock::new() }; _];

fn value_field(index: usize, class: ClassId) -> FieldId {
    *VALUES[index].get_or_init(|| Known::field_id(class, "value"))
}

/// A reference stays as it is, and `void` becomes null.
pub(crate) fn boxed<'s>(
    thread: &mut Thread<'s>,
    basic_type: BasicType,
    value: Value<'s>,
) -> JavaResult<Option<Handle<'s>>> {
    let Some(index) = BOXES.iter().position(|&(known, _)| known == basic_type) else { return Ok(value.object()) };
    let field = match VALUES[index].get() {
        Some(&field) => field,
        None => value_field(index, thread.boot_class(BOXES[index].1)?),
    };
    let object = thread.new_instance(field.class)?;
    object.set_value(thread, field, value);
    Ok(Some(object))
}

/// The contents of a box, widened to `wanted`. `None` if it is no box, or cannot be widened.
pub(crate) fn unboxed<'s>(thread: &Thread<'s>, object: Handle, wanted: BasicType) -> Option<Value<'s>> {
    let class = Some(object.class(thread)).filter(|class| class.loader == LoaderId::BOOT)?;
    let known = VALUES.iter().filter_map(OnceLock::get).copied().find(|field| field.class == class);
    let by_name = || Some(value_field(BOXES.iter().position(|(_, name)| class.name.is(name))?, class));
    let field = known.or_else(by_name)?;
    widened(object.get_value(thread, field), field.basic_type, wanted)
}

/// An identity or widening primitive conversion (JLS 5.1.2).
pub(crate) fn widened<'s>(value: Value<'s>, from: BasicType, to: BasicType) -> Option<Value<'s>> {
    use BasicType::*;
    Some(match (value, from, to) {
        _ if from == to => value,
        (_, Boolean, _) => return None,
        (Value::Int(_), Byte, Short) | (Value::Int(_), _, Int) => value,
        (Value::Int(value), _, Long) => Value::Long(value.into()),
        (Value::Int(value), _, Float) => Value::Float(value as f32),
        (Value::Int(value), _, Double) => Value::Double(value.into()),
        (Value::Long(value), _, Float) => Value::Float(value as f32),
        (Value::Long(value), _, Double) => Value::Double(value as f64),
        (Value::Float(value), _, Double) => Value::Double(value.into()),
        _ => return None,
    })
}
