//! What happens when generated code takes a [`SlowPath`].

use bromo_arch::frame::exit;
use bromo_classfile::bytecode::{self, Instruction, InvokeKind};
use bromo_layout::frame::{optimized, unoptimized};
use bromo_layout::{Address, BasicType, CallKind, CallLink, ClassId, Dispatch, Meta, MethodId, Selector, ThreadBlock};
use bromo_runtime::{SlowPath, Stub};
use smallvec::SmallVec;

use super::{arguments, debugging, deoptimization, hot_checks, natives, reserved_stack, unwinding};
use crate::classes::selection;
use crate::errors::Error;
use crate::monitors::{self, virtual_waits};
use crate::stack::frames::{Exit, Frame, FrameKind, FramePointer};
use crate::stack::stack_trace::Activation;
use crate::stub_table::slow_path_address;
use crate::threads::ThreadData;
use crate::{Handle, JavaResult, Thread, Thrown, Value, compilation, resolution};

/// Called by every slow path's stub.
pub(crate) extern "C" fn handle(block: *const ThreadBlock) {
    // SAFETY: generated code runs only on a running thread, and passes that thread's block.
    let mut thread = unsafe { Thread::assume_running(ThreadData::from_block(Address::of(block))) };
    let exit = Exit(FramePointer(thread.block.exit_frame.get()));
    thread.scope(|thread| {
        let result = match exit.path() {
            SlowPath::CallNative => {
                thread.stress();
                natives::call(thread, &exit.caller())
            }
            // SAFETY: the stub passes the method's result, and there has been no safepoint since it had that.
            SlowPath::NativeReturned => unsafe {
                natives::outcome(thread, exit.caller().body(), thread.block.slow_arguments[0].get())
            },
            path => run(thread, exit, path),
        };
        let result = if thread.has_request() { attend_to_requests(thread, exit, result) } else { result };
        match result {
            Ok(value) => thread.block.slow_result.set(value.to_bits(thread)),
            Err(Thrown) => unwinding::unwind(thread, exit),
        }
    });
}

/// What the thread has been asked to do while it was in a slow path.
#[cold]
fn attend_to_requests<'s>(thread: &mut Thread<'s>, exit: Exit, result: JavaResult<Value<'s>>) -> JavaResult<Value<'s>> {
    let path = exit.path();
    let has_left = thread.block.resume.pc.get() != Address::NULL;
    if has_left || path.is_leaf() {
        return result;
    }
    if matches!(path, SlowPath::CallNative | SlowPath::NativeReturned) {
        debugging::report_native_return(thread, &exit.caller(), result);
        return thread.answer_requests().and(result);
    }
    // The arguments of an entry path are not roots any more.
    if !path.is_entry() {
        thread.wait_while_suspended();
    }
    if debugging::take_exit(thread, &exit.caller()) { Ok(Value::Void) } else { result }
}

/// The slow path's arguments, which are read before anything can overwrite them or move what they refer to.
struct Operands([u64; 3]);

impl Operands {
    fn int(&self, index: usize) -> i32 {
        self.0[index] as i32
    }

    fn class(&self, index: usize) -> ClassId {
        // SAFETY: this path is documented to take a class here, which the caller's frame keeps loaded.
        unsafe { Meta::from_bits(self.0[index] as u32) }.expect("the operand is a class")
    }

    fn object<'s>(&self, thread: &Thread<'s>) -> Handle<'s> {
        // SAFETY: this path is documented to take an object, and there has been no safepoint.
        unsafe { Value::from_bits(thread, BasicType::Reference, self.0[0]) }.object().expect("the operand is not null")
    }
}

