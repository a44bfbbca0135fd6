//! A thread's stack as Java code sees it, with inlined methods told apart.

use std::ops::ControlFlow;

use bromo_layout::frame::unoptimized;
use bromo_layout::{BasicType, Bci, BodyId};

use super::frames::{self, Frame, FrameKind};
use crate::threads::{StoppedThread, ThreadData};
use crate::{Handle, Thread, Value};

/// One invocation of a method.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Activation {
    pub body: BodyId,
    pub bci: Bci,
}

/// Which of a thread's frames are meant, when a virtual thread is mounted on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    All,
    /// Those of the thread that `Thread.currentThread` names there.
    Current,
    /// Those of the platform thread.
    Carrier,
}

/// The activations that one frame stands for, from the newest.
#[inline]
pub(crate) fn visit_frame<R>(frame: &Frame, visit: &mut impl FnMut(Activation) -> ControlFlow<R>) -> ControlFlow<R> {
    match frame.kind() {
        FrameKind::Entry => ControlFlow::Continue(()),
        FrameKind::Unoptimized => visit(Activation { body: frame.body(), bci: frame.bci() }),
        FrameKind::Optimized(code, offset) => {
            let mut scopes = code.safepoint(offset).scopes();
            scopes.try_for_each(|scope| visit(Activation { body: scope.body, bci: scope.bci }))
        }
    }
}

pub(crate) fn visit<R>(
    thread: &ThreadData,
    part: Part,
    mut visit: impl FnMut(Activation) -> ControlFlow<R>,
) -> Option<R> {
    frames_of(thread, part).try_for_each(|frame| visit_frame(&frame, &mut visit)).break_value()
}

#[inline]
pub(crate) fn frames_of(thread: &ThreadData, part: Part) -> impl Iterator<Item = Frame> + use<> {
    // The carrier's frames start at the slow path that entered the continuation.
    let border = thread.virtual_mount().map(|mount| mount.exit);
    let is_virtual = move |frame: &Frame| border.is_some_and(|border| frame.callee.0 != border);
    let shown = frames::walk(thread).skip_while(move |frame| part == Part::Carrier && is_virtual(frame));
    shown.take_while(move |frame| part != Part::Current || border.is_none() || is_virtual(frame))
}

/// How many activations of the current thread are those of `frame` or older ones.
pub(crate) fn height_of(thread: &ThreadData, frame: &Frame) -> usize {
    let from_frame = frames_of(thread, Part::Current).skip_while(|newer| newer.pointer != frame.pointer);
    from_frame.map(|older| older.activations()).sum()
}

impl<'s> Thread<'s> {
    /// Visits the current thread's activations from the newest, until the visitor breaks.
    pub fn walk_stack<R>(&self, visitor: impl FnMut(Activation) -> ControlFlow<R>) -> Option<R> {
        visit(self, Part::Current, visitor)
    }

    /// The current thread's activations from the newest, each found only when it is asked for. Java code may run in
    /// between, since the frames lie below this scope and so outlast it.
    pub fn activations(&self) -> impl Iterator<Item = Activation> + use<'s> {
        frames_of(self, Part::Current).flat_map(|frame| {
            let (own, scopes) = match frame.kind() {
                FrameKind::Entry => (None, None),
                FrameKind::Unoptimized => (Some(Activation { body: frame.body(), bci: frame.bci() }), None),
                FrameKind::Optimized(code, offset) => (None, Some(code.safepoint(offset).scopes())),
            };
            let inlined = scopes.into_iter().flatten().map(|scope| Activation { body: scope.body, bci: scope.bci });
            own.into_iter().chain(inlined)
        })
    }

    /// The newest activation that `is_wanted` accepts.
    pub fn find_activation(&self, mut is_wanted: impl FnMut(Activation) -> bool) -> Option<Activation> {
        self.walk_stack(|found| if is_wanted(found) { ControlFlow::Break(found) } else { ControlFlow::Continue(()) })
    }

    /// A local variable of the newest activation of `body`.
    ///
    /// # Safety
    /// The variable holds a reference there, and is live.
    pub unsafe fn reference_local(&self, body: BodyId, index: u16) -> Option<Handle<'s>> {
        let bits = frames::walk(self).find_map(|frame| match frame.kind() {
            FrameKind::Entry => None,
            FrameKind::Unoptimized => {
                (frame.body() == body).then(|| frame.pointer.word(unoptimized::slot(index.into())).get())
            }
            FrameKind::Optimized(code, offset) => {
                let scope = code.safepoint(offset).scopes().find(|scope| scope.body == body)?;
                Some(frame.read(scope.slots().nth(index.into())?))
            }
        })?;
        // SAFETY: the caller's contract, and the frame's references are up to date.
        unsafe { Value::from_bits(self, BasicType::Reference, bits) }.object()
    }

    /// For each of [`Self::activations_of`], how many of the monitors that it has entered the optimiser has elided.
    pub fn elided_monitors_of(&self, thread: StoppedThread, part: Part) -> Vec<usize> {
        let mut counts = Vec::new();
        for frame in frames_of(&thread, part) {
            match frame.kind() {
                FrameKind::Entry => {}
                FrameKind::Unoptimized => counts.push(0),
                FrameKind::Optimized(code, offset) => {
                    counts.extend(code.safepoint(offset).scopes().map(|scope| scope.elided().len()));
                }
            }
        }
        counts
    }

    /// The first of [`Self::activations_of`], without a walk of the rest.
    pub fn newest_activation_of(&self, thread: StoppedThread, part: Part) -> Option<Activation> {
        visit(&thread, part, ControlFlow::Break)
    }

    /// The activations of a thread, from the newest. Their classes stay loaded until the next safepoint.
    pub fn activations_of(&self, thread: StoppedThread, part: Part) -> Vec<Activation> {
        let mut all = Vec::new();
        visit::<()>(&thread, part, |activation| {
            all.push(activation);
            ControlFlow::Continue(())
        });
        all
    }
}
