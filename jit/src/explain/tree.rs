//! What became of each call in a compilation. `docs/records.md` gives the text form, which other tools read.

use std::fmt::{self, Display};

use bromo_layout::{Bci, ClassId, MethodId};
use bromo_runtime::{CallSiteFacts, DecidedSite, InlineDecision, one_line};

#[derive(Clone, Copy)]
pub enum Verdict {
    Decided {
        facts: CallSiteFacts,
        decision: InlineDecision,
        priority: Option<f32>,
        is_imposed: bool,
    },
    Impossible(&'static str),
    Intrinsic,
    /// A test for a class that was the receiver in `count` of the `total` calls which get this far.
    Predicted {
        class: ClassId,
        count: u32,
        total: u64,
    },
    /// A dispatch, for the `count` calls in the profile that no test has caught.
    Virtual {
        count: u64,
    },
}

struct Site {
    /// How many inlined calls it lies in.
    level: usize,
    bci: Bci,
    method: MethodId,
    verdict: Verdict,
}

/// The sites in preorder.
#[derive(Default)]
pub struct InlineTree(Vec<Site>);

impl InlineTree {
    pub fn add(&mut self, level: usize, bci: Bci, method: MethodId, verdict: Verdict) {
        self.0.push(Site { level, bci, method, verdict });
    }

    /// The sites at which there was a choice.
    pub fn decided(&self) -> Vec<DecidedSite> {
        let (mut sites, mut path) = (Vec::new(), Vec::new());
        for site in &self.0 {
            if let Verdict::Decided { facts, decision, is_imposed, .. } = site.verdict {
                path.truncate(site.level);
                sites.push(DecidedSite { parent: path.last().copied(), facts, decision, is_imposed });
                path.push(sites.len() - 1);
            }
        }
        sites
    }
}

impl Display for InlineTree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|site| writeln!(f, "{site}"))
    }
}

impl Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (indent, size) = (2 * (self.level + 1), self.method.body().code.len());
        write!(f, "{:indent$}@ {} {}", "", self.bci, one_line(self.method))?;
        match self.verdict {
            Verdict::Decided { facts, decision, priority, .. } => {
                let (outcome, why) = match decision {
                    InlineDecision::Inline(why) => ("inline", why),
                    InlineDecision::Call(why) => ("call", why),
                };
                write!(f, " -> {outcome}: {} | {}", one_line(why), numbers(&facts, priority))
            }
            Verdict::Impossible(why) => write!(f, " -> call: {why} | size={size}"),
            Verdict::Intrinsic => write!(f, " -> intrinsic: the compiler knows it | size={size}"),
            Verdict::Predicted { class, count, total } => {
                write!(f, " of {} -> test: the class is likely | count={count} of={total}", one_line(class))
            }
            Verdict::Virtual { count } => write!(f, " -> virtual: no class is likely enough | count={count}"),
        }
    }
}

/// Those that are zero or unknown are left out.
fn numbers(facts: &CallSiteFacts, priority: Option<f32>) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "size={} live={} total={}", facts.size(), facts.live_size, facts.inlined_live_size)?;
        for (name, frequency) in [("frequency", facts.frequency), ("overall", facts.root_frequency)] {
            frequency.map_or(Ok(()), |frequency| write!(f, " {name}={frequency:.4}"))?;
        }
        let arguments = facts.arguments;
        let counts = [
            ("recursion", facts.recursion),
            ("constants", arguments.constants),
            ("new", arguments.new_objects + u32::from(facts.returns_new)),
            ("exact", arguments.exact_classes),
        ];
        counts.iter().filter(|&&(_, count)| count > 0).try_for_each(|(name, count)| write!(f, " {name}={count}"))?;
        if arguments.dispatches_saved > 0.0 {
            write!(f, " dispatches={:.1}", arguments.dispatches_saved)?;
        }
        priority.map_or(Ok(()), |priority| write!(f, " priority={priority:.2e}"))
    })
}
