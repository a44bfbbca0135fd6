//! The stack of the thread that a debugger asks about.

use std::ops::ControlFlow;

use super::Shape;
use crate::stack::frames::Frame;
use crate::stack::stack_trace::{self, Activation, Part};
use crate::threads::StoppedThread;
use crate::{Handle, Thread};

/// Where a Java thread's frames are. They stay there for as long as this lasts.
#[derive(Clone, Copy)]
pub enum Stack<'a> {
    Stopped(StoppedThread<'a>, Part),
    Frozen(Frozen<'a>),
}

/// The continuation of a virtual thread that is not mounted.
#[derive(Clone, Copy)]
pub struct Frozen<'a>(pub(super) Handle<'a>);

impl<'a> Frozen<'a> {
    /// # Safety
    /// The continuation does not go on while this is used.
    pub unsafe fn new(continuation: Handle<'a>) -> Self {
        Self(continuation)
    }

    /// Those that its frames have entered, oldest first.
    pub fn monitors<'s>(self, thread: &Thread<'s>) -> Vec<Handle<'s>> {
        // SAFETY: the contract of `new`.
        unsafe { thread.frozen_stack(self.0) }.unwrap_or_default().monitors
    }
}

/// Why a frame cannot be read or changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FrameError {
    NoFrame,
    /// It is a native method's, or cannot be changed where it is.
    Opaque,
    /// The method has no such local here.
    NoLocal,
    /// Optimised code has dropped the local.
    Dropped,
    WrongType,
    OutOfMemory,
    /// The local is an object that optimised code has done without. The caller allocates these, and asks again.
    NotAllocated(Vec<Shape>),
}

/// An activation, with the frame that it lies in.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub frame: Frame,
    pub place: Activation,
    /// Its index among the frame's scopes, from the innermost.
    pub scope: usize,
    pub height: usize,
    /// That of the frame's outermost scope.
    pub frame_height: usize,
}

impl Thread<'_> {
    fn frames_in<'a>(&self, stack: Stack<'a>) -> Box<dyn Iterator<Item = Frame> + 'a> {
        match stack {
            Stack::Stopped(other, part) => Box::new(stack_trace::frames_of(&other, part)),
            Stack::Frozen(Frozen(continuation)) => Box::new(self.frozen_frames(continuation).into_iter()),
        }
    }

    /// At most `limit` activations, from the newest. Their classes stay loaded until the next safepoint.
    pub fn activations_in(&self, stack: Stack, limit: usize) -> Vec<Activation> {
        let mut found = Vec::new();
        let mut add = |activation| {
            found.extend((found.len() < limit).then_some(activation));
            if found.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let _ = self.frames_in(stack).try_for_each(|frame| stack_trace::visit_frame(&frame, &mut add));
        found
    }

    /// The number of activations.
    pub fn height_of(&self, stack: Stack) -> usize {
        self.frames_in(stack).map(|frame| frame.activations()).sum()
    }

    pub(super) fn find_in(&self, stack: Stack, depth: usize) -> Result<Found, FrameError> {
        let place = *self.activations_in(stack, depth.saturating_add(1)).get(depth).ok_or(FrameError::NoFrame)?;
        let (total, mut above) = (self.height_of(stack), 0);
        for frame in self.frames_in(stack) {
            let count = frame.activations();
            if depth < above + count {
                let frame_height = total - (above + count - 1);
                return Ok(Found { frame, place, scope: depth - above, height: total - depth, frame_height });
            }
            above += count;
        }
        Err(FrameError::NoFrame)
    }
}

impl<'a> Stack<'a> {
    /// The thread that will go on in these frames. `None` if they are in the heap, or lie below a virtual thread's.
    pub(super) fn runner(self) -> Option<StoppedThread<'a>> {
        match self {
            Self::Stopped(other, part) if part == Part::Current || other.virtual_mount().is_none() => Some(other),
            _ => None,
        }
    }
}
