//! Inlining in the manner of C2.

use bromo_layout::profile::TypeCounts;
use bromo_runtime::{Budget, CallSiteFacts, InlineDecision, InlinePolicy};

use super::InlineLimits;

/// The most bytecode that one compilation inlines.
const DESIRED_METHOD_LIMIT: u32 = 8000;

/// Decides each site as it comes, by the callee's whole size and by how often its direct caller makes the call.
#[derive(Clone, Debug)]
pub struct FrequencyPolicy {
    pub limits: InlineLimits,
}

impl FrequencyPolicy {
    /// Gives the reason that speaks for inlining, or why there is none.
    fn should_inline(&self, site: &CallSiteFacts) -> Result<&'static str, &'static str> {
        let is_frequent = site.frequency.is_some_and(|frequency| frequency >= self.limits.inline_frequency_ratio);
        let is_hot = site.budget == Budget::Full && (is_frequent || helps_escape_analysis(site));
        match site.size() {
            size if size <= self.limits.max_inline_size => Ok("within MaxInlineSize"),
            _ if !is_hot => Err("larger than MaxInlineSize, and not hot"),
            size if size <= self.limits.freq_inline_size => Ok("hot, and within FreqInlineSize"),
            _ => Err("larger than FreqInlineSize"),
        }
    }

    /// Gives a reason that outweighs that one.
    fn should_not_inline(&self, site: &CallSiteFacts) -> Option<&'static str> {
        if site.inlined_size + site.size() > DESIRED_METHOD_LIMIT {
            Some("8000 bytes are inlined already")
        } else if is_of_throwable(site) {
            Some("it belongs to an exception")
        } else if self.limits.is_rare(site.frequency, site) && !helps_escape_analysis(site) {
            Some("rarer than MinInlineFrequencyRatio")
        } else {
            None
        }
    }
}

fn helps_escape_analysis(site: &CallSiteFacts) -> bool {
    site.callee.method.name.is("<init>") && site.arguments.new_objects > 0 && site.frequency != Some(0.0)
}

fn is_of_throwable(site: &CallSiteFacts) -> bool {
    site.depth > 0 && site.callee.class.ancestry().any(|class| class.name.is("java/lang/Throwable"))
}

impl InlinePolicy for FrequencyPolicy {
    fn signature(&self) -> Option<String> {
        Some(format!("{self:?}"))
    }

    fn decide(&self, site: &CallSiteFacts) -> InlineDecision {
        self.limits.screen(site).unwrap_or_else(|| match (self.should_inline(site), self.should_not_inline(site)) {
            (Err(why), _) | (_, Some(why)) => InlineDecision::Call(why),
            (Ok(why), None) => InlineDecision::Inline(why),
        })
    }

    fn receivers_to_test(&self, seen: &TypeCounts) -> usize {
        match seen.classes.len() {
            few @ ..=2 if seen.others == 0 => few,
            _ => self.limits.has_major_receiver(seen).into(),
        }
    }
}
