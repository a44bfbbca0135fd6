//! The contract with the policy that decides what to inline.

use bromo_layout::BodyId;

use crate::Budget;

/// A call whose target is known, and which the compiler is able to inline.
#[derive(Clone, Copy, Debug)]
pub struct CallSiteFacts {
    pub caller: BodyId,
    pub callee: BodyId,
    /// How many inlined calls lead here. Method-handle plumbing is not counted.
    pub depth: u32,
    /// How many of those are to the callee itself.
    pub recursion: u32,
    /// Executions for each call of the caller. `None` if the profile is too thin to say.
    pub frequency: Option<f32>,
    /// Executions for each call of the method being compiled.
    pub root_frequency: Option<f32>,
    pub constant_arguments: u32,
    /// The bytecode inlined into this compilation so far.
    pub inlined_bytes: u32,
    pub budget: Budget,
}

/// A decision with its reason, which `-XX:+PrintInlining` shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InlineDecision {
    Inline(&'static str),
    Call(&'static str),
}

pub trait InlinePolicy: Send + Sync {
    fn decide(&self, site: &CallSiteFacts) -> InlineDecision;
}
