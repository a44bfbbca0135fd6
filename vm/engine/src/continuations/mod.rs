//! Continuations: runs of Java frames that move to the heap when they yield, and back when they go on.
//!
//! The runtime calls a continuation as it calls any Java code. To yield is to copy the frames above that call's entry
//! frame, and return from the call. Any other entry frame in between has Rust or C frames, which *pin* the continuation.

mod backlog;
mod chunk;
mod freezing;
mod pinning;
mod recent_maps;
mod thawing;
mod virtual_threads;

use std::ops::ControlFlow;
use std::sync::OnceLock;

pub(crate) use backlog::Backlog;
use bromo_arch::frame::REGISTER_ARGUMENTS;
use bromo_layout::{Address, Bytes, ClassId, MethodId, Slot};
use bromo_objects::{Field, Reference};
use bromo_runtime::SlowPath;
use chunk::Chunk;
pub(crate) use freezing::{Freezer, Suspension};
pub(crate) use recent_maps::RecentMaps;
pub(crate) use thawing::thaw;
pub use virtual_threads::{VirtualThreadLayout, VirtualThreadStates};

use crate::errors::Error;
use crate::events::VirtualThreadEvent;
use crate::stack::frames::Frame;
use crate::stack::stack_trace::{self, Activation};
use crate::threads::ThreadData;
use crate::{Handle, HandleScope, JavaResult, Thread};

/// A continuation goes on on its carrier's stack if its frames take at most one part in so many of the room there.
const SHARE_OF_CARRIER: usize = 8;

/// What the class library tells the engine before its first continuation runs.
#[derive(Default)]
pub struct Continuations {
    pub layout: OnceLock<ContinuationLayout>,
    /// Set only if virtual threads take their monitors with them, and leave their carriers to wait for one.
    pub virtual_threads: OnceLock<VirtualThreadLayout>,
}

pub struct ContinuationLayout {
    /// A static method that takes the continuation and `false`, and runs it from its start.
    pub enter: MethodId,
    /// The field of a continuation that holds its chunk.
    pub tail: Field<Reference>,
    pub chunk_class: ClassId,
    /// The fields of a chunk: a `long[]`, an `Object[]`, and an int that is zero while it is empty.
    pub chunk_words: Field<Reference>,
    pub chunk_references: Field<Reference>,
    pub chunk_size: Field<u32>,
}

/// Why a continuation cannot yield.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pinned {
    CriticalSection,
    Native,
    Monitor,
}

/// A continuation that is running.
#[derive(Clone, Copy)]
pub(crate) struct Mount {
    continuation: Handle<'static>,
    /// The frame of the slow path from which it was entered.
    pub exit: Address,
    /// The thread's `lock_top`, and how many monitors it had entered through JNI, at that time.
    pub lock_base: u32,
    jni_locks: usize,
    /// The `pins` of what it was entered from.
    outer_pins: u32,
    /// The virtual thread that it is, if it is one.
    pub virtual_thread: Option<Handle<'static>>,
    /// Whether its frames have just come back, to repeat the slow path in which they were waiting for a monitor.
    pub is_repeating: bool,
}

impl ThreadData {
    pub(crate) fn innermost_mount(&self) -> Option<Mount> {
        self.mounts.borrow().last().copied()
    }

    #[inline]
    pub(crate) fn virtual_mount(&self) -> Option<Mount> {
        self.mounts.borrow().iter().copied().find(|mount| mount.virtual_thread.is_some())
    }
}

/// The stack of a continuation that has yielded.
#[derive(Default)]
pub struct FrozenStack<'s> {
    /// Newest first. Their classes stay loaded for as long as the continuation does not go on.
    pub activations: Vec<Activation>,
    /// The monitors that it has entered, oldest first.
    pub monitors: Vec<Handle<'s>>,
}

