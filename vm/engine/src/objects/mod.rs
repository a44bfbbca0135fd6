//! Objects, as Rust code sees them.

pub mod allocation;
pub mod arrays;
pub mod donation;
mod handle;
mod local_handles;
pub mod search;
pub mod strings;
mod value;

use std::sync::atomic::{AtomicU32, Ordering};

use bromo_layout::{FieldOffset, Header, ObjectRef};
pub use handle::{Global, Handle, Primitive};
pub use local_handles::HandleMark;
pub(crate) use local_handles::LocalHandles;
pub use value::Value;

use crate::Thread;

fn hash_word<'a>(object: ObjectRef) -> &'a AtomicU32 {
    // SAFETY: the high half of the header is the hash.
    unsafe { object.field(FieldOffset(Header::HASH_OFFSET as u32)) }
}

pub(crate) fn has_identity_hash(object: ObjectRef) -> bool {
    hash_word(object).load(Ordering::Relaxed) != 0
}

/// The object's identity hash: 31 bits, not all zero, drawn when first asked for.
pub(crate) fn identity_hash(thread: &Thread, object: ObjectRef) -> i32 {
    let word = hash_word(object);
    while word.load(Ordering::Relaxed) == 0 {
        // Marsaglia's xorshift.
        let mut state = thread.hash_state.get();
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        thread.hash_state.set(state);
        let _ = word.compare_exchange(0, (state >> 33) as u32, Ordering::SeqCst, Ordering::Relaxed);
    }
    word.load(Ordering::Relaxed) as i32
}
