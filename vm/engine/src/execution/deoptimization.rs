//! Replacing an optimised frame by the interpreted frames that it stands for.

use bromo_arch::frame::exit;
use bromo_classfile::bytecode::{self, Instruction};
use bromo_classfile::descriptor;
use bromo_layout::frame::unoptimized;
use bromo_layout::thread::LockEntry;
use bromo_layout::{Address, BasicType, Bci, Bytes};
use bromo_runtime::{Location, Resumption, Stub, TrapReason};

use super::debugging::{self, FrameEdits, LocalEdit};
use super::materialization::Materialized;
use super::unwinding;
use crate::code::Optimized;
use crate::code::debug_info::{Safepoint, Scope};
use crate::stack::frames::{Frame, FrameKind, FramePointer};
use crate::stub_table::stub_address;
use crate::{Thread, Thrown, Value, compilation, monitors};

const WORD: usize = size_of::<u64>();
/// A saved frame pointer and a return address.
const LINKAGE: Bytes = Bytes(2 * WORD);

/// How the newest of the frames goes on.
#[derive(Clone, Copy)]
enum Continuation<'a> {
    Reexecute,
    Return(Value<'a>),
    /// At this handler, with the pending exception.
    Handle(Bci),
    /// Without its operands, to be left.
    Leave,
    /// By making its call again, with these arguments.
    Call(&'a [Value<'a>]),
}

fn state_of<'a>(frame: &Frame) -> (&'a Optimized, Safepoint<'a>) {
    let FrameKind::Optimized(code, offset) = frame.kind() else { unreachable!("only optimised code deoptimises") };
    (code, code.safepoint(offset))
}

/// A speculation has failed.
pub(super) fn trap(thread: &mut Thread, frame: &Frame) {
    let (code, safepoint) = state_of(frame);
    if let Some(trap) = safepoint.trap.filter(|trap| trap.reason != TrapReason::Stress) {
        compilation::record_trap(thread, code, trap.method, trap.bci, trap.reason);
    }
    resume(thread, frame, frame.callee.word(exit::register(exit::RESULT_REGISTER)).get());
}

/// `result` is what the call at the frame's safepoint returned, if it is a call of Java code.
pub(super) fn resume(thread: &mut Thread, frame: &Frame, result: u64) {
    let (_, safepoint) = state_of(frame);
    let continuation = match safepoint.resumption {
        Resumption::Reexecute => Continuation::Reexecute,
        Resumption::AfterCall => {
            // SAFETY: the call has just returned this, and there has been no safepoint.
            Continuation::Return(unsafe { Value::from_bits(thread, call_at(&safepoint.innermost()).0, result) })
        }
    };
    replace(thread, frame, 0, continuation);
}

/// Drops the innermost `popped` scopes, whose monitors are released, and has the next catch the pending exception.
pub(super) fn resume_at_handler(thread: &mut Thread, frame: &Frame, popped: usize, handler: Bci) {
    replace(thread, frame, popped, Continuation::Handle(handler));
}

/// Has the innermost scope take [`SlowPath::LeaveFrame`](bromo_runtime::SlowPath).
pub(super) fn resume_to_leave(thread: &mut Thread, frame: &Frame) {
    replace(thread, frame, 0, Continuation::Leave);
}

/// The frame is at a call, whose callee has been popped.
pub(super) fn repeat_call(thread: &mut Thread, frame: &Frame, arguments: &[Value]) {
    match state_of(frame).1.resumption {
        Resumption::Reexecute => replace(thread, frame, 0, Continuation::Reexecute),
        Resumption::AfterCall => replace(thread, frame, 0, Continuation::Call(arguments)),
    }
}

fn replace(thread: &mut Thread, frame: &Frame, popped: usize, continuation: Continuation) {
    let (code, safepoint) = state_of(frame);
    let scopes: Vec<_> = safepoint.scopes().skip(popped).collect();
    let mut needed: Vec<_> = scopes.iter().map(|scope| Vec::from_iter(scope.slots())).collect();
    if let Continuation::Handle(_) | Continuation::Leave = continuation {
        needed[0].truncate(scopes[0].body.max_locals.into());
    }
    let locked = scopes.iter().flat_map(|scope| scope.elided()).map(|lock| lock.object);
    let locations = needed.into_iter().flatten().chain(locked);
    let objects = if frame.pointer.0 < thread.runtime_stack_limit() + size_of_frames(&scopes) {
        // The prologue made sure of the room, but a loop is entered without one, and a continuation may change stacks.
        Err(thread.throw_stack_overflow())
    } else {
        thread.with_heap_reserve(|thread| Materialized::new(thread, frame, code, locations))
    };
    let FrameEdits { objects: shown, locals } = debugging::take_frame_edits(thread, frame);
    let objects = objects.map(|own| shown.unwrap_or(own));
    match objects.and_then(|objects| objects.relock(thread, &scopes).map(|()| objects)) {
        Ok(objects) => rebuild(thread, frame, &scopes, (&objects, &locals), continuation),
        // Without their objects or their room the frames cannot go on, not even in a handler.
        Err(Thrown) => {
            monitors::exit_newest(thread, scopes.iter().map(|scope| scope.entered_locks()).sum());
            unwinding::unwind_from(thread, frame.caller());
        }
    }
}