impl<'s> Thread<'s> {
    fn continuation_layout(&self) -> &'static ContinuationLayout {
        self.vm.continuations.layout.get().expect("the library describes continuations before it runs one")
    }

    /// For a native method: runs the continuation, from where it has yielded if it has, until it yields or ends.
    ///
    /// # Safety
    /// The caller is the native method that enters continuations, with its own arguments.
    pub unsafe fn run_continuation(
        &mut self,
        continuation: Handle,
        has_yielded: bool,
        is_virtual_thread: bool,
    ) -> JavaResult<()> {
        self.thaw_backlog();
        let outer_pins = self.block.pins.take();
        // SAFETY: the mount is removed before this call returns, and so within the handles' scope.
        let for_mount = |handle: Handle| unsafe { Handle::of_root(&*handle.root_address().as_ptr()) };
        let virtual_thread = is_virtual_thread.then(|| self.current_thread()).flatten().map(for_mount);
        self.mounts.borrow_mut().push(Mount {
            continuation: for_mount(continuation),
            exit: self.block.exit_frame.get(),
            lock_base: self.block.lock_top.get(),
            jni_locks: self.jni_locks.borrow().len(),
            outer_pins,
            virtual_thread,
            is_repeating: false,
        });
        let channel = &self.vm.thread_events.virtual_thread;
        let is_published = is_virtual_thread && channel.has_subscribers();
        if is_published {
            self.follow_debugger(self.as_stopped());
            channel
                .publish(self, || if has_yielded { VirtualThreadEvent::Mounted } else { VirtualThreadEvent::Started });
            self.wait_while_suspended();
        }
        let result = match has_yielded {
            true => self.resume_continuation(continuation),
            false => self.call(self.continuation_layout().enter, &[continuation.into(), false.into()]).map(drop),
        };
        // A subscriber may have come while it ran.
        let is_published = is_virtual_thread && channel.has_subscribers();
        if is_published && result.is_ok() {
            let has_ended = Chunk::of(self, continuation).is_none_or(Chunk::is_empty);
            channel.publish(self, || if has_ended { VirtualThreadEvent::Ended } else { VirtualThreadEvent::Unmounted });
        }
        self.mounts.borrow_mut().pop();
        self.block.pins.set(outer_pins);
        if is_published {
            self.follow_debugger(self.as_stopped());
        }
        result
    }

    /// A deep continuation gets a stack of its own, so that it can go on growing from yield to yield.
    fn resume_continuation(&mut self, continuation: Handle) -> JavaResult<()> {
        let thaw = |thread: &mut Self| thread.call_through(SlowPath::Thaw.cell(), &[0; REGISTER_ARGUMENTS]).map(drop);
        let size = Chunk::of(self, continuation).map_or(Bytes::ZERO, Chunk::size);
        let room = Address::of(&raw const size).0.saturating_sub(self.stack_limit().0);
        if size.0 <= room / SHARE_OF_CARRIER { thaw(self) } else { self.on_larger_stack(size, thaw) }
    }

    /// For a native method, which then returns at once: has the innermost continuation yield. When that goes on, the
    /// method's caller is given zero.
    ///
    /// # Safety
    /// The caller is such a method, and returns an int.
    pub unsafe fn yield_continuation(&mut self) -> JavaResult<Result<(), Pinned>> {
        Ok(Freezer::prepare(self, Suspension::Yield)?.map(|freezer| freezer.freeze(self)))
    }

    /// What would keep the continuations from yielding, from the innermost to the first that `is_last` accepts.
    pub fn pinned_reason(&self, is_last: impl Fn(Handle) -> bool) -> Option<Pinned> {
        let mounts = self.mounts.borrow();
        let first = mounts.iter().rposition(|mount| is_last(mount.continuation))?;
        pinning::obstacle(self, &mounts[first..])
    }

    /// Enters or leaves a section in which the innermost continuation cannot yield. Outside any, it does nothing.
    pub fn change_pins(&mut self, change: i32) -> JavaResult<()> {
        let apply = |_| self.block.pins.get().checked_add_signed(change).map(|pins| self.block.pins.set(pins));
        let outcome = self.innermost_mount().map_or(Some(()), apply);
        outcome.ok_or_else(|| self.throw(Error::ILLEGAL_STATE, if change < 0 { "not pinned" } else { "pin overflow" }))
    }

    /// The frames of a continuation that has yielded, from the newest. They are good until the next safepoint.
    pub(crate) fn frozen_frames(&self, continuation: Handle) -> Vec<Frame> {
        Chunk::of(self, continuation).filter(|chunk| !chunk.is_empty()).into_iter().flat_map(Chunk::frames).collect()
    }

    /// The reference that belongs in a slot of one of those.
    pub(crate) fn frozen_reference(&self, continuation: Handle, slot: &Slot) -> Option<Handle<'s>> {
        self.load(Chunk::of(self, continuation)?.entry_for(slot.address())?)
    }

    /// `None` if it has no frames in the heap.
    ///
    /// # Safety
    /// The continuation does not go on meanwhile.
    pub unsafe fn frozen_stack(&self, continuation: Handle) -> Option<FrozenStack<'s>> {
        let chunk = Chunk::of(self, continuation).filter(|chunk| !chunk.is_empty())?;
        let mut stack = FrozenStack { monitors: chunk.monitors(self), ..FrozenStack::default() };
        for frame in chunk.frames() {
            let _ = stack_trace::visit_frame::<()>(&frame, &mut |activation| {
                stack.activations.push(activation);
                ControlFlow::Continue(())
            });
        }
        Some(stack)
    }
}
