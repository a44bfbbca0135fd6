//! `-XX:+PrintCompilation`, `-XX:+PerfMap`, and the log of deoptimisations.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, Write};
use std::time::Duration;

use bromo_layout::{Bci, BodyId, CodeAddress, MethodId};
use bromo_runtime::{Bailout, CompileRequest, OsrEntry, TrapReason, one_line};

use super::Optimized;
use crate::{Options, Vm};

pub(super) struct Report {
    is_printing: bool,
    perf_map: Option<File>,
}

fn entry_point(method: MethodId, osr: Option<OsrEntry>) -> impl Display {
    fmt::from_fn(move |f| match osr {
        Some(OsrEntry { bci, .. }) => write!(f, "{method} @ {bci}"),
        None => write!(f, "{method}"),
    })
}

/// A failed speculation, in words.
pub(super) fn cause(reason: TrapReason, method: MethodId, bci: Bci) -> impl Display {
    let what = match reason {
        TrapReason::Unreached => "a path ran for the first time",
        TrapReason::Unresolved => "a class or member was not yet resolved or initialised",
        TrapReason::NullCheck => "a reference was null",
        TrapReason::RangeCheck => "an index was out of bounds",
        TrapReason::DivisionByZero => "a divisor was zero",
        TrapReason::Cast => "a cast or an array store failed",
        TrapReason::TypeProfile => "an object had a class that was not seen before",
        TrapReason::Predicate => "a check that was moved out of a loop failed",
        TrapReason::Intrinsic => "an intrinsic met an uncommon case",
        TrapReason::ExceptionCaught => "an exception was caught for the first time",
        TrapReason::HotException => "a check keeps failing",
        TrapReason::Uninitialized => "archived code keeps meeting a class that is not initialised",
        TrapReason::Stress => "StressDeopt is on",
    };
    fmt::from_fn(move |f| {
        write!(f, "{reason:?} at {method} @ {bci}")?;
        method.body().line_at(bci).map_or(Ok(()), |line| write!(f, ", line {line}"))?;
        write!(f, ": {what}")
    })
}

impl Report {
    pub fn new(options: &Options) -> io::Result<Self> {
        // The path is the one that `perf` looks at.
        let perf_map = options.perf_map.then(|| File::create(format!("/tmp/perf-{}.map", std::process::id())));
        Ok(Self { is_printing: options.print_compilation, perf_map: perf_map.transpose()? })
    }

    pub fn name_code(&self, start: CodeAddress, size: usize, name: fmt::Arguments<'_>) {
        if let Some(mut file) = self.perf_map.as_ref() {
            let _ = file.write_all(format!("{:x} {size:x} {}\n", start.0, name.to_string().escape_debug()).as_bytes());
        }
    }

    fn print(&self, event: &str, details: fmt::Arguments<'_>) {
        if self.is_printing {
            let _ =
                writeln!(io::stdout(), "{:7} {event:9} {}", Vm::get().started.elapsed().as_millis(), one_line(details));
        }
    }

    pub fn baseline(&self, body: BodyId, start: CodeAddress, size: usize) {
        self.name_code(start, size, format_args!("{body} (baseline)"));
        self.print("baseline", format_args!("{body} ({} bytes to {size})", body.code.len()));
    }

    pub fn optimized(&self, job: &CompileRequest, outcome: Result<Option<&Optimized>, &Bailout>, time: Duration) {
        let name = entry_point(job.body.method, job.osr);
        match outcome {
            Ok(Some(code)) => {
                self.name_code(code.start, code.size.0, format_args!("{name}"));
                self.print(
                    "optimised",
                    format_args!("{name} ({} bytes to {}, {time:.1?})", job.body.code.len(), code.size.0),
                );
            }
            Ok(None) => self.print("dropped", format_args!("{name}: an assumption failed meanwhile")),
            Err(Bailout(reason)) => self.print("refused", format_args!("{name}: {reason}")),
        }
    }

    pub fn archived(&self, code: &Optimized) {
        let name = entry_point(code.method, code.osr);
        self.name_code(code.start, code.size.0, format_args!("{name} (archived)"));
        self.print("archived", format_args!("{name} ({} bytes to {})", code.method.body().code.len(), code.size.0));
        log::debug!(target: "cds", "Using the optimised code of {}", one_line(&name));
    }

    pub fn left_out(&self, method: MethodId, why: &str) {
        log::info!(target: "cds", "Leaving out the optimised code of {}, since {why}", one_line(method));
    }

    pub fn withdrawn(&self, method: MethodId) {
        self.print("dropped", format_args!("{method}: its class was unloaded while it waited"));
    }

    pub fn retired(&self, code: &Optimized, why: impl Display) {
        let name = entry_point(code.method, code.osr);
        log::info!(target: "jit+deoptimization", "{} -> {}", one_line(&name), one_line(&why));
        self.print("retired", format_args!("{name}: {why}"));
    }

    /// Its method may be gone, so it has no name.
    pub fn freed(&self, code: &Optimized) {
        self.print("freed", format_args!("{} bytes at {:#x}", code.size.0, code.start.0));
    }
}