#[inline(never)]
fn run<'s>(thread: &mut Thread<'s>, exit: Exit, path: SlowPath) -> JavaResult<Value<'s>> {
    let operands = Operands(std::array::from_fn(|index| thread.block.slow_arguments[index].get()));
    match path {
        SlowPath::MethodEntry => return enter_method(thread, exit),
        SlowPath::FirstCall => return first_call(thread, exit),
        SlowPath::SelectMethod => select_method(thread, exit)?,
        SlowPath::Poll => poll(thread, &exit.caller())?,
        SlowPath::Hot if !compilation::code_limit::admits_hot(thread, exit.caller().body().method) => {}
        SlowPath::Hot => compilation::report_hot(thread, &exit.caller(), operands.int(0) != 0),
        SlowPath::MonitorEnter => match virtual_waits::take_up(thread) {
            Some(object) => monitors::enter_or_unmount(thread, object, true)?,
            None => monitors::enter_or_unmount(thread, operands.object(thread), false)?,
        },
        SlowPath::Thaw => crate::continuations::thaw(thread, exit)?,
        SlowPath::ThawOnReturn => thread.thaw_callers(),
        SlowPath::MonitorExit => monitors::exit(thread, operands.object(thread))?,
        SlowPath::KeepAlive => _ = operands.object(thread).upgrade(thread),
        SlowPath::Deoptimize => deoptimization::trap(thread, &exit.caller()),
        SlowPath::DeoptimizeOnReturn => {
            exit.0.return_address().set(exit.0.caller().address(optimized::ORIGINAL_PC).get());
            deoptimization::resume(thread, &exit.caller(), exit.register(exit::RESULT_REGISTER).get());
        }
        SlowPath::Debug => {
            debugging::report_position(thread, exit, operands.int(0) != 0)?;
            poll(thread, &exit.caller())?;
        }
        SlowPath::LeaveFrame if thread.has_exception() => return Err(Thrown),
        SlowPath::LeaveFrame => assert!(debugging::take_exit(thread, &exit.caller()), "a frame is left for a reason"),
        _ => return evaluate(thread, exit, path, &operands),
    }
    Ok(Value::Void)
}

/// The paths that have a result.
fn evaluate<'s>(thread: &mut Thread<'s>, exit: Exit, path: SlowPath, operands: &Operands) -> JavaResult<Value<'s>> {
    Ok(match path {
        SlowPath::Resolve => {
            let frame = exit.caller();
            let resolve = |thread: &mut Thread| resolution::resolve_instruction(thread, frame.body(), frame.bci());
            Value::Long(debugging::without_steps(thread, resolve)? as i64)
        }
        SlowPath::LoadConstant => debugging::without_steps(thread, |thread| load_constant(thread, exit))?,
        SlowPath::NewInstance => thread.new_instance(operands.class(0))?.into(),
        SlowPath::NewArray => {
            let length = thread.array_length(operands.int(1))?;
            thread.new_array(operands.class(0), length)?.into()
        }
        SlowPath::NewMultiArray => {
            let lengths = thread.block.arguments[..operands.int(1) as usize].iter().map(|length| length.get() as i32);
            thread.new_multi_array(operands.class(0), &lengths.collect::<SmallVec<[_; 8]>>())?.into()
        }
        SlowPath::IsSubtype => {
            let (class, target) = (operands.class(0), operands.class(1));
            let answer = class.is_subtype_of(target);
            remember(thread, class, target.bits(), answer.into());
            answer.into()
        }
        SlowPath::Throw | SlowPath::Unwind => return Err(thread.throw_object(operands.object(thread))),
        _ => {
            let thrown = throw(thread, path, operands);
            hot_checks::note_failure(thread, &exit.caller());
            return Err(thrown);
        }
    })
}

fn throw(thread: &mut Thread, path: SlowPath, operands: &Operands) -> Thrown {
    match path {
        SlowPath::ThrowNullPointer => thread.throw_null_pointer(),
        SlowPath::ThrowIndexOutOfBounds => {
            let (index, length) = (operands.int(0), operands.int(1));
            thread.throw(
                Error::ARRAY_INDEX_OUT_OF_BOUNDS,
                format_args!("Index {index} out of bounds for length {length}"),
            )
        }
        SlowPath::ThrowDivisionByZero => thread.throw(Error::ARITHMETIC, "/ by zero"),
        SlowPath::ThrowClassCast => {
            let (class, target) = (operands.class(0), operands.class(1));
            let places = thread.describe_places(class, target);
            thread.throw(Error::CLASS_CAST, format_args!("class {class} cannot be cast to class {target} ({places})"))
        }
        SlowPath::ThrowArrayStore => thread.throw(Error::ARRAY_STORE, operands.class(0)),
        SlowPath::ThrowUnbalancedMonitors => thread.throw_with(Error::ILLEGAL_MONITOR_STATE, None, None),
        other => unreachable!("{other:?} does not throw"),
    }
}

/// Fills the class's cache. If there is no room, the next call just asks again.
fn remember(thread: &Thread, class: ClassId, key: u32, value: u32) {
    let mut group = thread.vm.classes.groups.lock(class.group);
    let _ = class.cache.insert(key, value, |count| group.arena.words(count));
}

/// What the method register holds at an entry path.
fn callee<T>(exit: Exit) -> Meta<T> {
    // SAFETY: each entry path documents the type, and the caller keeps it loaded.
    unsafe { Meta::from_bits(exit.register(exit::METHOD_REGISTER).get() as u32) }.expect("a call has a callee")
}

