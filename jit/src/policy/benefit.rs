//! Inlining what gains most for its size, within a budget.

use bromo_layout::profile::TypeCounts;
use bromo_runtime::{Budget, CallSiteFacts, DecidedSite, InlineDecision, InlinePolicy};

use super::InlineLimits;
use super::selection::{Candidate, CostBenefit, select};

/// What inlining saves besides the call itself, in units of one call.
const GAIN_FROM_CONSTANT: f32 = 0.25;
const GAIN_FROM_EXACT_CLASS: f32 = 0.5;
const GAIN_FROM_NEW_OBJECT: f32 = 1.0;
const GAIN_FROM_DISPATCH: f32 = 2.0;
/// Stands for a frequency that is not known: neither rare nor hot.
const ASSUMED_FREQUENCY: f32 = 0.05;

/// A callee that the caller can specialise may exceed the limits on size by up to this factor.
const MAX_STRETCH: f32 = 2.0;
/// The live bytes that `MinInlineFrequencyRatio` and `InlineFrequencyRatio` pay for. More need more in proportion.
const BYTES_IF_NOT_RARE: f32 = 16.0;
const BYTES_IF_HOT: f32 = 80.0;

/// When the budget is just full, a site needs this share of the benefit for each byte that those before it had.
const BAR_AT_BUDGET: f32 = 0.25;
/// A method that does much in each call repays more compilation. The budget grows with the calls that it saves.
const CALLS_FOR_DOUBLE_BUDGET: f32 = 20_000.0;
/// An attempt may overrun the budget by this factor, to see what else there is to choose from.
const EXPLORATION: f32 = 2.0;
/// Building is a third of a compilation, so a second attempt must shrink the size or raise the benefit by such a factor.
const WORTHWHILE_SHRINKAGE: f32 = 1.5;
const WORTHWHILE_RISE: f32 = 1.1;

/// A receiver class is tested for if it has this share of the calls that earlier tests have left.
const WORTH_A_TEST: f64 = 0.4;
/// Tests that together catch a smaller share only delay the virtual call.
const WORTH_TESTING: f64 = 0.7;

const OVER_BUDGET: InlineDecision = InlineDecision::Call("it gains too little for what is left of InlineBudget");
const OUTRANKED: InlineDecision = InlineDecision::Call("other calls gain more from InlineBudget");

/// Ranks the sites of a whole compilation by the work that inlining them saves for each byte that it adds.
///
/// The first attempt takes sites as they come, and asks more of them as the budget fills. If that has overspent or
/// chosen badly, the second takes only the best, wherever in the bytecode they are.
#[derive(Clone, Debug)]
pub struct BenefitPolicy {
    pub limits: InlineLimits,
    /// The live bytecode that one compilation should inline.
    pub budget: u32,
}

impl BenefitPolicy {
    pub const DEFAULT_BUDGET: u32 = 1600;

    /// The decision if the budget were endless.
    fn without_budget(&self, site: &CallSiteFacts) -> InlineDecision {
        use InlineDecision::{Call, Inline};
        if let Some(decision) = self.limits.screen(site) {
            return decision;
        }
        let limits = &self.limits;
        let benefit_of = |bytes: f32| benefit(site).map(|benefit| benefit * (bytes / site.live_size as f32).min(1.0));
        let is_thorough = site.budget == Budget::Full;
        let is_hot = is_thorough && benefit_of(BYTES_IF_HOT) >= Some(limits.inline_frequency_ratio);
        let limit = if is_hot { limits.freq_inline_size.max(limits.max_inline_size) } else { limits.max_inline_size };
        let stretch = if is_thorough { gain(site).min(MAX_STRETCH) } else { 1.0 };

        if limits.is_rare(benefit_of(BYTES_IF_NOT_RARE), site) {
            Call("its benefit is below MinInlineFrequencyRatio")
        } else if site.live_size as f32 > limit as f32 * stretch {
            Call(if is_hot { "larger than FreqInlineSize" } else { "larger than MaxInlineSize, and not hot" })
        } else if site.live_size > limit || site.arguments.dispatches_saved > 0.0 {
            Inline("the caller specialises it")
        } else if site.live_size > limits.max_inline_size {
            Inline("hot, and within FreqInlineSize")
        } else {
            Inline("within MaxInlineSize")
        }
    }

    /// `calls` is how many the inlining saves in one call of the method.
    fn budget_for(&self, calls: f32) -> u32 {
        (self.budget as f32 * (1.0 + (calls / CALLS_FOR_DOUBLE_BUDGET).min(1.0))) as u32
    }

