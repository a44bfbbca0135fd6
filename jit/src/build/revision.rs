//! A policy's second thoughts about an inline tree, by which the second attempt at building goes.

use bromo_layout::{Bci, BodyId};
use bromo_runtime::{DecidedSite, InlineDecision};
use foldhash::HashMap;

/// A site of the first attempt.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SiteId(usize);

/// A site is known by the inlined call that it lies in, its place there, and its callee.
#[derive(Default)]
pub struct Revision(HashMap<(Option<SiteId>, Bci, BodyId), (SiteId, InlineDecision)>);

impl Revision {
    pub fn new(tree: &[DecidedSite], decisions: Vec<InlineDecision>) -> Self {
        let mut sites = HashMap::default();
        for (index, (site, decision)) in tree.iter().zip(decisions).enumerate() {
            let key = (site.parent.map(SiteId), site.facts.bci, site.facts.callee);
            let entry = sites.entry(key).or_insert((SiteId(index), decision));
            // An instruction may be built more than once, and a copy that is worth inlining speaks for all.
            if matches!((entry.1, decision), (InlineDecision::Call(_), InlineDecision::Inline(_))) {
                *entry = (SiteId(index), decision);
            }
        }
        Self(sites)
    }

    /// `path` has the place and the callee of each call, from the outermost to the one in question.
    pub fn decision(&self, mut path: impl Iterator<Item = (Bci, BodyId)>) -> Option<InlineDecision> {
        let step = |outer: Option<(SiteId, _)>, (bci, callee)| {
            self.0.get(&(outer.map(|(site, _)| site), bci, callee)).map(|&found| Some(found))
        };
        path.try_fold(None, step)?.map(|(_, decision)| decision)
    }
}
