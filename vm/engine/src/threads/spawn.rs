//! Starting threads whose stacks have room for the VM's reserve.

use std::io;

use bromo_os::{Bytes, page_size, thread};

use super::stack::NATIVE_RESERVE;

/// The size of a stack that has room for `stack_size` of Java frames.
pub fn whole_stack_size(stack_size: Bytes) -> Bytes {
    let java_frames = stack_size.clamp(Bytes::kib(64), Bytes::mib(1 << 14));
    (java_frames + NATIVE_RESERVE + thread::thread_locals_size()).align_up(page_size())
}

/// Starts a detached thread with room for `stack_size` of Java frames. It is not yet attached.
pub fn spawn(stack_size: Bytes, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    spawn_with(stack_size, work, |work| work()).map_err(|(cause, _)| cause)
}

/// The same, but gives `value` back if there is no thread to be had.
pub fn spawn_with<T: Send + 'static>(stack_size: Bytes, value: T, work: fn(T)) -> Result<(), (io::Error, T)> {
    thread::spawn(whole_stack_size(stack_size), value, work)
}
