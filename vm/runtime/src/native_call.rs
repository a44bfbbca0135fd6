//! What the stub of a native method calls.

use bromo_layout::{Address, BasicType};

use crate::foreign::ForeignPlace;

#[derive(Clone, Copy, Debug)]
pub struct NativeCall<'a> {
    /// The stub serves for as long as this is the method's `binding`.
    pub binding: u32,
    pub target: &'a NativeTarget,
    pub roots: ThreadRoots,
}

#[derive(Clone, Debug)]
pub enum NativeTarget {
    /// An `extern "C" fn(thread, context, frame pointer) -> u64`, which is called with the thread running. It reads the
    /// arguments from the frame, and returns the result as Java code has it.
    Runtime { function: Address, context: Address },
    /// C code, which is called with the thread safe.
    Jni(JniCall),
}

#[derive(Clone, Debug)]
pub struct JniCall {
    pub function: Address,
    pub env: ForeignPlace,
    /// For the class of a static method.
    pub class: Option<ForeignPlace>,
    /// The arguments in the method's frame, the receiver first.
    pub arguments: Vec<(BasicType, ForeignPlace)>,
    /// Whether the function is known to leave the floating-point mode alone.
    pub keeps_float_mode: bool,
    /// The offset from the thread block of a word that says so during the call, and is zero after it.
    pub is_mode_kept: i32,
    /// That of a word for the frames that C code has pushed. Each call starts with zero, and puts the old value back.
    pub pushed_frames: i32,
    /// An `extern "C" fn(thread)` that frees those which the function has not popped.
    pub abandon_frames: Address,
}

/// Where a thread has the roots that a stub deals with, as offsets from its block.
#[derive(Clone, Copy, Debug)]
pub struct ThreadRoots {
    /// 32 bits: the pending exception.
    pub exception: i32,
    /// The address at which the next local handle goes, unless it is a multiple of `segment_size`.
    pub handle_top: i32,
    /// What that was when the newest frame of native code began.
    pub handle_floor: i32,
    pub segment_size: u32,
}
