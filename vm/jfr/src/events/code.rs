//! Compilations, the inliner's decisions with their reasons, and deoptimisations.

use std::sync::LazyLock;
use std::time::Instant;

use bromo_engine::Thread;
use bromo_layout::{Bci, MethodId};
use bromo_runtime::InlineDecision;
use bromo_runtime::events::{CodeOrigin, CodeRetired, EntryPoint, RetirementCause};
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::event::Event;
use crate::settings::Kind;

/// The names and levels that tools know: those of HotSpot's first compiler with its profiles, and of its second.
const BASELINE: (&str, i32) = ("c1", 3);
const OPTIMIZER: (&str, i32) = ("c2", 4);

/// The numbers of the compilations whose code is being made or is in use.
#[derive(Default)]
struct Numbers {
    last: u32,
    by_entry: HashMap<(MethodId, Option<Bci>), u32>,
}

static NUMBERS: LazyLock<Mutex<Numbers>> = LazyLock::new(Mutex::default);

fn number_of(entry: EntryPoint) -> u32 {
    let Numbers { last, by_entry } = &mut *NUMBERS.lock();
    *by_entry.entry((entry.body.method, entry.loop_header)).or_insert_with(|| {
        *last += 1;
        *last
    })
}

/// The next compilation of that entry gets another.
fn retire_number(entry: EntryPoint) -> u32 {
    let number = number_of(entry);
    NUMBERS.lock().by_entry.remove(&(entry.body.method, entry.loop_header));
    number
}

pub(super) fn follow(thread: &mut Thread) {
    let events = &thread.vm.events;
    events.code_installed.subscribe(|code| {
        let (entry, time, (compiler, level)) = match code.origin {
            CodeOrigin::Baseline(body) => (EntryPoint { body, loop_header: None }, Default::default(), BASELINE),
            CodeOrigin::Optimized { entry, compile_time } => (entry, compile_time, OPTIMIZER),
            CodeOrigin::Stub { .. } | CodeOrigin::Archived(_) => return,
        };
        let Some(event) = Event::between(Kind::Compilation, Instant::now() - time, Instant::now()) else { return };
        event.commit_without_heap(fields! {
            compileId: if (compiler, level) == BASELINE { retire_number(entry) } else { number_of(entry) },
            compiler: compiler,
            method: entry.body.method,
            compileLevel: level,
            succeded: true,
            isOsr: entry.loop_header.is_some(),
            codeSize: code.size,
        });
    });
    events.compilation_failed.subscribe(|failed| {
        let (number, message) =
            (retire_number(failed.entry), failed.bailout.map_or("an assumption has failed", |it| &it.0));
        if let Some(event) = Event::now(Kind::CompilationFailure) {
            event.commit_without_heap(fields! { failureMessage: message, compileId: number });
        }
    });
    events.code_retired.subscribe(record_retirement);
}

fn record_retirement(&CodeRetired { entry, cause }: &CodeRetired) {
    let number = retire_number(entry);
    let Some(event) = Event::now(Kind::Deoptimization) else { return };
    let (reason, method, bci) = match cause {
        RetirementCause::Trap { reason, method, bci } => (format!("{reason:?}"), method, bci),
        RetirementCause::Other(reason) => (reason.to_string(), entry.body.method, 0),
    };
    event.commit_without_heap(fields! {
        compileId: number,
        compiler: OPTIMIZER.0,
        method: method,
        lineNumber: method.body().line_at(bci),
        bci: bci,
        reason: &reason,
        action: "make_not_entrant",
    });
}

pub(super) fn follow_inlining(thread: &mut Thread) {
    thread.vm.events.inlining_decided.subscribe(|decided| {
        let Some(event) = Event::now(Kind::CompilerInlining) else { return };
        for site in &decided.sites {
            let (InlineDecision::Inline(reason) | InlineDecision::Call(reason)) = site.decision;
            let callee = site.facts.callee.method;
            let [class, name, descriptor] =
                [callee.class().name, callee.name, callee.descriptor].map(|it| it.to_string());
            event.commit_without_heap(fields! {
                compileId: number_of(decided.entry),
                caller: site.facts.caller.method,
                callee: fields! { type: &class, name: &name, descriptor: &descriptor },
                succeeded: matches!(site.decision, InlineDecision::Inline(_)),
                message: reason,
                bci: site.facts.bci,
            });
        }
    });
}
