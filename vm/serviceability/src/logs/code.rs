//! The logs of the compilers. `docs/records.md` gives the form of those that other tools read.

use std::fmt::{self, Display};

use bromo_runtime::events::{CodeOrigin, Events, InliningDecided, RetirementCause};
use bromo_runtime::{TrapReason, one_line};
use log::Level::{Debug, Info};

use super::Update;

pub(super) fn follow(update: &mut Update<'_>, events: &Events) {
    update.follow(&events.inlining_decided, Info, &["jit+inlining"], inline_tree);
    update.follow(&events.code_retired, Info, &["jit+deoptimization"], |retired| {
        let cause = describe_cause(retired.cause);
        log::info!(target: "jit+deoptimization", "{} -> {}", one_line(retired.entry), one_line(cause));
    });
    update.follow(&events.code_installed, Debug, &["cds"], |code| {
        if let CodeOrigin::Archived(entry) = code.origin {
            log::debug!(target: "cds", "Using the optimised code of {}", one_line(entry));
        }
    });
    update.follow(&events.archived_code_rejected, Info, &["cds"], |rejected| {
        let (method, reason) = (one_line(rejected.method), rejected.reason);
        log::info!(target: "cds", "Leaving out the optimised code of {method}, since {reason}");
    });
    update.follow(&events.code_evicted, Info, &["codecache"], |evicted| {
        log::info!(target: "codecache", "Evicted cold code: {}K->{}K", evicted.before.0 >> 10, evicted.after.0 >> 10);
    });
}

fn inline_tree(decided: &InliningDecided<'_>) {
    log::info!(target: "jit+inlining", "{}\n{}", decided.title(), decided.tree);
}

pub(crate) fn describe_cause(cause: RetirementCause<'_>) -> impl Display {
    fmt::from_fn(move |f| match cause {
        RetirementCause::Other(words) => f.write_fmt(words),
        RetirementCause::Trap { reason, method, bci } => {
            write!(f, "{reason:?} at {method} @ {bci}")?;
            if let Some(line) = method.body().line_at(bci) {
                write!(f, ", line {line}")?;
            }
            write!(f, ": {}", describe_trap(reason))
        }
    })
}

fn describe_trap(reason: TrapReason) -> &'static str {
    match reason {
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
    }
}
