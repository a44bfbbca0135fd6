//! What the compilers did, and how a record's lines say it.

use std::time::Duration;

#[derive(Debug, PartialEq)]
pub struct Compilation {
    pub time: Duration,
    pub method: String,
    /// In preorder.
    pub sites: Vec<Site>,
}

/// What a compilation cost and made. Only a JFR recording has these.
#[derive(Debug, PartialEq)]
pub struct CompileTask {
    pub time: Duration,
    pub length: Duration,
    pub method: String,
    /// HotSpot's tier, of which 4 is the optimiser.
    pub level: i32,
    pub is_osr: bool,
    /// In bytes. `None` if it failed.
    pub code_size: Option<u64>,
}

#[derive(Debug, PartialEq)]
pub struct Site {
    /// How many inlined calls it lies in.
    pub level: usize,
    pub bci: i32,
    pub callee: String,
    /// One word, such as `inline` or `call`.
    pub outcome: String,
    pub reason: String,
    pub numbers: String,
}

#[derive(Debug, PartialEq)]
pub struct Deoptimization {
    pub time: Duration,
    /// The one whose code was thrown away.
    pub method: String,
    pub cause: String,
}

impl Site {
    /// Reads from the right, since the callee's name may hold anything.
    fn parse(message: &str) -> Option<Self> {
        let text = message.trim_start_matches(' ');
        let (bci, rest) = text.strip_prefix("@ ")?.split_once(' ')?;
        let (rest, numbers) = rest.rsplit_once(" | ")?;
        let (callee, verdict) = rest.rsplit_once(" -> ")?;
        let (outcome, reason) = verdict.split_once(": ")?;
        Some(Self {
            level: ((message.len() - text.len()) / 2).checked_sub(1)?,
            bci: bci.parse().ok()?,
            callee: callee.into(),
            outcome: outcome.into(),
            reason: reason.into(),
            numbers: numbers.into(),
        })
    }

    pub fn is_inlined(&self) -> bool {
        self.outcome == "inline"
    }
}

/// A line starts a compilation, or adds a site to the last one. `None` if it does neither.
pub fn add_line(compilations: &mut Vec<Compilation>, time: Duration, message: &str) -> Option<()> {
    if message.starts_with("  ") && message.trim_start().starts_with('@') {
        compilations.last_mut()?.sites.push(Site::parse(message)?);
    } else {
        compilations.push(Compilation { time, method: message.into(), sites: Vec::new() });
    }
    Some(())
}

impl Deoptimization {
    pub fn parse(time: Duration, message: &str) -> Option<Self> {
        let (method, cause) = message.split_once(" -> ")?;
        Some(Self { time, method: method.into(), cause: cause.into() })
    }

    /// The cause without its place.
    pub fn kind(&self) -> &str {
        self.cause.rsplit_once(": ").map_or(&self.cause, |(_, kind)| kind)
    }
}
