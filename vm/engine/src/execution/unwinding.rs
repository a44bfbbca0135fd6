//! Finding the handler of an exception.
//!
//! The frames stay on the stack until the search is over, so it may load classes and collect.

use bromo_layout::frame::unoptimized;
use bromo_layout::thread::LockEntry;
use bromo_layout::{Address, Bci, BodyId, Bytes};
use bromo_runtime::{Stub, TrapReason};

use super::{debugging, deoptimization};
use crate::code::Optimized;
use crate::errors::Error;
use crate::stack::frames::{Exit, Frame, FrameKind, FramePointer};
use crate::stub_table::stub_address;
use crate::{Thread, classes, compilation, monitors};

impl Thread<'_> {
    /// Has the current slow path go on at `pc`, in place of returning.
    pub(crate) fn resume_at(&self, pc: Address, stack_pointer: Address, frame: FramePointer, value: u64) {
        let resume = &self.block.resume;
        resume.pc.set(pc);
        resume.stack_pointer.set(stack_pointer);
        resume.frame_pointer.set(frame.0);
        resume.value.set(value);
        resume.image_words.set(0);
    }

    /// Has an unoptimised frame go on at `bci`, with `depth` operands, in the best code that there is for it.
    pub(crate) fn resume_unoptimized(&self, frame: &Frame, bci: Bci, depth: usize) {
        if self.is_watching(frame) {
            return self.resume_in(Stub::DebugResume, frame, bci, depth);
        }
        self.resume_in(Stub::ResumeInterpreter, frame, bci, depth);
        if let Some(baseline) = self.vm.compilation.baseline_entry(frame.body(), bci) {
            self.block.resume.pc.set(baseline.address());
        }
    }

    /// The same in one of the interpreters.
    pub(super) fn resume_in(&self, stub: Stub, frame: &Frame, bci: Bci, depth: usize) {
        let body = frame.body();
        let top = unoptimized::slot(i32::from(body.max_locals) + depth as i32 - 1);
        frame.pointer.half_word(unoptimized::POSITION).set(body.code.address() + bci);
        frame.pointer.half_word(unoptimized::TOP).set(top as u32);
        let stack_pointer = frame.pointer.0 - unoptimized::size(body.max_locals, body.max_stack);
        self.resume_at(stub_address(stub).address(), stack_pointer, frame.pointer, 0);
    }

    /// How many monitors an unoptimised frame holds.
    pub(crate) fn locks_of(&self, frame: &Frame) -> usize {
        let base = frame.pointer.half_word(unoptimized::LOCK_BASE).get();
        self.block.lock_top.get().saturating_sub(base) as usize / size_of::<LockEntry>()
    }

    /// Takes the pending exception, as generated code has references.
    pub(super) fn deliver_exception(&self) -> u64 {
        let bits = self.exception.slot().load().map_or(0, |exception| exception.bits());
        self.exception.clear();
        bits.into()
    }
}

/// Has the slow path go on at the handler of the pending exception, or where the runtime called Java code.
pub(super) fn unwind(thread: &mut Thread, exit: Exit) {
    if thread.debugging.sees_unwinding() { debugging::unwind(thread, exit) } else { unwind_from(thread, exit.caller()) }
}

pub(super) fn unwind_from(thread: &mut Thread, mut frame: Frame) {
    loop {
        let is_handled = match frame.kind() {
            FrameKind::Entry => {
                let pc = stub_address(Stub::CallJavaReturn).address();
                return thread.resume_at(pc, stack_pointer(&frame), frame.pointer, 0);
            }
            FrameKind::Unoptimized => unwind_unoptimized(thread, &frame),
            FrameKind::Optimized(code, offset) => unwind_optimized(thread, &frame, code, offset),
        };
        if is_handled {
            return;
        }
        frame = frame.caller();
    }
}

/// Just above the callee's saved frame pointer and return address.
fn stack_pointer(frame: &Frame) -> Address {
    frame.callee.0 + Bytes(16)
}

/// If a catch type cannot be resolved, that error takes the exception's place.
pub(super) fn find_handler(thread: &mut Thread, body: BodyId, bci: Bci) -> Option<Bci> {
    let catches = |thread: &mut Thread, catch_type| {
        let Some(exception) = thread.take_exception() else { return false };
        let resolved = match bromo_layout::ConstantLink(body.pool.link(catch_type)).class() {
            Some(class) => Ok(class),
            None => thread.with_stack_reserve(|thread| {
                thread.with_heap_reserve(|thread| classes::class_at(thread, body, catch_type))
            }),
        };
        resolved.is_ok_and(|class| {
            thread.throw_object(exception);
            exception.is_instance_of(thread, class)
        })
    };
    let mut handlers = body.get().handlers_at(bci);
    let found =
        handlers.find(|entry| entry.catch_type == 0 || thread.scope(|thread| catches(thread, entry.catch_type)));
    found.map(|entry| entry.handler)
}

fn unwind_unoptimized(thread: &mut Thread, frame: &Frame) -> bool {
    let body = frame.body();
    if let Some(handler) = find_handler(thread, body, frame.bci()) {
        catch_at(thread, frame, handler);
        return true;
    }
    release_monitors(thread, frame);
    false
}

/// Has an unoptimised frame go on in a handler, with the pending exception.
pub(super) fn catch_at(thread: &Thread, frame: &Frame, handler: Bci) {
    frame.pointer.word(unoptimized::slot(frame.body().max_locals.into())).set(thread.deliver_exception());
    thread.resume_unoptimized(frame, handler, 1);
}

/// For an unoptimised frame that an exception leaves. If it has unbalanced monitors, that error takes its place.
pub(super) fn release_monitors(thread: &mut Thread, frame: &Frame) {
    let flags = frame.body().flags;
    let held = if flags.is_native() { 0 } else { thread.locks_of(frame) };
    monitors::exit_newest(thread, held);
    if held > usize::from(flags.is_synchronized()) {
        thread.throw_with(Error::ILLEGAL_MONITOR_STATE, None, None);
    }
}

fn unwind_optimized(thread: &mut Thread, frame: &Frame, code: &Optimized, offset: u32) -> bool {
    let safepoint = code.safepoint(offset);
    if let Some(pad) = safepoint.landing_pad.filter(|_| code.holds()) {
        thread.resume_at(
            code.start.plus(pad).address(),
            stack_pointer(frame),
            frame.pointer,
            thread.deliver_exception(),
        );
        return true;
    }
    for (depth, scope) in safepoint.scopes().enumerate() {
        if let Some(handler) = find_handler(thread, scope.body, scope.bci) {
            if code.holds() {
                let innermost = safepoint.innermost();
                compilation::record_trap(
                    thread,
                    code,
                    innermost.body.method,
                    innermost.bci,
                    TrapReason::ExceptionCaught,
                );
            }
            deoptimization::resume_at_handler(thread, frame, depth, handler);
            return true;
        }
        monitors::exit_newest(thread, scope.entered_locks());
    }
    false
}
