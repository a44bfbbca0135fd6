//! The part of a thread that generated code and collectors know.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use crate::{Address, Bytes, ObjectRef, Slot};

/// The most slots that a call can pass: 255 arguments, and a trailing appendix or `MemberName`.
pub const MAX_ARGUMENT_SLOTS: usize = 256;

/// Generated code keeps this block's address in a register.
///
/// The `Cell` fields belong to the thread itself, and to whoever has stopped it.
#[repr(C)]
pub struct ThreadBlock {
    /// The JNI function table. First, so that a `JNIEnv*` is the address of the block.
    pub jni_functions: Cell<Address>,
    /// A prologue whose frame would end below this enters the `MethodEntry` slow path. To poll, it is all ones.
    pub stack_limit: AtomicUsize,
    /// Not zero while the thread is wanted at a safepoint. Every loop tests it within a bounded time.
    pub poll: AtomicU32,
    /// Whether the thread may be touching the heap: [`Self::RUNNING`], or else [`Self::SAFE`] or [`Self::BLOCKED`].
    pub state: AtomicU32,
    pub tlab: Tlab,
    /// The card of heap address `a` is the byte at `card_table + (a >> shift)`.
    pub card_table: Cell<Address>,
    /// Not zero while the snapshot barrier is on.
    pub is_marking: Cell<u32>,
    /// What `Thread.currentThread` gives: the virtual thread that is mounted here, or else `thread_object`.
    pub current_thread: Slot,
    /// Where the lock stack starts. The entry before it is always null, so the top entry can be read when it is empty.
    pub lock_stack: Cell<Address>,
    /// Bytes in use on the lock stack, and how many it has room for. The slow path makes more.
    pub lock_top: Cell<u32>,
    pub lock_limit: Cell<u32>,
    /// The frame pointer of the stub through which Java code last called the runtime; null while Java code runs.
    pub exit_frame: Cell<Address>,
    /// The arguments of a slow path, and its result. Passing them here leaves every register alone.
    pub slow_arguments: [Cell<u64>; 3],
    pub slow_result: Cell<u64>,
    pub resume: Resume,
    /// Under `-XX:StressDeopt`, optimised code counts this down and deoptimises when it falls below zero.
    pub stress_countdown: Cell<i32>,
    /// The platform thread's `java.lang.Thread`.
    pub thread_object: Slot,
    /// The library's cache of scoped values.
    pub scoped_values: Slot,
    /// How many sections the innermost continuation is in that it may not yield from.
    pub pins: Cell<u32>,
    /// Whether the debug interpreter reports every instruction, and whether it reports returns.
    pub is_stepping: Cell<bool>,
    pub reports_returns: Cell<bool>,
    pub snapshot_buffer: SnapshotBuffer,
    /// For the collector's own use, such as TLAB sizing.
    pub collector_data: [Cell<usize>; 8],
    /// Argument slot `i` of a Java call travels here, at index `i`, if it has no register.
    /// The callee reads it before its first safepoint.
    pub arguments: [Cell<u64>; MAX_ARGUMENT_SLOTS],
}

/// A thread-local allocation buffer. The memory from `top` to `end` is **already zero**.
#[derive(Default)]
#[repr(C)]
pub struct Tlab {
    pub top: AtomicAddress,
    pub end: AtomicAddress,
    /// While `end` has been [lowered](Tlab::limit), the true one. A collector never sees it so.
    whole_end: AtomicAddress,
}

/// An address that one thread at a time changes, and that others may read for statistics.
#[derive(Default)]
#[repr(transparent)]
pub struct AtomicAddress(AtomicUsize);

impl AtomicAddress {
    #[inline]
    pub fn get(&self) -> Address {
        Address(self.0.load(Ordering::Relaxed))
    }

    #[inline]
    pub fn set(&self, address: Address) {
        self.0.store(address.0, Ordering::Relaxed);
    }

    /// Leaves null.
    pub fn take(&self) -> Address {
        Address(self.0.swap(0, Ordering::Relaxed))
    }
}

impl Tlab {
    /// What is left of it. To another thread, a TLAB that is being replaced shows any amount.
    pub fn room(&self) -> Bytes {
        Bytes(self.end.get().max(self.whole_end.get()).0.saturating_sub(self.top.get().0))
    }

    /// Makes the allocation fail that would take more than `room` from now on.
    pub fn limit(&self, room: Bytes) {
        self.lift_limit();
        if room < self.room() {
            self.whole_end.set(self.end.get());
            self.end.set(self.top.get() + room);
        }
    }

    #[inline]
    pub fn lift_limit(&self) {
        if self.whole_end.get() != Address::NULL {
            self.end.set(self.whole_end.get());
            self.whole_end.take();
        }
    }

    #[inline]
    pub fn allocate(&self, size: Bytes) -> Option<Address> {
        let start = self.top.get();
        (size <= self.end.get() - start).then(|| {
            self.top.set(start + size);
            start
        })
    }
}

/// Room for the 32-bit references that the snapshot barrier catches. When there is none, the collector is called.
#[derive(Default)]
#[repr(C)]
pub struct SnapshotBuffer {
    pub top: Cell<Address>,
    pub end: Cell<Address>,
}

/// Where a slow path goes on when it does not return to its caller: to a handler, to other code, or to new frames.
///
/// If `pc` is set, the stub clears it, sets the stack pointer, copies `image_words` words from `image` to that address
/// upwards, sets the frame pointer, the result register and the first argument register (both to `value`), and jumps.
#[derive(Default)]
#[repr(C)]
pub struct Resume {
    pub pc: Cell<Address>,
    pub stack_pointer: Cell<Address>,
    pub frame_pointer: Cell<Address>,
    pub value: Cell<u64>,
    pub image: Cell<Address>,
    pub image_words: Cell<usize>,
}

/// One acquisition of a monitor, on the lock stack. A thread owns exactly the monitors that it has entries for.
///
/// To enter, code sets [`Header::LOCKED`](crate::Header::LOCKED) by compare-and-swap and pushes an entry; or, if the top
/// entry has the same object, pushes a recursive one. To exit, it pops a recursive top entry; or clears the bit of a plain
/// one by compare-and-swap, provided that `PARKED` is clear, and pops. Anything else is a slow path.
#[derive(Default)]
#[repr(C)]
pub struct LockEntry {
    pub object: Slot,
    pub is_recursive: Cell<bool>,
    /// Whether the runtime's index of a deep lock stack has seen it. Pushing an entry clears all its bytes.
    pub is_indexed: Cell<bool>,
}

impl LockEntry {
    /// Makes it a new entry.
    pub fn set(&self, object: Option<ObjectRef>, is_recursive: bool) {
        self.object.store(object);
        self.is_recursive.set(is_recursive);
        self.is_indexed.set(false);
    }
}

impl ThreadBlock {
    pub const SAFE: u32 = 0;
    pub const RUNNING: u32 = 1;
    /// Safe, and bound to run a full fence of its own when it starts running.
    pub const BLOCKED: u32 = 2;
    /// A flag beside either safe state, which the next change of state takes away.
    pub const UNCHANGED: u32 = 4;
}

impl Default for ThreadBlock {
    fn default() -> Self {
        // SAFETY: every field is an integer, for which zero is valid.
        unsafe { std::mem::zeroed() }
    }
}
