//! Closing memory that other threads may be using.
//!
//! The library marks a session as closed, and checks the mark before each access, with a plain load in a `@Scoped` method.

use std::ops::ControlFlow;

use bromo_layout::{Annotations, ClassId};

use crate::Thread;
use crate::stack::frames::{self, Activity, FrameKind};
use crate::stack::stack_trace::{self, Part};
use crate::threads::{StoppedThread, ThreadData};

/// Whether the thread may be between its check and its access.
fn is_accessing(other: &ThreadData) -> bool {
    let is_scoped = |activation: stack_trace::Activation| match activation.body.annotations.has(Annotations::SCOPED) {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    stack_trace::visit(other, Part::All, is_scoped).is_some()
}

/// Optimised code may have read the mark once for a whole loop. After a call it reads the mark again.
fn forget_checks(other: &ThreadData, accessor: ClassId) {
    if let Some(newest) = frames::walk(other).next().filter(|frame| frame.activity != Activity::Calling)
        && matches!(newest.kind(), FrameKind::Optimized(code, _) if code.sources.contains(&accessor))
    {
        newest.deoptimize_on_return();
    }
}

/// Returns once no thread can go on to an access on the strength of a check that it made before this call.
/// `accessor` is the class of the `@Scoped` methods.
pub fn await_accesses(thread: &mut Thread, accessor: ClassId) {
    let mut busy = Vec::new();
    thread.handshake(|_, handshakes| {
        let check = |other: StoppedThread| {
            forget_checks(&other, accessor);
            busy.extend(is_accessing(&other).then(|| other.member()));
        };
        handshakes.with_each(|_| true, check);
    });
    while !busy.is_empty() {
        thread.blocked(std::thread::yield_now);
        thread.handshake(|_, handshakes| busy.retain(|&other| handshakes.with(&[other], |it| is_accessing(&it[0]))));
    }
}
