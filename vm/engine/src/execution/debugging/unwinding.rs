//! Unwinding in front of a debugger. It goes one activation at a time, so that each event finds the stack as it should be.

use bromo_layout::frame::unoptimized;
use bromo_runtime::{SlowPath, Stub};

use super::{DebugEvent, take_exit};
use crate::execution::{deoptimization, unwinding};
use crate::stack::frames::{Exit, Frame, FrameKind};
use crate::stack::stack_trace::Activation;
use crate::{Handle, Thread};

/// Takes the pending exception one step further.
pub(in crate::execution) fn unwind(thread: &mut Thread, exit: Exit) {
    let frame = exit.caller();
    if exit.path() != SlowPath::LeaveFrame {
        return go_on_in(thread, frame);
    }
    let body = frame.body();
    if !body.flags.is_native() && !report_throw(thread, &frame) {
        return;
    }
    match unwinding::find_handler(thread, body, frame.bci()) {
        Some(handler) => {
            frame.pointer.half_word(unoptimized::POSITION).set(body.code.address() + handler);
            if report(thread, &frame, DebugEvent::ExceptionCatch) {
                thread.debugging.reported_exception.set(0);
                unwinding::catch_at(thread, &frame, handler);
            }
        }
        None if report(thread, &frame, |_| DebugEvent::MethodExit(None)) => {
            unwinding::release_monitors(thread, &frame);
            go_on_in(thread, frame.caller());
        }
        None => {}
    }
}

/// Drops all newer frames, and has this one take [`SlowPath::LeaveFrame`].
fn go_on_in(thread: &mut Thread, frame: Frame) {
    match frame.kind() {
        FrameKind::Entry => unwinding::unwind_from(thread, frame),
        FrameKind::Unoptimized => thread.resume_in(Stub::DebugLeave, &frame, frame.bci(), 0),
        FrameKind::Optimized(..) => deoptimization::resume_to_leave(thread, &frame),
    }
}

/// Reports an event about the pending exception. Returns false if the debugger has the frame left in another way.
fn report<'s>(thread: &mut Thread<'s>, frame: &Frame, event: impl FnOnce(Handle<'s>) -> DebugEvent<'s>) -> bool {
    let Some(exception) = thread.take_exception() else { return true };
    // The debugger may run code that throws.
    let reported = thread.debugging.reported_exception.take();
    thread.report(frame, event(exception));
    thread.wait_while_suspended();
    thread.debugging.reported_exception.set(reported);
    thread.throw_object(exception);
    !take_exit(thread, frame)
}

/// As [`report`], unless this exception has been reported in a newer frame.
fn report_throw(thread: &mut Thread, frame: &Frame) -> bool {
    let Some(hash) = thread.pending_exception().map(|exception| exception.identity_hash(thread)) else { return true };
    if !thread.debugging.mode.get().reports_exceptions || thread.debugging.reported_exception.get() == hash {
        return true;
    }
    let handler = thread.activations().find_map(|Activation { body, bci }| {
        unwinding::find_handler(thread, body, bci).map(|handler| Activation { body, bci: handler })
    });
    thread.debugging.reported_exception.set(hash);
    report(thread, frame, |exception| DebugEvent::Exception { exception, handler })
}
