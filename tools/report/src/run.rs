//! What the page shows of a run, whichever kind of file it comes from.

use std::time::Duration;

use crate::compiler::{Compilation, CompileTask, Deoptimization};
use crate::flame::FlameGraph;

#[derive(Debug, Default)]
pub struct Run {
    pub program: String,
    pub pauses: Vec<Pause>,
    pub heap: Vec<Occupancy>,
    pub decisions: Vec<Decision>,
    pub compilations: Vec<Compilation>,
    pub compile_tasks: Vec<CompileTask>,
    pub deoptimizations: Vec<Deoptimization>,
    /// A JFR recording has one, and a record has none.
    pub profile: Option<Profile>,
    /// How long the file's events go on.
    pub length: Duration,
    /// Sentences about what the file lacks.
    pub warnings: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Profile {
    /// In samples.
    pub time: FlameGraph,
    /// In bytes.
    pub allocation: FlameGraph,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PauseKind {
    Young,
    Mixed,
    Marking,
    Full,
    /// Only a JFR recording has these, such as the pause in which ZGC starts to relocate.
    Other,
}

#[derive(Debug, PartialEq)]
pub struct Pause {
    pub end: Duration,
    pub length: Duration,
    pub kind: PauseKind,
    /// Such as `GC(3) Pause Young (Normal)`.
    pub title: String,
}

/// The heap around a collection, in mebibytes.
#[derive(Debug, PartialEq)]
pub struct Occupancy {
    pub time: Duration,
    pub before: u32,
    pub after: u32,
    pub capacity: u32,
}

#[derive(Debug, PartialEq)]
pub struct Decision {
    pub time: Duration,
    pub rule: String,
    pub reason: String,
    pub inputs: String,
}

impl Run {
    pub fn verdicts(&self) -> impl DoubleEndedIterator<Item = &Decision> {
        self.decisions.iter().filter(|decision| decision.rule == "workload")
    }
}

impl PauseKind {
    pub const ALL: [Self; 5] = [Self::Young, Self::Mixed, Self::Marking, Self::Full, Self::Other];

    pub fn name(self) -> &'static str {
        ["young", "mixed", "marking", "full", "other"][self as usize]
    }
}
