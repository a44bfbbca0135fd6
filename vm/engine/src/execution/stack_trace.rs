//! A thread's stack as Java code sees it, with inlined methods told apart.

use std::ops::ControlFlow;

use bromo_layout::frame::unoptimized;
use bromo_layout::{BasicType, Bci, BodyId};

use super::frames::{self, FrameKind};
use crate::threads::ThreadData;
use crate::{Handle, Thread, Value};

/// One invocation of a method.
#[derive(Clone, Copy)]
pub struct Activation {
    pub body: BodyId,
    pub bci: Bci,
}

fn visit<R>(thread: &ThreadData, mut visit: impl FnMut(Activation) -> ControlFlow<R>) -> Option<R> {
    let flow = frames::walk(thread).try_for_each(|frame| match frame.kind() {
        FrameKind::Entry => ControlFlow::Continue(()),
        FrameKind::Unoptimized => visit(Activation { body: frame.body(), bci: frame.bci() }),
        FrameKind::Optimized(code, offset) => {
            let scopes = code.scopes_from(code.safepoint(offset).state.innermost);
            scopes.into_iter().try_for_each(|scope| visit(Activation { body: scope.body, bci: scope.bci }))
        }
    });
    flow.break_value()
}

impl Thread {
    /// Visits this thread's activations from the newest, until the visitor breaks.
    pub fn walk_stack<R>(&self, visitor: impl FnMut(Activation) -> ControlFlow<R>) -> Option<R> {
        visit(self, visitor)
    }

    /// The newest activation that `is_wanted` accepts.
    pub fn find_activation(&self, mut is_wanted: impl FnMut(Activation) -> bool) -> Option<Activation> {
        self.walk_stack(|found| if is_wanted(found) { ControlFlow::Break(found) } else { ControlFlow::Continue(()) })
    }

    /// A local variable of the newest activation of `body`. The caller knows that it holds a reference, and is live.
    pub fn reference_local(&self, body: BodyId, index: u16) -> Option<Handle> {
        let bits = frames::walk(self).find_map(|frame| match frame.kind() {
            FrameKind::Entry => None,
            FrameKind::Unoptimized => {
                (frame.body() == body).then(|| frame.pointer.word(unoptimized::slot(index.into())).get())
            }
            FrameKind::Optimized(code, offset) => {
                let scope =
                    code.scopes_from(code.safepoint(offset).state.innermost).find(|scope| scope.body == body)?;
                Some(super::deoptimization::read(&frame, scope.slots[usize::from(index)]))
            }
        })?;
        // SAFETY: the caller's word, and the frame's references are up to date.
        unsafe { Value::from_bits(self, BasicType::Reference, bits) }.object()
    }

    /// The activations of a thread, from the newest. It is this one, or the world is stopped.
    /// Their classes stay loaded until the next safepoint.
    pub fn activations_of(&self, thread: &ThreadData) -> Vec<Activation> {
        let mut all = Vec::new();
        visit::<()>(thread, |activation| {
            all.push(activation);
            ControlFlow::Continue(())
        });
        all
    }
}
