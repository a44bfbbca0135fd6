//! The floating-point mode, which native code may change: how to round, whether to flush subnormals, and what traps.
//!
//! Java code and the VM both need the mode that a process starts with. So it is set wherever native code calls in or
//! returns, and the threads that the VM starts inherit it. Neither uses the x87 unit, whose mode is left alone.
//!
//! Even reading the mode takes some processors 4 ns, so that is skipped around the natives of the library's core, and
//! in the JNI functions that only read or copy what is there.

use std::arch::asm;
use std::cell::Cell;

use bromo_arch::x64::mxcsr;
use bromo_engine::threads::ThreadData;

/// An index into the thread's `library_data`. The word is not zero while the thread is in the C code of a method that
/// [keeps the mode](crate::JniLibrary::keeps_float_mode).
pub(crate) const IS_MODE_KEPT: usize = 2;

#[inline]
fn is_mode_kept(thread: &ThreadData) -> &Cell<usize> {
    // SAFETY: this is JNI, and the callers pass their own thread.
    unsafe { &thread.library_data()[IS_MODE_KEPT] }
}

#[inline]
fn read() -> u32 {
    let mut value = 0;
    // SAFETY: it only writes the variable.
    unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut value, options(nostack, preserves_flags)) };
    value
}

/// # Safety
/// No reserved bit is set, and no floating-point code in Rust runs under a mode other than the default.
#[cold]
unsafe fn write(value: u32) {
    // SAFETY: the caller's contract.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const value, options(nostack, readonly)) };
}

/// Sets the default mode, and returns what the register held if it had another. Reading costs far less than writing.
#[inline]
fn replace_with_default() -> Option<u32> {
    let found = read();
    if found & mxcsr::CONTROL == mxcsr::DEFAULT {
        return None;
    }
    // SAFETY: it is the default.
    unsafe { write(mxcsr::DEFAULT) };
    Some(found)
}

/// # Safety
/// `native` is from [`replace_with_default`]. If it is a mode, no floating-point code in Rust follows.
#[inline]
unsafe fn put_back(native: Option<u32>) {
    if let Some(native) = native {
        // SAFETY: the caller's contract.
        unsafe { write(native) };
    }
}

/// For when native code has run, and is not returned to.
#[inline]
pub fn reset_float_mode() {
    replace_with_default();
}

/// Runs `work` under the default mode, and then gives the native caller its own back.
///
/// # Safety
/// If the mode was not the default, the caller goes back to native code without any floating-point arithmetic.
#[inline]
pub unsafe fn with_default_float_mode<R>(work: impl FnOnce() -> R) -> R {
    let native = replace_with_default();
    let result = work();
    // SAFETY: the caller's contract.
    unsafe { put_back(native) };
    result
}

/// Runs `call`, which calls the function of a native method, and leaves the default mode.
#[inline]
pub(crate) fn leaving_vm<R>(thread: &ThreadData, keeps_mode: bool, call: impl FnOnce() -> R) -> R {
    is_mode_kept(thread).set(keeps_mode.into());
    let result = call();
    if is_mode_kept(thread).take() == 0 {
        reset_float_mode();
    }
    result
}

/// The same as [`with_default_float_mode`], on a thread that is attached.
///
/// # Safety
/// As for that function.
#[inline(always)]
pub(crate) unsafe fn entering_vm<R>(thread: &ThreadData, work: impl FnOnce() -> R) -> R {
    // It is clear meanwhile, since Java code may call foreign functions.
    let was_kept = is_mode_kept(thread).take();
    let native = if was_kept == 0 { replace_with_default() } else { None };
    let result = work();
    is_mode_kept(thread).set(was_kept);
    // SAFETY: the caller's contract.
    unsafe { put_back(native) };
    result
}
