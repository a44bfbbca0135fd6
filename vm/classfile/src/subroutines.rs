//! Removes `jsr` and `ret` by giving each call its own copy of the subroutine.
//!
//! A local variable may hold different types in different calls of a subroutine, so no single reference map would do.
//! After inlining, nothing else in the VM needs to know that subroutines exist.

mod copies;
mod emit;

use std::fmt;

use crate::Handler;
use crate::bytecode::{self, op};
use crate::flow::{Blocks, Body};

/// The most bytes of code, and the most handlers, that inlining may give. Nesting makes copies multiply.
pub const MAX_LENGTH: usize = 1 << 20;

/// A method without subroutines. It needs the same `max_stack` and `max_locals`, and has no unreachable code.
#[derive(Clone, Debug, Default)]
pub struct Inlined {
    /// Here `jsr` is `aconst_null` and `goto`, and `ret` is `goto`.
    pub code: Vec<u8>,
    pub handlers: Vec<Handler>,
    /// For each byte of `code`, the bci of the instruction that it came from.
    pub original_bcis: Vec<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InlineError {
    /// The result would pass [`MAX_LENGTH`].
    TooLarge,
    /// The code would not pass verification.
    Invalid,
}

impl fmt::Display for InlineError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => write!(f, "Method is larger than {MAX_LENGTH} bytes once its subroutines are inlined"),
            Self::Invalid => f.write_str("Illegal control flow in a method with subroutines"),
        }
    }
}

impl std::error::Error for InlineError {}

/// Whether the code has a `jsr`. A `ret` without one is either unreachable or invalid.
pub fn uses_subroutines(code: &[u8]) -> bool {
    let mut bci = 0;
    while let Some(length) = bytecode::length(code, bci) {
        if matches!(code[bci as usize], op::JSR | op::JSR_W) {
            return true;
        }
        bci += length;
    }
    false
}

/// Inlines the subroutines of a verified method.
pub fn inline(body: &Body<'_>) -> Result<Inlined, InlineError> {
    let blocks = Blocks::new(body.code, body.handlers);
    let copies = copies::Copies::find(body, &blocks)?;
    emit::emit(body.code, &blocks, &copies)
}
