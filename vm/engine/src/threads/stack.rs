//! The limits of a thread's stack, and running on a larger one.

use bromo_os::{Address, Bytes, Range, page_size};
use bromo_threads::{Stack, whole_stack_size};
use corosensei::stack::{DefaultStack, Stack as _};

use super::Thread;
use crate::JavaResult;

/// A chunk's offsets have 31 bits.
const LARGEST_CONTINUATION: Bytes = Bytes::mib(1024);

impl Thread<'_> {
    fn set_stack_limit(&self, limit: Address) {
        self.control().set_stack_limit(limit);
    }

    pub(crate) fn stack_limit(&self) -> Address {
        self.control().stack_limit()
    }

    pub(super) fn set_stack(&self, stack: Stack) {
        self.stack.set(stack);
        self.set_stack_limit(stack.limit());
    }

    /// The runtime and its frames stay above this, which leaves room to throw `StackOverflowError`.
    pub(crate) fn runtime_stack_limit(&self) -> Address {
        self.stack.get().runtime_limit(self.stack_limit())
    }

    /// Whether [`with_stack_reserve`](Self::with_stack_reserve) would make more room.
    pub(crate) fn has_stack_reserve(&self) -> bool {
        self.stack_limit() > self.stack.get().lowest_limit()
    }

    /// Lets Java code use part of the native reserve while `work` runs.
    pub fn with_stack_reserve<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let limit = self.stack_limit();
        self.set_stack_limit(limit.min(self.stack.get().lowest_limit()));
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
        self.set_stack(Stack::with_whole_reserve(usable_part(&segment)));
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
