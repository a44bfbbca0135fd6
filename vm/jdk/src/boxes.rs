//! Boxing, unboxing and widening, for reflection.

use bromo_engine::classes::Known;
use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_layout::{BasicType, LoaderId};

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

/// A reference stays as it is, and `void` becomes null.
pub(crate) fn boxed<'s>(
    thread: &mut Thread<'s>,
    basic_type: BasicType,
    value: Value<'s>,
) -> JavaResult<Option<Handle<'s>>> {
    let Some((_, name)) = BOXES.iter().find(|&&(known, _)| known == basic_type) else { return Ok(value.object()) };
    let class = thread.boot_class(name)?;
    let object = thread.new_instance(class)?;
    object.set_value(thread, Known::field_id(class, "value"), value);
    Ok(Some(object))
}

/// The contents of a box, widened to `wanted`. `None` if it is no box, or cannot be widened.
pub(crate) fn unboxed<'s>(thread: &Thread<'s>, object: Handle, wanted: BasicType) -> Option<Value<'s>> {
    let class = Some(object.class(thread)).filter(|class| class.loader == LoaderId::BOOT)?;
    let &(basic_type, _) = BOXES.iter().find(|(_, name)| class.name.is(name))?;
    widened(object.get_value(thread, Known::field_id(class, "value")), basic_type, wanted)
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
