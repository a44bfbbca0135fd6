//! Leaving an activation because a debugger has asked: to return early, or to be called again.

use bromo_arch::frame::RETURN_ADDRESS;
use bromo_classfile::bytecode::{self, Instruction, InvokeKind, Kind};
use bromo_classfile::descriptor;
use bromo_layout::BasicType;
use bromo_layout::frame::unoptimized;
use bromo_runtime::Stub;

use super::edits::{self, Exit, Held};
use super::{DebugEvent, FrameError, Stack};
use crate::execution::deoptimization;
use crate::stack::frames::{Frame, FrameKind};
use crate::stack::stack_maps::state_at;
use crate::stack::stack_trace::{self, Activation};
use crate::{Thread, Value, monitors};

/// Whether `caller` is at an instruction that has passed `callee` its arguments as they are.
fn calls_directly(caller: Activation, callee: Activation) -> bool {
    let Some((Instruction::Invoke(kind, index), _)) = bytecode::decode(&caller.body.code, caller.bci) else {
        return false;
    };
    let (named, method) = (caller.body.pool.member(index), callee.body.method);
    kind != InvokeKind::Dynamic && (named.name, named.descriptor) == (method.name, method.descriptor)
}

impl Thread<'_> {
    /// When its thread goes on, the newest activation ends, and its caller makes the call again.
    pub fn pop_frame(&self, stack: Stack) -> Result<(), FrameError> {
        let (callee, caller) = (self.find_in(stack, 0)?, self.find_in(stack, 1)?);
        let is_called_by_runtime = || {
            let is_outermost = callee.height == callee.frame_height;
            stack.runner().is_none() || is_outermost && matches!(callee.frame.caller().kind(), FrameKind::Entry)
        };
        if is_called_by_runtime() || !calls_directly(caller.place, callee.place) {
            return Err(FrameError::Opaque);
        }
        // An argument that optimised code has dropped cannot be passed again.
        let arguments = 0..callee.place.body.argument_slots;
        if arguments.into_iter().any(|index| self.local_in(stack, 0, index, &[]).err() == Some(FrameError::Dropped)) {
            return Err(FrameError::Opaque);
        }
        self.request_exit(stack, Exit::Pop)
    }

    /// When its thread goes on, the newest activation returns `value`.
    ///
    /// # Safety
    /// An object is of the method's return type.
    pub unsafe fn force_return(&self, stack: Stack, value: Value) -> Result<(), FrameError> {
        let body = self.find_in(stack, 0)?.place.body;
        if !body.flags.is_native() && !value.has_type(body.result) {
            return Err(FrameError::WrongType);
        }
        self.request_exit(stack, Exit::Return(Held::new(self, value)?))
    }

    fn request_exit(&self, stack: Stack, exit: Exit) -> Result<(), FrameError> {
        let newest = self.find_in(stack, 0)?;
        let can_leave = self.vm.compilation.is_for_debugging() && !newest.place.body.flags.is_native();
        let runner = stack.runner().filter(|_| can_leave).ok_or(FrameError::Opaque)?;
        edits::with(&runner, |edits| edits.exit = Some((newest.height, exit)));
        runner.control().raise_request();
        Ok(())
    }
}

/// If the newest frame is to be left, has the current slow path go on to do so, and returns true.
pub(in crate::execution) fn take_exit(thread: &mut Thread, frame: &Frame) -> bool {
    if !thread.debugging.has_exit.get() || matches!(frame.kind(), FrameKind::Entry) {
        return false;
    }
    // A slow path of that frame may be running other Java code first.
    let height = stack_trace::height_of(thread, frame);
    if edits::with(thread, |edits| edits.exit.as_ref().is_none_or(|&(wanted, _)| wanted < height)) {
        return false;
    }
    thread.take_exception();
    thread.debugging.reported_exception.set(0);
    if let FrameKind::Optimized(..) = frame.kind() {
        deoptimization::resume_to_leave(thread, frame);
        return true;
    }
    match edits::with(thread, |edits| edits.exit.take()) {
        Some((wanted, Exit::Pop)) if wanted == height => pop(thread, frame),
        Some((wanted, Exit::Return(value))) if wanted == height => {
            let value = value.get(thread);
            return_early(thread, frame, value);
        }
        // An overflow in deoptimisation has left that frame already.
        _ => return false,
    }
    true
}

/// The arguments as the frame has them now. One whose local has since been given another type is zero.
fn arguments_of<'s>(thread: &Thread<'s>, frame: &Frame) -> Vec<Value<'s>> {
    let (body, locals) = (frame.body(), state_at(frame.body(), frame.bci()).locals);
    let receiver = (!body.flags.is_static()).then_some(BasicType::Reference);
    let parameters = descriptor::parameters(body.method.descriptor.bytes()).map(|parameter| parameter.basic_type);
    let (mut arguments, mut index) = (Vec::new(), 0);
    for kind in receiver.into_iter().chain(parameters).filter_map(Kind::of) {
        let is_intact = locals[index].kind() == Some(kind);
        let bits = if is_intact { frame.pointer.word(unoptimized::slot(index as i32)).get() } else { 0 };
        // SAFETY: the bytecode gives the local this type, and the frame's references are up to date.
        arguments.push(unsafe { Value::from_bits(thread, kind.basic_type(), bits) });
        index += kind.slots();
    }
    arguments
}

fn pop(thread: &mut Thread, frame: &Frame) {
    let (arguments, caller) = (arguments_of(thread, frame), frame.caller());
    monitors::exit_newest(thread, thread.locks_of(frame));
    if let FrameKind::Optimized(..) = caller.kind() {
        return deoptimization::repeat_call(thread, &caller, &arguments);
    }
    let (body, bci) = (caller.body(), caller.bci());
    let operands = state_at(body, bci).stack.len();
    let mut index = usize::from(body.max_locals) + operands - usize::from(frame.body().argument_slots);
    for argument in arguments {
        caller.pointer.word(unoptimized::slot(index as i32)).set(argument.to_bits(thread));
        index += argument.slots();
    }
    thread.resume_in(Stub::DebugResume, &caller, bci, operands);
}

fn return_early(thread: &mut Thread, frame: &Frame, value: Value) {
    let value = match value {
        Value::Int(bits) => Value::primitive(frame.body().result, bits as u64),
        other => other,
    };
    thread.report(frame, DebugEvent::MethodExit(Some(value)));
    monitors::exit_newest(thread, thread.locks_of(frame));
    let stack_pointer = frame.pointer.0.offset(RETURN_ADDRESS as isize + size_of::<u64>() as isize);
    thread.resume_at(
        frame.pointer.return_address().get(),
        stack_pointer,
        frame.pointer.caller(),
        value.to_bits(thread),
    );
}
