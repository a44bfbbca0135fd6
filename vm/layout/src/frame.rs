//! Frames, and the calling convention that all tiers share. What depends on the processor is in `arch`.
//!
//! **Calls.** The method register holds the callee, and the call goes through its `entry`. Arguments go by JVM slot:
//! the first few in registers, the rest in [`ThreadBlock::arguments`](crate::ThreadBlock). A long or
//! double is whole in its first slot, and its second is undefined. Floats travel as bits, in the same registers. The
//! result comes back in the result register, likewise; booleans, bytes, chars and shorts are narrowed by the callee.
//! Ints, floats and references are **zero-extended** wherever they are: in registers, slots and results. No register but
//! the frame and thread pointers survives a call. Nothing is passed on the stack, so tiers need no adapters.
//!
//! **Frames.** Each starts with the return address and the caller's frame pointer, and has a fixed size that keeps the
//! stack 16-aligned at calls. The return address's range tells whether a frame is optimised.

use crate::Bytes;

/// The bytes of one local variable or operand.
pub const SLOT_SIZE: i32 = 8;

/// The frame of the interpreter, of baseline code and of native methods, by offset from the frame pointer.
///
/// Local variables follow the fixed part downwards, and the operand stack follows them. A long or double is whole in the
/// first of its two slots. Slots are not cleared: the collector knows from the bytecode which hold references.
///
/// At a slow path, [`POSITION`](unoptimized::POSITION) is stored and the whole operand stack *before* the instruction is
/// in its slots. At a Java call the same holds, but for the arguments. At a slow path that always throws, only the
/// position and the locals matter.
pub mod unoptimized {
    use super::{Bytes, SLOT_SIZE};

    /// 32 bits: the [`BodyId`](crate::BodyId).
    pub const BODY: i32 = -4;
    /// 32 bits: the address of the current instruction. A native method's is that of its empty code.
    pub const POSITION: i32 = -8;
    /// 32 bits, for the interpreter alone: the signed offset of the top operand, or of the last local if there is none.
    /// During a call that is without the arguments, and the low two bits say how many slots the result takes.
    pub const TOP: i32 = -12;
    /// 32 bits: the thread's `lock_top` when the method was entered.
    pub const LOCK_BASE: i32 = -16;

    /// What deoptimisation leaves in a slot whose value optimised code has dropped. As a reference it is null.
    pub const DROPPED: u64 = 0xfff7_dead_0000_0000;

    /// The offset of slot `index`, counting the locals and then the operands. Slot -1 is the top of an empty frame.
    #[inline]
    pub const fn slot(index: i32) -> i32 {
        LOCK_BASE - SLOT_SIZE * (index + 1)
    }

    /// From the frame pointer down to the stack pointer. Two spare slots leave room for an appendix or an exception.
    pub const fn size(max_locals: u16, max_stack: u16) -> Bytes {
        let slots = max_locals as usize + max_stack as usize + 2;
        Bytes(-LOCK_BASE as usize + slots * SLOT_SIZE as usize).align_up(Bytes(16))
    }
}

/// The frame of optimised code. All else in it is the compiler's, and is described by its safepoint tables.
pub mod optimized {
    /// 64 bits that the code leaves alone. When the engine redirects the return into this frame, it keeps the old
    /// address here.
    pub const ORIGINAL_PC: i32 = -8;
}

/// The frame of the stub through which the runtime calls Java code.
pub mod entry {
    /// 64 bits: the thread's `exit_frame` at the time of the call, where the next older run of Java frames ends.
    pub const PREVIOUS_EXIT: i32 = -8;
}
