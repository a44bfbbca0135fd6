//! What keeps a continuation from yielding.

use bromo_layout::frame::entry;

use super::{Mount, Pinned};
use crate::Thread;
use crate::stack::frames::{self, Frame, FrameKind};

pub(super) fn is_entry_of(mount: &Mount, frame: &Frame) -> bool {
    frame.pointer.address(entry::PREVIOUS_EXIT).get() == mount.exit
}

/// What pins these mounts, which are the innermost ones, apart from their frames.
pub(super) fn held_back_by(thread: &Thread, mounts: &[Mount]) -> Option<Pinned> {
    let outermost = mounts.first()?;
    let carries_monitors =
        outermost.virtual_thread.is_some() && thread.vm.continuations.virtual_threads.get().is_some();
    let has_monitors = thread.block.lock_top.get() != outermost.lock_base && !carries_monitors;
    if thread.block.pins.get() > 0 || mounts[1..].iter().any(|mount| mount.outer_pins > 0) {
        Some(Pinned::CriticalSection)
    } else {
        (has_monitors || thread.jni_locks.borrow().len() != outermost.jni_locks).then_some(Pinned::Monitor)
    }
}

pub(super) fn obstacle(thread: &Thread, mounts: &[Mount]) -> Option<Pinned> {
    let outermost = mounts.first()?;
    let is_foreign = |frame: Frame| {
        matches!(frame.kind(), FrameKind::Entry) && !mounts.iter().any(|mount| is_entry_of(mount, &frame))
    };
    let is_outside = |frame: &Frame| matches!(frame.kind(), FrameKind::Entry) && is_entry_of(outermost, frame);
    let mut inside = frames::walk(thread).take_while(|frame| !is_outside(frame));
    held_back_by(thread, mounts).or_else(|| inside.any(is_foreign).then_some(Pinned::Native))
}
