//! The arguments of a call whose callee has no frame yet.

use std::cell::Cell;

use bromo_arch::frame::exit::ARGUMENT_REGISTERS;
use bromo_classfile::descriptor;
use bromo_layout::{BasicType, MethodId};

use crate::stack::frames::Exit;
use crate::{Handle, JavaResult, Thread, Value};

fn word<'a>(thread: &Thread, exit: Exit, slot: usize) -> &'a Cell<u64> {
    ARGUMENT_REGISTERS.get(slot).map_or(&thread.data().block.arguments[slot], |&number| exit.register(number))
}

/// The arguments of `method`, the receiver first. There has been no safepoint since the call.
pub(super) fn take<'s>(thread: &Thread<'s>, exit: Exit, method: MethodId) -> Vec<Value<'s>> {
    let receiver = (!method.flags().is_static()).then_some(BasicType::Reference);
    let parameters = descriptor::parameters(method.descriptor.bytes()).map(|parameter| parameter.basic_type);
    let (mut arguments, mut slot) = (Vec::with_capacity(method.body().argument_slots.into()), 0);
    for basic_type in receiver.into_iter().chain(parameters) {
        // The caller need not have narrowed a byte or its like, and the callee would not.
        let kept_as = match basic_type {
            BasicType::Boolean | BasicType::Byte | BasicType::Char | BasicType::Short => BasicType::Int,
            other => other,
        };
        // SAFETY: references have not moved, and the descriptor says which words they are.
        arguments.push(unsafe { Value::from_bits(thread, kept_as, word(thread, exit, slot).get()) });
        slot += basic_type.slots();
    }
    // Nothing else may be keeping a static callee's class loaded.
    thread.mirror(method.class());
    arguments
}

/// Runs `work`, which is given the receiver and may reach safepoints, and then puts the arguments of `method` back.
pub(super) fn preserving(
    thread: &mut Thread,
    exit: Exit,
    method: MethodId,
    work: impl FnOnce(&mut Thread, Option<Handle>) -> JavaResult<()>,
) -> JavaResult<()> {
    let arguments = take(thread, exit, method);
    work(thread, if method.flags().is_static() { None } else { arguments[0].object() })?;
    let mut slot = 0;
    for argument in arguments {
        word(thread, exit, slot).set(argument.to_bits(thread));
        slot += argument.slots();
    }
    Ok(())
}
