//! What a debugger needs from the engine: to hear of what a thread does, and to read and change its frames.
//!
//! A frame that is being *watched* runs in the debug interpreter. That is so while its method has a
//! [probe](Thread::add_probes), or while its thread's [`Mode`] asks for it. All other frames run in their usual tiers.
//!
//! A debugger counts activations in two ways: *depth* from zero at the newest, and *height* from one at the oldest.

mod edits;
mod exits;
mod locals;
mod reports;
mod stacks;
mod unwinding;

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use bromo_layout::{BodyId, FieldId};
pub(super) use edits::{FrameEdits, LocalEdit, take_frame_edits};
pub(super) use exits::take_exit;
use parking_lot::Mutex;
pub(super) use reports::{report_native_return, report_position, without_steps};
pub use stacks::{FrameError, Frozen, Stack};
pub(super) use unwinding::unwind;

pub use super::materialization::Shape;
use crate::stack::frames::{Frame, FrameKind};
use crate::stack::stack_trace::{self, Activation, Part};
use crate::threads::{StoppedThread, ThreadData};
use crate::{Handle, Map, Thread, Value, Vm};

/// Decides how each thread is debugged, and hears what they do.
pub trait Debugger: Sync {
    /// For a `java.lang.Thread`, virtual or not. It is called with threads stopped, and must not block.
    fn mode_of(&self, thread: &Thread, java_thread: Handle) -> Mode;

    /// `place` is the thread's newest activation. This may block or run Java code, but must leave no exception pending.
    fn report(&self, thread: &mut Thread, place: Activation, event: DebugEvent<'_>);
}

/// How one thread is debugged. All but suspension needs [`Thread::compile_for_debugging`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode {
    /// Tells the thread from all others, whichever carrier it is on.
    pub thread_id: i64,
    pub is_suspended: bool,
    /// Every instruction is reported.
    pub is_stepping: bool,
    /// Every entry and exit of a method is reported.
    pub is_traced: bool,
    pub reports_exceptions: bool,
    /// The exits of the activations up to this height are reported.
    pub watched_height: usize,
}

