//! Moving a continuation's newest frames back to the stack.

use bromo_arch::frame::{RETURN_ADDRESS, exit};
use bromo_layout::{Address, Bytes};
use bromo_runtime::Stub;

use super::Suspension;
use super::backlog::Backlog;
use super::chunk::{Arrays, Chunk, Header, LINK, OLDEST, WORD, frame_at};
use crate::errors::Error;
use crate::stack::frames::{Exit, FrameKind, FramePointer};
use crate::stub_table::stub_address;
use crate::{HandleScope, JavaResult, Thread};

/// In bytes. Without a bound, a thread that yields on its way down would move all its frames each time.
const MOST_THAWED_AT_ONCE: i32 = 4096;

/// Has the slow path go on in the frames of the continuation that has just been mounted. They take its own frame's place.
pub(crate) fn thaw(thread: &mut Thread, exit: Exit) -> JavaResult<()> {
    let mount = thread.innermost_mount().expect("only a mounted continuation is thawed");
    let locks = Chunk::of(thread, mount.continuation).map_or(0, |chunk| chunk.arrays.header().get().locks);
    thread.reserve_locks(locks as usize)?;
    let Some(chunk) = Chunk::of(thread, mount.continuation).filter(|chunk| !chunk.is_empty()) else {
        return Err(thread.throw(Error::ILLEGAL_STATE, "the continuation has no frames"));
    };
    let (end, header) = (exit.0.0 + LINK, chunk.arrays.header().get());
    if end < thread.stack_limit() + chunk.size() {
        return Err(thread.throw_stack_overflow());
    }
    let all = Backlog {
        arrays: chunk.arrays,
        link: chunk.newest_link(),
        entries: (header.entries - header.locks) as usize,
        end,
        entry: exit.0.caller(),
        lock_shift: mount.lock_base.wrapping_sub(header.lock_base),
        thawed: 0,
    };
    let last = match header.last_moved {
        // Thawing erases references, which a marking cycle must be told of. That is done here, and for all.
        _ if thread.block.is_marking.get() != 0 => {
            let elements = &chunk.arrays.references()[..header.entries as usize];
            elements.iter().for_each(|element| thread.keep_alive(element.load()));
            OLDEST
        }
        0 => all.link_after(1),
        // Those that ran last time are likely to run again.
        link if link - all.link <= MOST_THAWED_AT_ONCE => link,
        _ => all.link_after(1),
    };
    restore_locks(thread, chunk.arrays, header);

    // The frames are built aside, since they overlap this call's own.
    let (start, mut words) = (-(chunk.size().0 as i32), thread.transfer.borrow_mut());
    let count = (Backlog::reach(last) - start) as usize / WORD;
    if words.len() < count {
        words.resize(count, 0);
    }
    let image = FramePointer(Address::of(words.as_mut_ptr()) + chunk.size());
    // SAFETY: the buffer has just been given that length.
    unsafe { all.thaw_into(thread, image, start, last) };
    let skipped = resume_in(thread, chunk, image, end);
    thread.block.resume.image.set(Address::of(words.as_ptr()) + skipped);
    thread.block.resume.image_words.set(count - skipped.0 / WORD);
    chunk.set_empty();
    Ok(())
}

/// Returns how much of the image's start is not needed on the stack.
fn resume_in(thread: &Thread, chunk: Chunk<'_>, image: FramePointer, end: Address) -> Bytes {
    let (start, link) = (end - chunk.size(), chunk.newest_link());
    if chunk.suspension() == Suspension::Yield {
        let (pc, frame) = (image.address(link + RETURN_ADDRESS).get(), image.address(link).get());
        thread.resume_at(pc, start + LINK, FramePointer(frame), 0);
        return LINK;
    }
    let newest = frame_at(image, link, chunk.arrays.older(link).expect("a slow path has a caller"));
    if matches!(newest.kind(), FrameKind::Unoptimized) {
        Exit(newest.callee).register(exit::OPERAND_TOP_REGISTER).update(|top| top.wrapping_add(end.0 as u64));
    }
    let pc = stub_address(Stub::RepeatSlowPath).address();
    thread.resume_at(pc, start, FramePointer(start + exit::SIZE), 0);
    if let Some(mount) = thread.mounts.borrow_mut().last_mut() {
        mount.is_repeating = true;
    }
    Bytes::ZERO
}

fn restore_locks(thread: &Thread, arrays: Arrays, header: Header) {
    let (first, count) = (thread.locks().len(), header.locks as usize);
    let saved = arrays.places().iter().zip(arrays.references()).skip(header.entries as usize - count);
    for (entry, (is_recursive, element)) in thread.lock_entries(first + count)[first..].iter().zip(saved) {
        entry.set(element.load(), is_recursive.get() != 0);
        element.store(None);
    }
    thread.block.lock_top.set(((first + count) * WORD) as u32);
}
