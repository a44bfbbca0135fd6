//! The arguments of a call whose callee has no frame yet.

use std::cell::Cell;

use bromo_classfile::descriptor;
use bromo_layout::frame::exit::ARGUMENT_REGISTERS;
use bromo_layout::{BasicType, MethodId};

use super::frames::Exit;
use crate::{Handle, JavaResult, Thread, Value};

fn word<'a>(thread: &Thread, exit: Exit, slot: usize) -> &'a Cell<u64> {
    ARGUMENT_REGISTERS.get(slot).map_or(&thread.data().block.arguments[slot], |&number| exit.register(number))
}

/// Runs `work`, which is given the receiver and may reach safepoints, and then puts the arguments of `method` back.
pub(super) fn preserving(
    thread: &mut Thread,
    exit: Exit,
    method: MethodId,
    work: impl FnOnce(&mut Thread, Option<Handle>) -> JavaResult<()>,
) -> JavaResult<()> {
    let receiver = (!method.flags().is_static()).then_some(BasicType::Reference);
    let parameters = descriptor::parameters(method.descriptor.bytes()).map(|parameter| parameter.basic_type);
    let (mut saved, mut slot) = (Vec::with_capacity(method.body().argument_slots.into()), 0);
    for basic_type in receiver.into_iter().chain(parameters) {
        let kept_as = if basic_type == BasicType::Reference { basic_type } else { BasicType::Long };
        // SAFETY: there has been no safepoint since the call.
        saved.push((slot, unsafe { Value::from_bits(thread, kept_as, word(thread, exit, slot).get()) }));
        slot += basic_type.slots();
    }
    // Nothing else may be keeping a static callee's class loaded.
    thread.mirror(method.class());
    work(thread, receiver.and_then(|_| saved[0].1.object()))?;
    saved.into_iter().for_each(|(slot, value)| word(thread, exit, slot).set(value.to_bits(thread)));
    Ok(())
}