/// A debugger may also hear of more than it has asked for.
#[derive(Clone, Copy)]
pub enum DebugEvent<'a> {
    MethodEntry,
    /// It is about to run.
    Instruction,
    /// It has a probe, and is about to read a field, or to write `new_value`. A static field has no object.
    Field {
        field: FieldId,
        object: Option<Handle<'a>>,
        new_value: Option<Value<'a>>,
    },
    /// The method is about to return this, or to be left by an exception.
    MethodExit(Option<Value<'a>>),
    /// It has reached its first method with bytecode. `handler` is where it will be caught, unless native code does so.
    Exception {
        exception: Handle<'a>,
        handler: Option<Activation>,
    },
    ExceptionCatch(Handle<'a>),
}

#[derive(Default)]
pub(super) struct Debugging {
    debugger: OnceLock<&'static dyn Debugger>,
    /// By [`Mode::thread_id`].
    edits: Mutex<Map<i64, edits::Edits>>,
}

/// How the Java thread is debugged that a thread of the system is running now.
#[derive(Default)]
pub(crate) struct ThreadDebugging {
    mode: Cell<Mode>,
    /// That of the mode, for those who have not stopped the thread.
    is_suspended: AtomicBool,
    /// Whether a step has led into the resolution of an instruction, which the debugger is spared.
    is_resolving: Cell<bool>,
    has_edits: Cell<bool>,
    has_exit: Cell<bool>,
    /// The identity hash of the exception that has been reported and not yet caught, or zero.
    reported_exception: Cell<i32>,
}

impl ThreadDebugging {
    pub fn is_suspended(&self) -> bool {
        self.is_suspended.load(Ordering::SeqCst)
    }

    /// Whether each method that is called starts in the debug interpreter. The thread's polls stay armed for that.
    #[inline]
    pub fn sees_calls(&self) -> bool {
        let mode = self.mode.get();
        mode.is_stepping || mode.is_traced || self.has_exit.get()
    }

    #[inline]
    pub fn sees_unwinding(&self) -> bool {
        let mode = self.mode.get();
        mode.reports_exceptions || mode.watched_height > 0 || self.has_edits.get() || self.sees_calls()
    }
}

impl Vm {
    /// Only the first call counts. Virtual threads follow the debugger only while their events have a subscriber.
    pub fn set_debugger(&self, debugger: &'static dyn Debugger) {
        self.execution.debugging.debugger.get_or_init(|| debugger);
    }
}

impl ThreadData {
    /// Whether a frame of `body` might be watched. It goes on in the debug interpreter then, until it is found not to be.
    pub(crate) fn may_watch(&self, body: BodyId) -> bool {
        let debugging = &self.debugging;
        debugging.sees_calls() || debugging.mode.get().watched_height > 0 || self.vm.compilation.probes.is_in(body)
    }

    /// Whether this unoptimised frame is watched.
    #[inline]
    pub(crate) fn is_watching(&self, frame: &Frame) -> bool {
        let watched_height = self.debugging.mode.get().watched_height;
        self.debugging.sees_calls()
            || self.vm.compilation.probes.is_in(frame.body())
            || watched_height > 0 && stack_trace::height_of(self, frame) <= watched_height
    }

    /// The frame has missed whatever a debugger has done while it was in the heap.
    pub(crate) fn note_thawed(&self, frame: Frame) {
        let is_watched = match frame.kind() {
            FrameKind::Unoptimized => self.may_watch(frame.body()),
            _ => self.debugging.sees_calls() || self.debugging.mode.get().watched_height > 0,
        };
        if is_watched {
            frame.switch_to_debug_interpreter();
        }
    }
}

impl Thread<'_> {
    /// Asks the debugger for the mode of the Java thread that `other` is running, and puts that into effect.
    pub fn follow_debugger(&self, other: StoppedThread) {
        let Some(debugger) = self.vm.execution.debugging.debugger.get() else { return };
        let java_thread = self.virtual_thread_of(other).or_else(|| self.java_thread_of(&other));
        let mut mode = java_thread.map(|object| debugger.mode_of(self, object)).unwrap_or_default();
        if !self.vm.compilation.is_for_debugging() {
            mode = Mode { thread_id: mode.thread_id, is_suspended: mode.is_suspended, ..Mode::default() };
        }
        let (debugging, old) = (&other.debugging, other.debugging.mode.replace(mode));
        debugging.is_suspended.store(mode.is_suspended, Ordering::SeqCst);
        other.block.is_stepping.set(mode.is_stepping);
        other.block.reports_returns.set(mode.is_traced || mode.watched_height > 0);
        edits::note_in(&other);
        if mode.is_suspended || debugging.sees_calls() {
            other.control().raise_request();
        }
        if old.is_suspended && !mode.is_suspended {
            other.signal.parker.unpark();
        }
        let watched = |mode: Mode| if mode.is_stepping || mode.is_traced { usize::MAX } else { mode.watched_height };
        if watched(mode) > watched(old) || mode.thread_id != old.thread_id {
            switch_frames(other, watched(mode));
        }
    }

    fn report(&mut self, frame: &Frame, event: DebugEvent<'_>) {
        let Some(debugger) = self.vm.execution.debugging.debugger.get() else { return };
        let place = Activation { body: frame.body(), bci: frame.bci() };
        // The event may be that the stack has overflowed.
        self.with_stack_reserve(|thread| thread.scope(|thread| debugger.report(thread, place, event)));
    }
}

fn switch_frames(thread: StoppedThread, watched_height: usize) {
    if watched_height == 0 {
        return;
    }
    let (frames, mut below) = (Vec::from_iter(stack_trace::frames_of(&thread, Part::Current)), 0);
    for frame in frames.iter().rev() {
        if below < watched_height {
            frame.switch_to_debug_interpreter();
        }
        below += frame.activations();
    }
}
