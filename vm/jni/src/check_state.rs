//! What `-Xcheck:jni` remembers between calls.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

use bromo_engine::Thread;

/// Indices into the thread's `library_data`.
const UNCHECKED_CALL: usize = 0;
const CRITICAL_DEPTH: usize = 3;

static IS_ENABLED: AtomicBool = AtomicBool::new(false);

pub(crate) fn enable() {
    IS_ENABLED.store(true, Ordering::Relaxed);
}

pub(crate) fn is_enabled() -> bool {
    IS_ENABLED.load(Ordering::Relaxed)
}

fn word(thread: &Thread, index: usize) -> &'static Cell<usize> {
    // SAFETY: this is JNI, on its own thread.
    unsafe { &thread.data().library_data()[index] }
}

/// The slot of the function that has called Java code, if C code has not looked for an exception since. Otherwise zero.
pub(crate) fn unchecked_call(thread: &Thread) -> &'static Cell<usize> {
    word(thread, UNCHECKED_CALL)
}

/// How many critical accesses the thread has begun and not ended.
pub(crate) fn critical_depth(thread: &Thread) -> &'static Cell<usize> {
    word(thread, CRITICAL_DEPTH)
}
