//! The floating-point mode, which native code may change: how to round, whether to flush subnormals, and what traps.
//!
//! Java code and the VM both need the mode that a process starts with. So it is set wherever native code calls in or
//! returns, and the threads that the VM starts inherit it. Neither uses the x87 unit, whose mode is left alone.

use std::arch::asm;

use bromo_layout::frame::mxcsr;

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
    if let Some(native) = native {
        // SAFETY: the register has held this value, and the rest is the caller's contract.
        unsafe { write(native) };
    }
    result
}
