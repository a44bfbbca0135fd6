//! The registers of a thread that a signal has interrupted.

#![allow(unsafe_code)]

use bromo_layout::Address;
use bromo_os::signal::Context;

/// In the kernel's order.
const NAMES: [&str; 17] = [
    "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rdi", "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp", "rip",
];

/// A copy of the general registers, as they were when the signal struck. A handler may use all of its methods.
#[derive(Clone, Copy)]
pub struct SavedRegisters([libc::greg_t; 23]);

impl SavedRegisters {
    /// Reads them from what the handler was given.
    pub fn of(context: &Context<'_>) -> Self {
        // SAFETY: only the kernel makes a context, and it points to this record while the handler runs.
        Self(unsafe { (*context.as_ptr().cast::<libc::ucontext_t>()).uc_mcontext.gregs })
    }

    /// The instruction that has faulted, or else the next to run.
    pub fn pc(&self) -> Address {
        Address(self.0[libc::REG_RIP as usize] as usize)
    }

    /// Native code may keep anything in this register.
    pub fn stack_pointer(&self) -> Address {
        Address(self.0[libc::REG_RSP as usize] as usize)
    }

    pub fn frame_pointer(&self) -> Address {
        Address(self.0[libc::REG_RBP as usize] as usize)
    }

    /// The name and the value of each.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, u64)> {
        NAMES.into_iter().zip(self.0.map(i64::cast_unsigned))
    }
}

/// Has the thread go on at `pc` when the handler returns.
///
/// # Safety
/// The code there expects the registers and the stack as the signal found them.
pub unsafe fn set_resume_address(context: &mut Context<'_>, pc: Address) {
    // SAFETY: only the kernel makes a context, and it points to this record while the handler runs.
    unsafe { (*context.as_ptr().cast::<libc::ucontext_t>()).uc_mcontext.gregs[libc::REG_RIP as usize] = pc.0 as i64 }
}
