//! `Method.invoke` and `Constructor.newInstance`, until the library has generated an accessor.

use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread, Thrown, Value, classes};

use super::members::{ExecutableFields, method_of};
use crate::boxes;

/// Checks and unboxes the arguments, and puts them after the receiver.
fn arguments_for<'s>(
    thread: &mut Thread<'s>,
    executable: Handle,
    receiver: Option<Handle<'s>>,
    given: Option<Handle>,
) -> JavaResult<Vec<Value<'s>>> {
    let types = executable.get_object(thread, ExecutableFields::of(thread, executable).parameter_types);
    let [wanted, count] = [types, given].map(|array| array.map_or(0, |array| array.length(thread)));
    if wanted != count {
        return Err(thread.throw(Error::ILLEGAL_ARGUMENT, "wrong number of arguments"));
    }
    let mut values: Vec<_> = receiver.into_iter().map(Value::from).collect();
    for index in 0..count {
        let [parameter, argument] = [types, given].map(|array| array?.element(thread, index));
        let class =
            parameter.and_then(|mirror| mirror.mirrored_class(thread)).ok_or_else(|| thread.throw_null_pointer())?;
        let value = match argument {
            None if class.is_primitive() => return Err(thread.throw_with(Error::ILLEGAL_ARGUMENT, None, None)),
            Some(object) if class.is_primitive() => boxes::unboxed(thread, object, class.element_type),
            _ => argument.is_none_or(|object| object.is_instance_of(thread, class)).then_some(argument.into()),
        };
        values.push(value.ok_or_else(|| thread.throw(Error::ILLEGAL_ARGUMENT, "argument type mismatch"))?);
    }
    Ok(values)
}

/// Wraps the pending exception in an `InvocationTargetException`.
fn wrap(thread: &mut Thread) -> Thrown {
    let target = thread.take_exception();
    let class = thread.boot_class("java/lang/reflect/InvocationTargetException");
    let wrapper = class.and_then(|class| thread.construct(class, "(Ljava/lang/Throwable;)V", &[target.into()]));
    wrapper.map_or(Thrown, |wrapper| thread.throw_object(wrapper))
}

exports! {
    fn JVM_InvokeMethod(
        thread,
        executable: Handle<'s>,
        receiver: Option<Handle<'s>>,
        given: Option<Handle<'s>>,
    ) -> Option<Handle<'s>> {
        let method = method_of(thread, executable);
        classes::initialize(thread, method.class())?;
        let receiver = match receiver {
            _ if method.flags().is_static() => None,
            None => return Err(thread.throw_null_pointer()),
            Some(object) if object.is_instance_of(thread, method.class()) => receiver,
            Some(_) => return Err(thread.throw(Error::ILLEGAL_ARGUMENT, "object is not an instance of declaring class")),
        };
        let arguments = arguments_for(thread, executable, receiver, given)?;
        let selected = if receiver.is_some() { thread.select_for(method, receiver) } else { Ok(method) };
        // SAFETY: the receiver and the arguments have been checked against the method's own classes.
        let result = selected.and_then(|selected| unsafe { thread.call_unchecked(selected, &arguments) });
        let result = result.map_err(|_| wrap(thread))?;
        boxes::boxed(thread, method.body().result, result)
    }

    fn JVM_NewInstanceFromConstructor(thread, executable: Handle<'s>, given: Option<Handle<'s>>) -> Handle<'s> {
        let constructor = method_of(thread, executable);
        classes::initialize(thread, constructor.class())?;
        thread.check_instantiable(constructor.class(), Error::INSTANTIATION)?;
        let object = thread.new_instance(constructor.class())?;
        let arguments = arguments_for(thread, executable, Some(object), given)?;
// SAFETY: the arguments have been checked against the constructor's own classes.
        unsafe { thread.call_unchecked(constructor, &arguments) }.map(|_| object).map_err(|_| wrap(thread))
    }
}
