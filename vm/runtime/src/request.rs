//! What an optimising compiler is asked to do, and how it declines.

use bromo_layout::{Bci, BodyId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug)]
pub struct CompileRequest {
    /// A prepared body with bytecode.
    pub body: BodyId,
    pub osr: Option<OsrEntry>,
    pub budget: Budget,
}

/// On-stack replacement at a loop header whose operand stack is empty.
///
/// The engine pops the unoptimised frame and jumps to the code as if the frame's caller had called it. The first argument
/// register points to the locals, one word each in ascending order, which must be read before the first safepoint. The
/// prologue makes no stack check. The `locks` monitors that the method holds stay on the lock stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OsrEntry {
    pub bci: Bci,
    pub locks: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    /// Compile quickly: inline only small methods.
    Small,
    Full,
}

/// Why a method was not compiled. It stays in the baseline tier.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bailout(pub String);
