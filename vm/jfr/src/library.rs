//! What the recorder needs to know of the class library.

use bromo_engine::{Handle, Thread};
use bromo_layout::BodyId;

use crate::ThreadDescription;

/// None of its methods may record an event.
pub trait Library: Sync {
    /// `object` is a `java.lang.Thread`, here and in the next.
    fn thread_id(&self, thread: &Thread, object: Handle) -> u64;

    /// One of [`ThreadStatus`](bromo_engine::ThreadStatus).
    fn status(&self, thread: &Thread, object: Handle) -> i32;

    fn describe_thread(&self, thread: &Thread, object: Handle) -> ThreadDescription;

    fn loader_name(&self, thread: &Thread, loader: Handle) -> Option<String>;

    /// Whether the method is a carrier's call into a virtual thread.
    fn mounts_virtual_thread(&self, body: BodyId) -> bool;

    /// Whether the method is native code, and not one in which a thread of the library waits for the VM.
    fn is_native_work(&self, body: BodyId) -> bool;

    /// Whether the recorder's own threads wait on instances of this class, which is not recorded.
    fn is_own_monitor(&self, class: bromo_layout::ClassId) -> bool;

    /// The current chunk is full. It may block.
    fn ask_for_rotation(&self, thread: &mut Thread);

    /// Called while the world is stopped, when the constants of one chunk give way to those of the next. An event that
    /// one of the `writers` has begun must be written again.
    fn note_new_constants(&self, thread: &Thread, writers: &[Handle]);
}
