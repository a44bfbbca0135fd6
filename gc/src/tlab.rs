//! Refilling thread-local allocation buffers.
//!
//! A buffer doubles at each refill and halves at each collection, so its size follows the thread's rate of allocation.

use std::cell::Cell;

use bromo_layout::{Address, Bytes, ThreadBlock};

use crate::memory::Claim;

const SMALLEST: Bytes = Bytes::kib(4);
/// A buffer is zeroed when it is handed out, and should still be in the cache when it is filled.
const LARGEST: Bytes = Bytes::kib(128);
/// An object larger than this share of a buffer goes outside it, which bounds what a refill throws away.
const WASTE_DIVISOR: usize = 8;

/// How much memory a thread wants.
#[derive(Clone, Copy)]
pub struct Request {
    pub least: Bytes,
    pub most: Bytes,
}

fn next_size(thread: &ThreadBlock) -> &Cell<usize> {
    &thread.collector_data[0]
}

/// Allocates an object that did not fit the thread's buffer, with memory from `claim`.
pub fn allocate(thread: &ThreadBlock, size: Bytes, claim: impl FnOnce(Request) -> Option<Claim>) -> Option<Address> {
    if let Some(object) = thread.tlab.allocate(size) {
        return Some(object);
    }
    let buffer_size = Bytes(next_size(thread).get()).clamp(SMALLEST, LARGEST);
    next_size(thread).set(2 * buffer_size.0);
    if size.0 > buffer_size.0 / WASTE_DIVISOR {
        return Some(claim(Request { least: size, most: size })?.zeroed().start);
    }
    let buffer = claim(Request { least: size, most: buffer_size })?.zeroed();
    thread.tlab.top.set(buffer.start + size);
    thread.tlab.end.set(buffer.end);
    Some(buffer.start)
}

/// Takes the buffer away. What is left of it needs no filler, since nothing walks eden.
pub fn retire(thread: &ThreadBlock) {
    thread.tlab.top.set(Address::NULL);
    thread.tlab.end.set(Address::NULL);
    next_size(thread).set(next_size(thread).get() / 2);
}