/// The prologue does not say how large a frame it wanted, so a failed check with no poll pending is an overflow.
fn enter_method<'s>(thread: &mut Thread<'s>, exit: Exit) -> JavaResult<Value<'s>> {
    let method: MethodId = callee(exit);
    if !thread.is_polled() || thread.debugging.sees_calls() && !has_room_to_interpret(thread, exit, method) {
        return reserved_stack::overflow(thread, exit, method).map(Value::from);
    }
    arguments::preserving(thread, exit, method, |thread, _| {
        thread.poll();
        if thread.has_request() { thread.answer_requests() } else { Ok(()) }
    })?;
    // The class may have been redefined meanwhile.
    let is_prepared = || method.entry() != slow_path_address(SlowPath::FirstCall);
    let is_watched = thread.debugging.sees_calls() && is_prepared() && has_room_to_interpret(thread, exit, method);
    Ok(if is_watched { enter_debug_interpreter(exit, method) } else { Value::Void })
}

fn has_room_to_interpret(thread: &Thread, exit: Exit, method: MethodId) -> bool {
    exit.0.0 >= thread.stack_limit() + unoptimized::size(method.body().max_locals, method.body().max_stack)
}

/// Has an entry path go on there, and not at the method's entry. Returns the result that the path must have.
fn enter_debug_interpreter<'s>(exit: Exit, method: MethodId) -> Value<'s> {
    exit.register(exit::METHOD_REGISTER).set(Stub::DebugEnter.cell().into());
    Value::Int(method.bits() as i32)
}

/// Optimised code has no handlers for its polls, so an exception waits for the interpreter's next.
fn poll(thread: &mut Thread, frame: &Frame) -> JavaResult<()> {
    thread.poll();
    thread.wait_while_suspended();
    if thread.has_request() {
        match frame.kind() {
            FrameKind::Optimized(..) => frame.deoptimize_on_return(),
            _ => thread.answer_requests()?,
        }
    }
    Ok(())
}

/// Every call of a method that has probes comes here too.
fn first_call<'s>(thread: &mut Thread<'s>, exit: Exit) -> JavaResult<Value<'s>> {
    let (method, mut has_probes): (MethodId, _) = (callee(exit), false);
    if !has_room_to_interpret(thread, exit, method) {
        return reserved_stack::overflow(thread, exit, method).map(Value::from);
    }
    arguments::preserving(thread, exit, method, |thread, receiver| {
        if let Some(receiver) = receiver.filter(|_| method.flags().is_abstract()) {
            let resolved = resolved_by_caller(thread).unwrap_or(method);
            return Err(selection::Failure::Abstract.throw(thread, receiver.class(thread), resolved.class(), resolved));
        }
        thread.stress();
        has_probes = thread.vm.compilation.probes.is_in(method.body());
        if has_probes { Ok(()) } else { compilation::make_callable(thread, method) }
    })?;
    Ok(if has_probes { enter_debug_interpreter(exit, method) } else { Value::Void })
}

/// The method that the newest activation's `invokevirtual` has resolved to.
fn resolved_by_caller(thread: &Thread) -> Option<MethodId> {
    let Activation { body, bci } = thread.find_activation(|_| true)?;
    let (Instruction::Invoke(InvokeKind::Virtual, index), _) = bytecode::decode(&body.code, bci)? else { return None };
    let Dispatch::Vtable(method) = CallLink(body.pool.link(index)).dispatch(CallKind::Virtual)? else { return None };
    Some(method)
}

fn select_method(thread: &mut Thread, exit: Exit) -> JavaResult<()> {
    let selector: Meta<Selector> = callee(exit);
    arguments::preserving(thread, exit, selector.method, |thread, receiver| {
        let class = receiver.ok_or_else(|| thread.throw_null_pointer())?.class(thread);
        let selected = thread.select(class, &selector)?;
        remember(thread, class, selector.bits(), selected.bits());
        exit.register(exit::METHOD_REGISTER).set(selected.bits().into());
        Ok(())
    })
}

fn load_constant<'s>(thread: &mut Thread<'s>, exit: Exit) -> JavaResult<Value<'s>> {
    let frame = exit.caller();
    let body = frame.body();
    match bytecode::decode(&body.code, frame.bci()) {
        Some((Instruction::Ldc(index) | Instruction::Ldc2(index), _)) => {
            resolution::constant_at(thread, body.into(), index)
        }
        other => unreachable!("{other:?} loads no constant"),
    }
}