/// For a scope that is at a call: the type of its result, and the length of the instruction.
fn call_at(scope: &Scope) -> (BasicType, u32) {
    let Some((Instruction::Invoke(_, index), next)) = bytecode::decode(&scope.body.code, scope.bci) else {
        unreachable!("{} is not at a call at {}", scope.body, scope.bci);
    };
    (descriptor::return_type(scope.body.pool.member(index).descriptor.bytes()).basic_type, next - scope.bci)
}

/// Where the interpreter goes on after that call, and how many slots its result takes.
fn return_point(scope: &Scope, is_watched: bool) -> (Address, u32) {
    let (result, length) = call_at(scope);
    let stub = match (is_watched, length) {
        (false, 3) => Stub::ReturnToInterpreter3,
        (false, _) => Stub::ReturnToInterpreter5,
        (true, 3) => Stub::DebugReturn3,
        (true, _) => Stub::DebugReturn5,
    };
    (stub_address(stub).address(), result.slots() as u32)
}

fn frame_size(scope: &Scope) -> Bytes {
    unoptimized::size(scope.body.max_locals, scope.body.max_stack)
}

/// Below the oldest one's frame pointer.
fn size_of_frames(scopes: &[Scope]) -> Bytes {
    Bytes(scopes.iter().map(|scope| (frame_size(scope) + LINKAGE).0).sum()) - LINKAGE
}

/// The new frames, built aside since they overlap the old ones. They end at the old frame's pointer.
struct Image<'a> {
    words: &'a mut [u64],
    start: Address,
}

impl Image<'_> {
    fn set(&mut self, frame: Address, offset: i32, word: u64) {
        self.words[(frame.offset(offset as isize) - self.start).0 / WORD] = word;
    }

    fn set_half(&mut self, frame: Address, offset: i32, half: u32) {
        let at = (frame.offset(offset as isize) - self.start).0;
        self.words[at / WORD] |= u64::from(half) << (at % WORD * 8);
    }
}

/// No safepoint is reached meanwhile.
fn rebuild(
    thread: &Thread,
    frame: &Frame,
    scopes: &[Scope],
    (objects, locals): (&Materialized, &[LocalEdit]),
    continuation: Continuation,
) {
    let size = size_of_frames(scopes);
    let mut words = thread.transfer.borrow_mut();
    words.clear();
    words.resize(size.0 / WORD, 0);
    let mut image = Image { words: &mut words, start: frame.pointer.0 - size };
    let lock_bytes = |scope: &Scope| (scope.locks() * size_of::<LockEntry>()) as u32;
    let mut lock_base = thread.block.lock_top.get() - scopes.iter().map(lock_bytes).sum::<u32>();
    let mut pointer = frame.pointer.0;

    for (depth, scope) in scopes.iter().enumerate().rev() {
        let read = |location| match location {
            Location::Dead => unoptimized::DROPPED,
            _ => objects.read(thread, frame, location),
        };
        let mut slots: Vec<_> = scope.slots().map(read).collect();
        for edit in locals.iter().filter(|edit| edit.from_outermost == scopes.len() - 1 - depth) {
            slots[usize::from(edit.index)] = edit.value.to_bits(thread);
        }
        let (mut bci, mut value) = (scope.bci, 0);
        let is_watched = thread.may_watch(scope.body);
        let interpreter =
            (stub_address(if is_watched { Stub::DebugResume } else { Stub::ResumeInterpreter }).address(), 0);
        let (pc, result_slots) = match continuation {
            _ if depth > 0 => return_point(scope, is_watched),
            Continuation::Reexecute => interpreter,
            Continuation::Return(result) => {
                value = result.to_bits(thread);
                return_point(scope, is_watched)
            }
            Continuation::Leave => {
                slots.truncate(scope.body.max_locals.into());
                (stub_address(Stub::DebugLeave).address(), 0)
            }
            Continuation::Call(arguments) => {
                slots.extend(arguments.iter().flat_map(|it| std::iter::repeat_n(it.to_bits(thread), it.slots())));
                interpreter
            }
            Continuation::Handle(handler) => {
                slots.truncate(scope.body.max_locals.into());
                slots.push(thread.deliver_exception());
                bci = handler;
                interpreter
            }
        };
        (0..).zip(&slots).for_each(|(index, &word)| image.set(pointer, unoptimized::slot(index), word));
        image.set_half(pointer, unoptimized::BODY, scope.body.bits());
        image.set_half(pointer, unoptimized::POSITION, scope.body.code.address() + bci);
        image.set_half(pointer, unoptimized::TOP, unoptimized::slot(slots.len() as i32 - 1) as u32 | result_slots);
        image.set_half(pointer, unoptimized::LOCK_BASE, lock_base);
        lock_base += lock_bytes(scope);
        if depth == 0 {
            thread.resume_at(pc, image.start, FramePointer(pointer), value);
        } else {
            let callee = pointer - frame_size(scope) - LINKAGE;
            image.set(callee, 0, pointer.0 as u64);
            image.set(callee, bromo_arch::frame::RETURN_ADDRESS, pc.0 as u64);
            pointer = callee;
        }
    }
    thread.block.resume.image.set(Address::of(words.as_ptr()));
    thread.block.resume.image_words.set(words.len());
}
