//! How a thread's stack is divided.
//!
//! ```text
//! start ← native code and the runtime | may be lent to Java code | limit ← Java frames ← end
//! ```

use std::sync::atomic::Ordering;

use bromo_layout::address_space::Range;
use bromo_layout::{Address, Bytes};
use bromo_os::page_size;
use corosensei::stack::{DefaultStack, Stack};

use super::{Thread, ThreadData, whole_stack_size};
use crate::JavaResult;

/// The part below the limit.
pub(super) const NATIVE_RESERVE: Bytes = Bytes::kib(192);
/// The JDK's native code keeps buffers of 64 KiB on the stack.
const LEAST_NATIVE_RESERVE: Bytes = Bytes::kib(96);
const LEAST_JAVA_STACK: Bytes = Bytes::kib(20);
/// How far below the limit the runtime itself may recurse, and deoptimisation may build frames.
const RUNTIME_ALLOWANCE: Bytes = Bytes::kib(32);
/// A chunk's offsets have 31 bits.
const LARGEST_CONTINUATION: Bytes = Bytes::mib(1024);

/// The VM's own threads get stacks with room for the whole reserve. A thread that native code has attached may be small.
fn native_reserve(stack: Range) -> Bytes {
    let size = stack.size();
    let wanted = if size > NATIVE_RESERVE + NATIVE_RESERVE { NATIVE_RESERVE } else { LEAST_NATIVE_RESERVE };
    wanted.min(Bytes(size.0 / 4 * 3))
}

/// A thread that attaches runs Java code at once. An overflow there could leave a class of the library failed for good.
pub(super) fn has_room_to_attach(stack: Range) -> bool {
    Address::of(&raw const stack) >= stack.start + native_reserve(stack) + LEAST_JAVA_STACK
}

impl ThreadData {
    pub(super) fn set_stack_limit(&self, limit: Address) {
        let old = self.real_stack_limit.swap(limit.0, Ordering::SeqCst);
        // If this fails a poll is pending, and the real limit is put back after it.
        let _ = self.block.stack_limit.compare_exchange(old, limit.0, Ordering::SeqCst, Ordering::SeqCst);
    }

    pub(crate) fn stack_limit(&self) -> Address {
        Address(self.real_stack_limit.load(Ordering::Relaxed))
    }

    pub(super) fn set_stack(&self, stack: Range) {
        self.stack.set(stack);
        self.set_stack_limit(stack.start + native_reserve(stack));
    }

    /// The runtime and its frames stay above this, which leaves room to throw `StackOverflowError`.
    pub(crate) fn runtime_stack_limit(&self) -> Address {
        let limit = self.stack_limit();
        limit - RUNTIME_ALLOWANCE.min(Bytes((limit - self.stack.get().start).0 / 3))
    }

    fn lowest_stack_limit(&self) -> Address {
        let stack = self.stack.get();
        stack.start + LEAST_NATIVE_RESERVE.min(Bytes(native_reserve(stack).0 / 6 * 5))
    }
}

impl Thread<'_> {
    /// Whether [`with_stack_reserve`](Self::with_stack_reserve) would make more room.
    pub(crate) fn has_stack_reserve(&self) -> bool {
        self.stack_limit() > self.lowest_stack_limit()
    }

    /// Lets Java code use part of the native reserve while `work` runs.
    pub fn with_stack_reserve<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let limit = self.stack_limit();
        self.set_stack_limit(limit.min(self.lowest_stack_limit()));
        let result = work(self);
        self.set_stack_limit(limit);
        result
    }

    /// For Rust code whose recursion the program controls, such as the loading of superclasses.
    pub fn check_native_stack(&mut self) -> JavaResult<()> {
        let here = Address::of(&raw const self);
        if here < self.runtime_stack_limit() { Err(self.throw_stack_overflow()) } else { Ok(()) }
    }

    /// Runs `work` on another stack, which has room for `frames` and then for as much as a new thread has.
    pub(crate) fn on_larger_stack(
        &mut self,
        frames: Bytes,
        work: impl FnOnce(&mut Self) -> JavaResult<()>,
    ) -> JavaResult<()> {
        if frames > LARGEST_CONTINUATION {
            return Err(self.throw_stack_overflow());
        }
        let size = whole_stack_size(self.vm.options.stack_size) + frames.align_up(page_size());
        let suits = |segment: &DefaultStack| usable_part(segment).size() >= size;
        let create = || DefaultStack::new((size + Bytes(frames.0 / 2)).align_up(page_size()).0).ok();
        let Some(mut segment) = self.stack_segment.take().filter(suits).or_else(create) else {
            return Err(self.throw_out_of_memory("Cannot allocate a stack for a virtual thread"));
        };
        let (outer, limit) = (self.stack.get(), self.stack_limit());
        self.set_stack(usable_part(&segment));
        let result = corosensei::on_stack(&mut segment, || work(self));
        self.stack.set(outer);
        self.set_stack_limit(limit);
        self.stack_segment.set(Some(segment));
        result
    }
}

/// Without its guard page.
fn usable_part(segment: &DefaultStack) -> Range {
    Range { start: Address(segment.limit().get()) + page_size(), end: Address(segment.base().get()) }
}
