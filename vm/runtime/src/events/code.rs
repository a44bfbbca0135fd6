//! The events in the life of generated code.

use std::fmt::{self, Display};
use std::time::Duration;

use bromo_layout::{Bci, BodyId, Bytes, CodeAddress, MethodId};

use crate::{Bailout, CompileRequest, DecidedSite, TrapReason, one_line};

/// Where optimised code is entered: at the start of a method, or by on-stack replacement at a loop header.
#[derive(Clone, Copy, Debug)]
pub struct EntryPoint {
    pub body: BodyId,
    pub loop_header: Option<Bci>,
}

impl From<&CompileRequest> for EntryPoint {
    fn from(request: &CompileRequest) -> Self {
        Self { body: request.body, loop_header: request.osr.map(|osr| osr.bci) }
    }
}

impl Display for EntryPoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.loop_header {
            Some(bci) => write!(f, "{} @ {bci}", self.body.method),
            None => write!(f, "{}", self.body.method),
        }
    }
}

/// The optimiser has finished with a method, whether or not it has made code.
#[derive(Clone)]
pub struct InliningDecided<'a> {
    pub entry: EntryPoint,
    /// The calls at which there was a choice.
    pub sites: Vec<DecidedSite>,
    /// Every call, one to a line, in the form that `docs/records.md` gives.
    pub tree: &'a dyn Display,
    pub bailout: Option<&'a Bailout>,
}

impl InliningDecided<'_> {
    /// The line above the tree.
    pub fn title(&self) -> impl Display {
        fmt::from_fn(|f| {
            write!(f, "{}", one_line(self.entry))?;
            match self.bailout {
                Some(Bailout(reason)) => write!(f, " (refused: {})", one_line(reason)),
                None => Ok(()),
            }
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct CodeInstalled<'a> {
    pub start: CodeAddress,
    pub size: Bytes,
    pub origin: CodeOrigin<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum CodeOrigin<'a> {
    /// The interpreter, or other code that belongs to no Java method.
    Stub {
        name: fmt::Arguments<'a>,
    },
    Baseline(BodyId),
    Optimized {
        entry: EntryPoint,
        compile_time: Duration,
    },
    /// Optimised code that was compiled by a dump.
    Archived(EntryPoint),
}

/// The optimiser has run, and no code is installed.
#[derive(Clone, Copy, Debug)]
pub struct CompilationFailed<'a> {
    pub entry: EntryPoint,
    /// `None` if there was code, but one of its assumptions failed before it could be installed.
    pub bailout: Option<&'a Bailout>,
}

/// A method that waited for the optimiser is being unloaded.
#[derive(Clone, Copy, Debug)]
pub struct CompilationCancelled {
    pub method: MethodId,
}

/// The archive has optimised code for this method, which this run cannot use.
#[derive(Clone, Copy, Debug)]
pub struct ArchivedCodeRejected<'a> {
    pub method: MethodId,
    pub reason: &'a str,
}

/// Deoptimisation: calls no longer enter this optimised code.
#[derive(Clone, Copy, Debug)]
pub struct CodeRetired<'a> {
    pub entry: EntryPoint,
    pub cause: RetirementCause<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum RetirementCause<'a> {
    /// A speculation has failed at this instruction, which may be one of an inlined method.
    Trap { reason: TrapReason, method: MethodId, bci: Bci },
    /// A failed assumption, or any other cause, in plain words.
    Other(fmt::Arguments<'a>),
}

/// The memory of retired code can be used again. Its method may have been unloaded.
#[derive(Clone, Copy, Debug)]
pub struct CodeFreed {
    pub start: CodeAddress,
    pub size: Bytes,
}

/// Code that has not run lately has been thrown away, to make room. The sizes are those of all code.
#[derive(Clone, Copy, Debug)]
pub struct CodeEvicted {
    pub before: Bytes,
    pub after: Bytes,
}
