//! The old frames of a running continuation, which stay in the heap until something needs them.
//!
//! Their room on the stack is kept free, and the oldest frame below it returns to a *barrier*, which thaws a few more. A
//! walk that reaches the barrier thaws them all, and so does every stop of the world. So no collection meets a backlog,
//! and one can hold bare references.

use std::cell::Cell;

use bromo_arch::frame::RETURN_ADDRESS;
use bromo_layout::frame::unoptimized;
use bromo_layout::{Address, Slot};

use super::chunk::{Arrays, LINK, OLDEST, WORD, frame_at};
use crate::stack::barrier::{self, OWNER};
use crate::stack::frames::{Activity, Frame, FrameKind, FramePointer};
use crate::threads::ThreadData;

#[derive(Clone, Copy)]
pub(crate) struct Backlog {
    pub(super) arrays: Arrays,
    /// The link of the newest frame's callee.
    pub(super) link: i32,
    pub(super) entries: usize,
    /// Where the frames will end on the stack, and the entry frame that lies there.
    pub(super) end: Address,
    pub(super) entry: FramePointer,
    /// What the lock bases in unoptimised frames must grow by.
    pub(super) lock_shift: u32,
    /// How many frames have left it since the continuation was mounted.
    pub(super) thawed: usize,
}

impl Backlog {
    /// The link of the last of the next `count` frames. Unless it is the next, the oldest frame of all is left out, so that
    /// a yield has something to tell the frames that have run from.
    pub(super) fn link_after(&self, count: usize) -> i32 {
        let older = std::iter::successors(self.arrays.older(self.link), |&link| self.arrays.older(link));
        older.take(count).take_while(|&link| link != OLDEST).last().unwrap_or(OLDEST)
    }

    /// The offset up to which [`thaw_into`](Self::thaw_into) writes.
    pub(super) fn reach(last: i32) -> i32 {
        (last + OWNER + WORD as i32).min(0)
    }

    /// Moves what lies from the offset `start` to the link `last` into an image of the stack that ends at `image`. What
    /// is left becomes the thread's backlog. A frame whose code has become invalid in the meantime will deoptimise.
    ///
    /// # Safety
    /// The image can be written from `start` to the [`reach`](Self::reach) of `last`.
    pub(super) unsafe fn thaw_into(mut self, thread: &ThreadData, image: FramePointer, start: i32, last: i32) {
        let at = |end: FramePointer| end.0.offset(start as isize).as_ptr::<u8>();
        // SAFETY: the caller's contract, and the chunk has those frames.
        unsafe { at(image).copy_from_nonoverlapping(at(self.arrays.end()), (last - start) as usize + LINK.0) };
        let entries = self.arrays.places()[..self.entries].iter().zip(self.arrays.references());
        let restore = |&(place, element): &(&Cell<i32>, &Slot)| {
            image.reference(place.get()).store(element.load());
            element.store(None);
        };
        self.entries -= entries.rev().take_while(|(place, _)| place.get() < last).inspect(restore).count();
        let is_debugged = thread.vm.compilation.is_for_debugging();
        loop {
            let older = self.arrays.older(self.link);
            image.address(self.link).set(older.map_or(self.entry.0, |link| self.end.offset(link as isize)));
            let Some(older) = older.filter(|_| self.link != last) else { break };
            let frame = frame_at(image, self.link, older);
            if is_debugged {
                let is_in_slow_path = self.thawed == 0 && start != self.link;
                thread.note_thawed(if is_in_slow_path {
                    Frame { activity: Activity::InSlowPath, ..frame }
                } else {
                    frame
                });
            }
            match frame.kind() {
                FrameKind::Optimized(code, _) if !code.holds() => frame.deoptimize_on_return(),
                FrameKind::Unoptimized => {
                    frame.pointer.half_word(unoptimized::LOCK_BASE).update(|base| base.wrapping_add(self.lock_shift));
                }
                _ => {}
            }
            (self.link, self.thawed) = (older, self.thawed + 1);
        }
        if last != OLDEST {
            image.address(last + RETURN_ADDRESS).set(barrier::address());
            image.address(last + OWNER).set(Address::of(&raw const thread.block));
        }
        thread.backlog.set((last != OLDEST).then_some(self));
    }

    fn thaw_in_place(self, thread: &ThreadData, last: i32) {
        // SAFETY: that room on the stack has been kept free.
        unsafe { self.thaw_into(thread, FramePointer(self.end), self.link, last) };
    }
}

impl ThreadData {
    /// The thread is the caller, or is stopped.
    #[inline]
    pub(crate) fn thaw_backlog(&self) {
        if let Some(backlog) = self.backlog.get() {
            backlog.thaw_in_place(self, OLDEST);
        }
    }

    /// A frame has returned to the barrier. The steps grow, so that leaving a deep stack takes few of them.
    pub(crate) fn thaw_callers(&self) {
        let backlog = self.backlog.get().expect("a barrier stands for frames");
        backlog.thaw_in_place(self, backlog.link_after(backlog.thawed.div_ceil(2)));
    }
}
