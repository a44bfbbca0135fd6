//! The default inlining policy.

use bromo_layout::Annotations;
use bromo_runtime::{Budget, CallSiteFacts, InlineDecision, InlinePolicy};

/// Inlines larger methods the more often they are called. Sizes are in bytes of bytecode.
#[derive(Clone, Debug)]
pub struct FrequencyPolicy {
    /// No larger than the call that it replaces.
    pub trivial_size: u32,
    /// For any call that is made at all often.
    pub small_size: u32,
    /// For a call that is made about as often as the method being compiled.
    pub hot_size: u32,
    pub hot_frequency: f32,
    pub cold_frequency: f32,
    pub max_depth: u32,
    pub max_recursion: u32,
    /// Past this much in one compilation, only small methods are inlined; past twice as much, only trivial ones.
    pub total_size: u32,
}

impl Default for FrequencyPolicy {
    fn default() -> Self {
        Self {
            trivial_size: 10,
            small_size: 35,
            hot_size: 325,
            hot_frequency: 0.25,
            cold_frequency: 0.005,
            max_depth: 12,
            max_recursion: 1,
            total_size: 1500,
        }
    }
}

impl InlinePolicy for FrequencyPolicy {
    fn decide(&self, site: &CallSiteFacts) -> InlineDecision {
        use InlineDecision::{Call, Inline};
        let (size, annotations) = (site.callee.code.len() as u32, site.callee.annotations);
        let is_cold = site.root_frequency.or(site.frequency).is_some_and(|frequency| frequency < self.cold_frequency);
        let is_hot = site.root_frequency.is_some_and(|frequency| frequency >= self.hot_frequency);

        if annotations.has(Annotations::DONT_INLINE) {
            Call("it is marked DontInline")
        } else if annotations.has(Annotations::FORCE_INLINE) || annotations.has(Annotations::COMPILED_LAMBDA_FORM) {
            Inline("it is marked ForceInline")
        } else if site.recursion > self.max_recursion {
            Call("it is recursive")
        } else if size <= self.trivial_size {
            Inline("it is trivial")
        } else if site.depth >= self.max_depth {
            Call("it is too deep")
        } else if is_cold {
            Call("the call is rare")
        } else if site.inlined_bytes > 2 * self.total_size {
            Call("the budget is spent")
        } else if size <= self.small_size {
            Inline("it is small")
        } else if !is_hot || size > self.hot_size || site.budget == Budget::Small {
            Call("it is too large")
        } else if site.inlined_bytes + size > self.total_size {
            Call("the budget is spent")
        } else {
            Inline("the call is hot")
        }
    }
}
