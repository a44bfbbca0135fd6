//! What a training run has learnt about a method, in terms that mean the same in another process.

use crate::{OsrEntry, TrapReason};

/// A method, and a digest of its instructions, without which its counters mean nothing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MethodName {
    /// An internal name. That of a hidden class has a digest of its code in place of its serial number.
    pub class: String,
    pub name: String,
    pub descriptor: String,
    pub digest: u32,
}

/// Of two profiles of one method, the greater has seen more calls.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct MethodProfile {
    pub calls: u32,
    /// As in a [`Profile`](bromo_layout::Profile). Those that are left out at the end are zero.
    pub counters: Vec<Counter>,
    /// The entry points that were worth optimising. `None` is the one for calls.
    pub optimized: Vec<Option<OsrEntry>>,
    /// The speculations that have failed, by bytecode index, and how often.
    pub traps: Vec<(u32, TrapReason, u32)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Counter {
    Count(u32),
    /// The class in a row of a type profile. `None` if another process could not find it.
    Class(Option<String>),
}
