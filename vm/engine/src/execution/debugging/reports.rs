//! Telling the debugger what the debug interpreter is about to do.

use bromo_arch::frame::exit;
use bromo_classfile::bytecode::{self, Instruction};
use bromo_layout::frame::SLOT_SIZE;
use bromo_layout::{Address, BasicType};

use super::DebugEvent;
use crate::classes::{class_at, lookup};
use crate::stack::frames::{Exit, Frame, FramePointer};
use crate::stack::stack_trace::Activation;
use crate::{JavaResult, Thread, Value, resolution};

/// The operand of this type that has `above` slots on top of it.
fn operand<'s>(thread: &Thread<'s>, exit: Exit, basic_type: BasicType, above: usize) -> Value<'s> {
    let top = FramePointer(Address(exit.register(exit::OPERAND_TOP_REGISTER).get() as usize));
    let bits = top.word((above + basic_type.slots().saturating_sub(1)) as i32 * SLOT_SIZE).get();
    // SAFETY: the instruction takes an operand of this type there, and the frame's references are up to date.
    unsafe { Value::from_bits(thread, basic_type, bits) }
}

/// [`SlowPath::Debug`](bromo_runtime::SlowPath). It throws if a field does not resolve.
pub(in crate::execution) fn report_position(thread: &mut Thread, exit: Exit, is_entry: bool) -> JavaResult<()> {
    let (frame, mode) = (exit.caller(), thread.debugging.mode.get());
    if is_entry {
        if mode.is_traced {
            thread.report(&frame, DebugEvent::MethodEntry);
        }
        return Ok(());
    }
    let place @ Activation { body, bci } = Activation { body: frame.body(), bci: frame.bci() };
    if thread.vm.compilation.probes.is_at(place) || mode.is_stepping && !thread.debugging.is_resolving.get() {
        thread.debugging.is_resolving.set(false);
        thread.report(&frame, DebugEvent::Instruction);
    }
    // The debugger may have changed its mind meanwhile.
    if thread.debugging.has_exit.get() {
        return Ok(());
    }
    let (index, is_static, is_put) = match bytecode::decode(&body.code, bci) {
        Some((Instruction::Return(_), _)) if thread.block.reports_returns.get() => {
            let result = operand(thread, exit, body.result, 0);
            thread.report(&frame, DebugEvent::MethodExit(Some(result)));
            return Ok(());
        }
        Some((Instruction::GetStatic(index), _)) => (index, true, false),
        Some((Instruction::PutStatic(index), _)) => (index, true, true),
        Some((Instruction::GetField(index), _)) => (index, false, false),
        Some((Instruction::PutField(index), _)) => (index, false, true),
        _ => return Ok(()),
    };
    if thread.vm.compilation.probes.is_at(place) {
        report_field(thread, exit, index, is_static, is_put)
    } else {
        Ok(())
    }
}

fn report_field(thread: &mut Thread, exit: Exit, index: u16, is_static: bool, is_put: bool) -> JavaResult<()> {
    let frame = exit.caller();
    let (body, member) = (frame.body(), frame.body().pool.member(index));
    resolution::resolve_instruction(thread, body, frame.bci())?;
    let Some(field) = lookup::field(class_at(thread, body, member.class)?, member.name, member.descriptor) else {
        return Ok(());
    };
    let new_value = is_put.then(|| operand(thread, exit, field.basic_type, 0));
    let above = new_value.map_or(0, Value::slots);
    let object = (!is_static).then(|| operand(thread, exit, BasicType::Reference, above).object()).flatten();
    if is_static || object.is_some() {
        thread.report(&frame, DebugEvent::Field { field, object, new_value });
    }
    Ok(())
}

/// An exception is reported as it unwinds.
pub(in crate::execution) fn report_native_return(thread: &mut Thread, frame: &Frame, result: JavaResult<Value>) {
    if let Ok(value) = result
        && thread.debugging.mode.get().is_traced
    {
        thread.report(frame, DebugEvent::MethodExit(Some(value)));
    }
}

/// Runs `resolve`, whose class loaders and bootstrap methods are not stepped into.
#[inline]
pub(in crate::execution) fn without_steps<'s, R>(
    thread: &mut Thread<'s>,
    resolve: impl FnOnce(&mut Thread<'s>) -> R,
) -> R {
    let outer = thread.debugging.is_resolving.replace(thread.block.is_stepping.get());
    let result = resolve(thread);
    thread.debugging.is_resolving.set(outer);
    result
}
