//! bromo's two inlining policies, and the limits that they share.

mod benefit;
mod frequency;
mod selection;

use bromo_layout::profile::TypeCounts;
use bromo_runtime::{CallSiteFacts, InlineDecision};

pub use benefit::BenefitPolicy;
pub use frequency::FrequencyPolicy;

/// Each field is the option of HotSpot that has its name, and has its default. Sizes are in bytes of bytecode.
#[derive(Clone, Copy, Debug)]
pub struct InlineLimits {
    pub inline: bool,
    pub max_trivial_size: u32,
    pub max_inline_size: u32,
    pub freq_inline_size: u32,
    pub max_inline_level: u32,
    pub max_recursive_inline_level: u32,
    pub inline_frequency_ratio: f32,
    pub min_inline_frequency_ratio: f32,
    /// `TypeProfileMajorReceiverPercent`
    pub major_receiver_percent: u32,
}

impl InlineLimits {
    pub const DEFAULT: Self = Self {
        inline: true,
        max_trivial_size: 6,
        max_inline_size: 35,
        freq_inline_size: 325,
        max_inline_level: 15,
        max_recursive_inline_level: 1,
        inline_frequency_ratio: 0.25,
        min_inline_frequency_ratio: 0.0085,
        major_receiver_percent: 90,
    };

    /// The decision, if it needs no weighing.
    fn screen(&self, site: &CallSiteFacts) -> Option<InlineDecision> {
        use InlineDecision::{Call, Inline};
        let is_trivial = site.size() <= self.max_trivial_size;
        // A trivial callee adds nothing to the code, and as a call it would spoil all that has been inlined around it.
        let max_depth = self.max_inline_level.saturating_mul(if is_trivial { 2 } else { 1 });
        if !self.inline {
            Some(Call("Inline is off"))
        } else if site.recursion > self.max_recursive_inline_level {
            Some(Call("more recursive than MaxRecursiveInlineLevel"))
        } else if site.depth >= max_depth {
            Some(Call("deeper than MaxInlineLevel"))
        } else if is_trivial {
            Some(Inline("within MaxTrivialSize"))
        } else {
            None
        }
    }

    fn is_rare(&self, frequency: Option<f32>, site: &CallSiteFacts) -> bool {
        let minimum = minimum_frequency(self.min_inline_frequency_ratio, site.caller_invocations);
        frequency.zip(minimum).is_some_and(|(frequency, minimum)| frequency < minimum)
    }

    fn has_major_receiver(&self, seen: &TypeCounts) -> bool {
        let percent = u64::from(self.major_receiver_percent);
        seen.classes.first().is_some_and(|&(_, count)| 100 * u64::from(count) >= percent * seen.total())
    }
}

/// The frequency below which a call is too rare to inline, or `None` if no call can be said to be.
///
/// ```text
/// minimum = ratio      if invocations × ratio ≥ 1
///           unknown    otherwise
/// ```
///
/// `invocations` is the number of calls of the caller that its profile has seen. A site that is reached with frequency
/// `ratio` is expected once in `1 / ratio` of them, so in a shorter profile a count of zero proves nothing. Raising the
/// minimum to `1 / invocations` instead would refuse most conditional calls just where least is known.
///
/// - Nothing is divided, so zero invocations are merely unknown, as is one unless the ratio is at least 1.
/// - The thresholds of compilation are no input. Scaling them down thins the profiles, which makes more sites unknown
///   and none colder.
/// - A saturated count is exact in the product. One that has wrapped round looks thin.
/// - A ratio of zero turns the test off.
fn minimum_frequency(ratio: f32, invocations: u32) -> Option<f32> {
    (f64::from(invocations) * f64::from(ratio) >= 1.0).then_some(ratio)
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATIO: f32 = InlineLimits::DEFAULT.min_inline_frequency_ratio;

    #[test]
    fn a_thin_profile_is_unknown() {
        for invocations in [0, 1, 2, 117] {
            assert_eq!(minimum_frequency(RATIO, invocations), None, "{invocations}");
        }
        assert_eq!(minimum_frequency(RATIO, 118), Some(RATIO));
        assert_eq!(minimum_frequency(1.0, 0), None);
        assert_eq!(minimum_frequency(1.0, 1), Some(1.0));
    }

    #[test]
    fn a_saturated_count_gives_the_ratio() {
        assert_eq!(minimum_frequency(RATIO, u32::MAX), Some(RATIO));
        assert_eq!(minimum_frequency(1e-9, u32::MAX), Some(1e-9));
    }

    #[test]
    fn scaled_thresholds_never_raise_the_minimum() {
        let at = |scale: f64| minimum_frequency(RATIO, (5000.0 * scale) as u32);
        assert_eq!([0.0001, 0.001, 0.01].map(at), [None; 3]);
        assert_eq!([0.1, 1.0, 1e9].map(at), [Some(RATIO); 3]);
    }

    #[test]
    fn a_ratio_of_zero_turns_the_test_off() {
        assert_eq!([0, 1, u32::MAX].map(|invocations| minimum_frequency(0.0, invocations)), [None; 3]);
    }
}
