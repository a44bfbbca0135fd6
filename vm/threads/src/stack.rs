//! How a thread's stack is divided, and starting threads whose stacks have room for that.
//!
//! ```text
//! start ← native code and the runtime | may be lent to Java code | limit ← Java frames ← end
//! ```

use std::cell::Cell;
use std::io;

use bromo_os::{Address, Bytes, Range, page_size, thread};

/// The part below the limit.
const NATIVE_RESERVE: Bytes = Bytes::kib(192);
/// The JDK's native code keeps buffers of 64 KiB on the stack.
const LEAST_NATIVE_RESERVE: Bytes = Bytes::kib(96);
const LEAST_JAVA_STACK: Bytes = Bytes::kib(20);
/// How far below the limit the runtime itself may recurse, and deoptimisation may build frames.
const RUNTIME_ALLOWANCE: Bytes = Bytes::kib(32);

thread_local! {
    /// Whether [`spawn`] has started this thread.
    static HAS_WHOLE_RESERVE: Cell<bool> = const { Cell::new(false) };
}

/// A stack that Java code runs on.
#[derive(Clone, Copy)]
pub struct Stack {
    range: Range,
    native_reserve: Bytes,
}

impl Stack {
    /// The calling thread's. One that native code has started may be small, and then has a smaller reserve.
    pub fn current() -> io::Result<Self> {
        let range = thread::current_stack()?;
        if HAS_WHOLE_RESERVE.get() || range.size() > NATIVE_RESERVE + NATIVE_RESERVE {
            return Ok(Self::with_whole_reserve(range));
        }
        Ok(Self { range, native_reserve: LEAST_NATIVE_RESERVE.min(Bytes(range.size().0 / 4 * 3)) })
    }

    /// For a range of at least a [`whole_stack_size`].
    pub fn with_whole_reserve(range: Range) -> Self {
        Self { range, native_reserve: NATIVE_RESERVE }
    }

    pub fn range(self) -> Range {
        self.range
    }

    /// The lowest address that Java frames usually take.
    pub fn limit(self) -> Address {
        self.range.start + self.native_reserve
    }

    /// The lowest that they take when part of the reserve is lent to them.
    pub fn lowest_limit(self) -> Address {
        self.range.start + LEAST_NATIVE_RESERVE.min(Bytes(self.native_reserve.0 / 6 * 5))
    }

    /// While Java frames stay above `limit`, the runtime stays above this, which leaves room to throw an error.
    pub fn runtime_limit(self, limit: Address) -> Address {
        limit - RUNTIME_ALLOWANCE.min(Bytes((limit - self.range.start).0 / 3))
    }

    /// Whether the caller, which is on this stack, has room to run the Java code that sets a thread up. An overflow
    /// there could leave a class of the library failed for good.
    pub fn has_room_to_attach(self) -> bool {
        Address::of(&raw const self) >= self.limit() + LEAST_JAVA_STACK
    }
}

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
    let run = |(value, work): (T, fn(T))| {
        HAS_WHOLE_RESERVE.set(true);
        work(value);
    };
    thread::spawn(whole_stack_size(stack_size), (value, work), run).map_err(|(cause, (value, _))| (cause, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_smallest_thread_of_the_vm_has_the_whole_reserve() {
        let (sender, receiver) = std::sync::mpsc::channel();
        spawn(Bytes::ZERO, move || sender.send(Stack::current().unwrap()).unwrap()).unwrap();
        let stack = receiver.recv().unwrap();
        assert_eq!(stack.limit() - stack.range().start, NATIVE_RESERVE);
    }

    #[test]
    fn a_small_thread_of_the_host_has_a_smaller_reserve() {
        let host = std::thread::Builder::new().stack_size(Bytes::kib(256).0);
        let stack = host.spawn(|| Stack::current().unwrap()).unwrap().join().unwrap();
        assert_eq!(stack.limit() - stack.range().start, LEAST_NATIVE_RESERVE);
    }
}
