//! Frames of local references.
//!
//! All frames share the thread's stack of handles, so a frame is only its *floor*: the top of that stack when it began.

use bromo_engine::{Handle, Thread, ThreadData};
use bromo_layout::Address;
use bromo_objects::HandleMark;

/// An index into the thread's `library_data`.
pub(super) const PUSHED: usize = 1;

/// A frame that `PushLocalFrame` began within the newest native call.
struct Pushed {
    outer_floor: HandleMark,
    outer: Option<Box<Pushed>>,
}

#[inline]
fn replace_pushed(thread: &Thread, pushed: Option<Box<Pushed>>) -> Option<Box<Pushed>> {
    let new = pushed.map_or(Address::NULL, |pushed| Address::of(Box::into_raw(pushed)));
    // SAFETY: this is JNI, on its own thread.
    let old = Address(unsafe { thread.library_data() }[PUSHED].replace(new.0));
    // SAFETY: only this function writes the word, so it is null or a box that nothing else owns.
    (old != Address::NULL).then(|| unsafe { Box::from_raw(old.as_ptr()) })
}

/// Starts a frame at the top of the handles, and returns the floor so far.
#[inline]
fn raise_floor(thread: &Thread) -> HandleMark {
    // SAFETY: the floor is lowered again by `pop` or `NativeFrame::close`, or the thread drops all its handles.
    unsafe { thread.local_handles().replace_floor(thread.local_handles().top()) }
}

pub(super) fn push(thread: &Thread) {
    let outer_floor = raise_floor(thread);
    let outer = replace_pushed(thread, None);
    replace_pushed(thread, Some(Box::new(Pushed { outer_floor, outer })));
}

/// Ends the newest pushed frame, from which `kept` escapes. If there is none, nothing happens.
///
/// # Safety
/// C code asks for it, and uses none of that frame's references again.
pub(super) unsafe fn pop<'s>(thread: &mut Thread<'s>, kept: Option<Handle<'s>>) -> Option<Handle<'s>> {
    let Some(pushed) = replace_pushed(thread, None) else { return kept };
    replace_pushed(thread, pushed.outer);
    // SAFETY: the caller's contract. The floor is that of the pushed frame, within the newest native call.
    unsafe {
        let floor = thread.local_handles().replace_floor(pushed.outer_floor);
        thread.release_handles(floor, kept)
    }
}

/// Forgets the frames that C code pushed and did not pop.
#[inline]
pub(super) fn abandon_pushed(thread: &Thread) {
    let mut pushed = replace_pushed(thread, None);
    // A loop, since dropping a long chain would recurse.
    while let Some(frame) = pushed {
        pushed = frame.outer;
    }
}

/// The same for the stub of a native method.
///
/// # Safety
/// `block` is the calling thread's, which is running.
pub(super) unsafe extern "C" fn abandon_for_stub(block: Address) {
    // SAFETY: the caller's contract.
    abandon_pushed(&unsafe { Thread::assume_running(ThreadData::from_block(block)) });
}

/// The frame of one call to a native method. The engine drops its handles when the method returns.
pub struct NativeFrame {
    outer_floor: HandleMark,
    outer_pushed: Option<Box<Pushed>>,
}

impl NativeFrame {
    #[inline]
    pub fn open(thread: &Thread) -> Self {
        Self { outer_floor: raise_floor(thread), outer_pushed: replace_pushed(thread, None) }
    }

    #[inline]
    pub fn close(self, thread: &Thread) {
        abandon_pushed(thread);
        // SAFETY: that was the floor when this frame was opened.
        unsafe { thread.local_handles().replace_floor(self.outer_floor) };
        replace_pushed(thread, self.outer_pushed);
    }
}
