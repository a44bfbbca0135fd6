//! `AsyncGetCallTrace`, which is no part of the specification. Profilers call it in their signal handlers.

use std::ops::ControlFlow;

use bromo_arch::SavedRegisters;
use bromo_engine::ThreadData;
use bromo_engine::stack::tracing::TracedFrame;
use bromo_layout::Address;
use bromo_os::signal::Context;

use crate::ids::JMethod;

/// The counts that say why there are no frames.
const NOT_A_JAVA_THREAD: i32 = -3;
const UNWALKABLE: i32 = -5;
/// The index that marks a native method.
const NATIVE: i32 = -3;

#[repr(C)]
struct CallFrame {
    index: i32,
    method: JMethod,
}

#[repr(C)]
struct CallTrace {
    jni: Address,
    count: i32,
    frames: *mut CallFrame,
}

/// # Safety
/// `trace` has room for `limit` frames, and `context` is null or that of the calling thread's signal handler.
#[unsafe(no_mangle)]
unsafe extern "C" fn AsyncGetCallTrace(trace: &mut CallTrace, limit: i32, context: Context<'_>) {
    let Some(data) = ThreadData::current() else { return trace.count = NOT_A_JAVA_THREAD };
    let mut count = 0;
    let mut add = |TracedFrame { body, bci, .. }| {
        if count >= limit {
            return ControlFlow::Break(());
        }
        let index = if body.flags.is_native() { NATIVE } else { body.original_bci(bci) as i32 };
        // SAFETY: the caller's contract.
        unsafe { trace.frames.add(count as usize).write(CallFrame { index, method: body.method.into() }) };
        count += 1;
        ControlFlow::Continue(())
    };
    let registers = (!context.as_ptr().is_null()).then(|| SavedRegisters::of(&context));
    // SAFETY: the caller's contract.
    let outcome = unsafe { data.trace_interrupted(registers.as_ref(), &mut add) };
    trace.count = if outcome.is_err() && count == 0 { UNWALKABLE } else { count };
}
