//! Moving a continuation's frames back to the stack.

use bromo_layout::frame::{exit, unoptimized};
use bromo_layout::{Address, Bytes};
use bromo_runtime::Stub;

use super::Suspension;
use super::chunk::{Chunk, WORD};
use super::freezing::LINKAGE;
use crate::execution::exceptions::Error;
use crate::execution::frames::{Exit, FrameKind, FramePointer};
use crate::{JavaResult, Thread, compilation};

/// Has the slow path go on in the frames of the continuation that has just been mounted. They take its own frame's place.
pub(crate) fn thaw(thread: &mut Thread, exit: Exit) -> JavaResult<()> {
    let mount = thread.innermost_mount().expect("only a mounted continuation is thawed");
    let Some(chunk) = Chunk::of(thread, mount.continuation).filter(|chunk| !chunk.is_empty()) else {
        return Err(thread.throw(Error::ILLEGAL_STATE, "the continuation has no frames"));
    };
    let (end, lock_bytes) = (exit.0.0 + LINKAGE, chunk.header().get().locks * WORD as u32);
    if end < thread.stack_limit() + chunk.size() || mount.lock_base + lock_bytes > thread.block.lock_limit.get() {
        return Err(thread.throw_stack_overflow());
    }
    let start = end - chunk.size();
    restore_references(thread, chunk);
    restore_locks(thread, chunk);
    restore_frames(chunk, start, exit.0.caller(), mount.lock_base);

    // The stub copies from the heap before it reaches a safepoint.
    let base = chunk.base();
    let skipped = match chunk.suspension() {
        Suspension::Yield => {
            thread.resume_at(base.return_address().get(), start + LINKAGE, base.caller(), 0);
            LINKAGE
        }
        Suspension::SlowPath => {
            let pc = compilation::stub_address(Stub::RepeatSlowPath).address();
            thread.resume_at(pc, start, FramePointer(start + exit::SIZE), 0);
            thread.mounts.borrow_mut().last_mut().into_iter().for_each(|mount| mount.is_repeating = true);
            Bytes::ZERO
        }
    };
    thread.block.resume.image.set(base.0 + skipped);
    thread.block.resume.image_words.set((chunk.size() - skipped).0 / WORD);
    chunk.set_empty();
    Ok(())
}

fn restore_references(thread: &Thread, chunk: Chunk<'_>) {
    chunk.reference_places().for_each(|(offset, element)| chunk.base().reference(offset).store(element.load()));
    let elements = &chunk.references()[..chunk.header().get().references as usize];
    if thread.block.is_marking.get() != 0 {
        elements.iter().for_each(|element| thread.keep_alive(element.load()));
    }
    elements.iter().for_each(|element| element.store(None));
}

fn restore_locks(thread: &Thread, chunk: Chunk<'_>) {
    let (first, count) = (thread.locks().len(), chunk.header().get().locks as usize);
    let saved = FramePointer(chunk.locks());
    for (offset, entry) in (0..).step_by(WORD).zip(&thread.lock_entries(first + count)[first..]) {
        entry.object.store(saved.reference(offset).load());
        entry.is_recursive.set(saved.half_word(offset + 4).get());
    }
    thread.block.lock_top.set(((first + count) * WORD) as u32);
}

/// Makes the copy fit to lie at `start`. A frame whose code has become invalid in the meantime will deoptimise.
fn restore_frames(chunk: Chunk<'_>, start: Address, entry: FramePointer, lock_base: u32) {
    let (base, lock_shift) = (chunk.base().0, lock_base.wrapping_sub(chunk.header().get().lock_base));
    let mut is_in_slow_path = chunk.suspension() == Suspension::SlowPath;
    // The walk reads each link before the frame that it leads to is given out.
    let mut frames = chunk.frames().peekable();
    while let Some(frame) = frames.next() {
        match frame.kind() {
            FrameKind::Optimized(code, _) if !code.holds() => frame.deoptimize_on_return(),
            FrameKind::Unoptimized => {
                let saved = frame.pointer.half_word(unoptimized::LOCK_BASE);
                saved.set(saved.get().wrapping_add(lock_shift));
                if is_in_slow_path {
                    let top = Exit(frame.callee).register(exit::OPERAND_TOP_REGISTER);
                    top.set(top.get().wrapping_add(start.0 as u64));
                }
            }
            _ => {}
        }
        is_in_slow_path = false;
        frame.callee.address(0).set(start + (frame.pointer.0 - base));
        if frames.peek().is_none() {
            frame.pointer.address(0).set(entry.0);
        }
    }
}
