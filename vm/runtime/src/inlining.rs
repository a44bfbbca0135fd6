//! The contract with the policy that decides what to inline. `docs/inlining.md` describes the two that bromo has.

use bromo_layout::profile::TypeCounts;
use bromo_layout::{Bci, BodyId};

use crate::{Budget, Runtime};

/// A call whose target is known, and which the compiler is able to inline.
///
/// Sizes are in bytes of bytecode. No fact depends on whether the callee has optimised code of its own.
#[derive(Clone, Copy, Debug)]
pub struct CallSiteFacts {
    pub caller: BodyId,
    pub bci: Bci,
    pub callee: BodyId,
    /// How many inlined calls lead here. Method-handle plumbing is not counted.
    pub depth: u32,
    /// How many of those are to the callee itself.
    pub recursion: u32,
    /// How many calls of the caller its profile has seen.
    pub caller_invocations: u32,
    /// Executions for each call of the caller. `None` if nothing has been counted.
    pub frequency: Option<f32>,
    /// Executions for each call of the method being compiled.
    pub root_frequency: Option<f32>,
    /// The part of the callee that its profile has seen run, which is about what would be compiled.
    pub live_size: u32,
    pub arguments: ArgumentFacts,
    /// Whether the callee returns an object that it allocates, which the caller might keep from escaping.
    pub returns_new: bool,
    /// The size of all that has been inlined into this compilation so far, and that of its live parts.
    pub inlined_size: u32,
    pub inlined_live_size: u32,
    /// The sum of its known `root_frequency`s: the calls that it saves.
    pub inlined_frequency: f32,
    pub budget: Budget,
}

impl CallSiteFacts {
    pub fn size(&self) -> u32 {
        self.callee.code.len() as u32
    }
}

/// What the caller knows and the callee, compiled alone, would not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ArgumentFacts {
    pub constants: u32,
    /// Objects that this compilation allocates.
    pub new_objects: u32,
    /// Objects whose exact class is known, where the parameter's type allows others.
    pub exact_classes: u32,
    /// How often, in one call, the callee dispatches on those or tests their types where its profile is mixed.
    pub dispatches_saved: f32,
}

/// A decision with its reason, which `-XX:+PrintInlining` shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InlineDecision {
    Inline(&'static str),
    Call(&'static str),
}

/// A node of an inline tree.
#[derive(Clone, Copy, Debug)]
pub struct DecidedSite {
    /// The index of the inlined call that this one lies in, which is less than its own.
    pub parent: Option<usize>,
    pub facts: CallSiteFacts,
    pub decision: InlineDecision,
    /// Whether an annotation or a `CompileCommand` decided, and not the policy.
    pub is_imposed: bool,
}

/// Decides what is worth inlining. No answer can make code wrong, and the compiler bounds its own depth and size.
pub trait InlinePolicy: Send + Sync {
    /// Lends the runtime, to a policy that wants to know more than the facts of a site: see
    /// [`Runtime::with_compiler_view`]. Called once, before the first decision.
    fn start(&self, _runtime: &'static dyn Runtime) {}

    /// Sites come in the order of the bytecode, and those within a callee straight after the call of it.
    fn decide(&self, site: &CallSiteFacts) -> InlineDecision;

    /// How many of the classes that a virtual call has seen, from the most frequent, get a test and a direct call.
    fn receivers_to_test(&self, seen: &TypeCounts) -> usize {
        if seen.others == 0 && seen.classes.len() <= 2 { seen.classes.len() } else { 0 }
    }

    /// How a policy that compares sites rates this one. The inline tree shows it.
    fn priority(&self, _site: &CallSiteFacts) -> Option<f32> {
        None
    }

    /// Sees the whole tree once the first attempt is built. An answer, of one decision for each site, discards that
    /// attempt. The second goes by those, and asks [`Self::decide`] only about sites that the first did not reach.
    fn review(&self, _tree: &[DecidedSite]) -> Option<Vec<InlineDecision>> {
        None
    }

    /// Its part of [`Compiler::signature`](crate::Compiler::signature). Without one, no archived code is used.
    fn signature(&self) -> Option<String> {
        None
    }
}