    /// The bar is low while there is room and then rises steeply, so a hot site that comes late is still explored.
    fn can_afford(&self, site: &CallSiteFacts) -> bool {
        let load =
            (site.inlined_live_size + site.live_size) as f32 / self.budget_for(site.inlined_frequency).max(1) as f32;
        let so_far = CostBenefit { benefit: site.inlined_frequency, size: site.inlined_live_size };
        load <= EXPLORATION && worth(site).density() >= so_far.density() * BAR_AT_BUDGET * load.powi(3)
    }

    /// Such a callee is about the size of the call that it replaces, so the budget never keeps it out.
    fn is_tiny(&self, site: &CallSiteFacts) -> bool {
        site.live_size <= self.limits.max_trivial_size.saturating_mul(2)
    }

    fn candidate(&self, site: &DecidedSite) -> Option<Candidate> {
        let worth = if site.is_imposed { CostBenefit::NONE } else { worth(&site.facts) };
        let is_mandatory = site.is_imposed || self.is_tiny(&site.facts);
        let is_wanted = matches!(site.decision, InlineDecision::Inline(_) | OVER_BUDGET);
        is_wanted.then_some(Candidate { parent: site.parent, worth, is_mandatory })
    }
}

/// What one execution of the call gains.
fn gain(site: &CallSiteFacts) -> f32 {
    let arguments = &site.arguments;
    1.0 + GAIN_FROM_CONSTANT * arguments.constants as f32
        + GAIN_FROM_EXACT_CLASS * arguments.exact_classes as f32
        + GAIN_FROM_NEW_OBJECT * (arguments.new_objects + u32::from(site.returns_new)) as f32
        + GAIN_FROM_DISPATCH * arguments.dispatches_saved
}

/// What one call of the method being compiled gains, if that is known.
fn benefit(site: &CallSiteFacts) -> Option<f32> {
    let rare_anyway = site.frequency.filter(|&frequency| frequency < ASSUMED_FREQUENCY);
    site.root_frequency.or(rare_anyway).map(|frequency| frequency * gain(site))
}

fn worth(site: &CallSiteFacts) -> CostBenefit {
    CostBenefit { benefit: benefit(site).unwrap_or(ASSUMED_FREQUENCY * gain(site)), size: site.live_size }
}

fn total(candidates: &[Option<Candidate>], chosen: impl Iterator<Item = bool>) -> CostBenefit {
    let chosen = candidates.iter().zip(chosen).filter_map(|(candidate, is_chosen)| candidate.filter(|_| is_chosen));
    chosen.fold(CostBenefit::NONE, |sum, candidate| sum + candidate.worth)
}

impl InlinePolicy for BenefitPolicy {
    fn signature(&self) -> Option<String> {
        Some(format!("{self:?}"))
    }

    fn decide(&self, site: &CallSiteFacts) -> InlineDecision {
        match self.without_budget(site) {
            InlineDecision::Inline(_) if !self.is_tiny(site) && !self.can_afford(site) => OVER_BUDGET,
            decision => decision,
        }
    }

    fn receivers_to_test(&self, seen: &TypeCounts) -> usize {
        let total = seen.total() as f64;
        let (mut tests, mut caught) = (0, 0.0);
        for &(_, count) in &seen.classes {
            if f64::from(count) < WORTH_A_TEST * (total - caught) {
                break;
            }
            tests += 1;
            caught += f64::from(count);
        }
        if caught >= WORTH_TESTING * total { tests } else { self.limits.has_major_receiver(seen).into() }
    }

    fn priority(&self, site: &CallSiteFacts) -> Option<f32> {
        Some(worth(site).density())
    }

    fn review(&self, tree: &[DecidedSite]) -> Option<Vec<InlineDecision>> {
        let candidates: Vec<_> = tree.iter().map(|site| self.candidate(site)).collect();
        let budget = self.budget_for(tree.last().map_or(0.0, |site| site.facts.inlined_frequency));
        if total(&candidates, std::iter::repeat(true)).size <= budget {
            return None;
        }
        let chosen = select(&candidates, budget);
        let built = total(&candidates, tree.iter().map(|site| matches!(site.decision, InlineDecision::Inline(_))));
        let best = total(&candidates, chosen.iter().copied());
        let is_worthwhile = built.size as f32 > best.size as f32 * WORTHWHILE_SHRINKAGE
            || best.benefit > built.benefit * WORTHWHILE_RISE;
        let revise = |(site, is_chosen): (&DecidedSite, bool)| match (site.decision, is_chosen) {
            (OVER_BUDGET, true) => self.without_budget(&site.facts),
            (OVER_BUDGET | InlineDecision::Inline(_), false) => OUTRANKED,
            (decision, _) => decision,
        };
        is_worthwhile.then(|| tree.iter().zip(chosen).map(revise).collect())
    }
}
