//! The lines of `-Xlog:gc*`, in the form that analysers of G1's logs read.

use std::fmt::{self, Display};
use std::time::Duration;

use bromo_os::process::{self, CpuTime};
use bromo_runtime::events::{
    CycleEnded, DirectorDecided, EvacuationEnded, Events, HeapStarted, Pause, PauseEnded, PauseKind, PauseStarted,
    RegionChange,
};
use log::Level::Info;
use parking_lot::Mutex;

use super::Update;

/// The user and system time of the process at the start of the pause in progress.
static TIMES_AT_START: Mutex<Option<CpuTime>> = Mutex::new(None);

pub(super) fn follow(update: &mut Update<'_>, events: &Events) {
    update.follow(&events.heap_started, Info, &["gc", "gc+init"], heap_started);
    update.follow(&events.director_decided, Info, &["gc+director"], director_decided);
    update.follow(&events.pause_started, Info, &["gc+start", "gc+cpu"], pause_started);
    update.follow(&events.evacuation_ended, Info, &["gc", "gc+phases"], evacuation_ended);
    update.follow(&events.pause_ended, Info, &["gc", "gc+heap", "gc+cpu"], pause_ended);
    update.follow(&events.cycle_started, Info, &["gc"], |cycle| {
        log::info!(target: "gc", "GC({}) Concurrent Mark Cycle", cycle.number);
    });
    update.follow(&events.cycle_ended, Info, &["gc", "gc+marking"], cycle_ended);
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn heap_started(heap: &HeapStarted) {
    log::info!(target: "gc", "Using {}", heap.collector);
    if let Some(regions) = heap.regions {
        log::info!(target: "gc+init", "Heap Region Size: {}M", regions.region_size.0 >> 20);
        log::info!(target: "gc+init", "Heap Max Capacity: {}M", heap.maximum.0 >> 20);
        log::info!(target: "gc+init", "Parallel Workers: {}", regions.parallel_workers);
        log::info!(target: "gc+init", "Concurrent Workers: {}", regions.concurrent_workers);
    }
}

fn director_decided(decided: &DirectorDecided) {
    let line = match decided {
        DirectorDecided::Workload(facts, decision) => decision.explain(facts),
        DirectorDecided::HeapSize(facts, decision) => decision.explain(facts),
        DirectorDecided::Young(facts, decision) => decision.explain(facts),
        DirectorDecided::Cycle(facts, decision) => decision.explain(facts),
    };
    log::info!(target: "gc+director", "{line}");
}

fn title(Pause { number, kind, cause, .. }: Pause) -> impl Display {
    fmt::from_fn(move |f| match kind {
        PauseKind::Young => write!(f, "GC({number}) Pause Young (Normal) ({cause})"),
        PauseKind::ConcurrentStart => write!(f, "GC({number}) Pause Young (Concurrent Start) ({cause})"),
        PauseKind::Mixed => write!(f, "GC({number}) Pause Young (Mixed) ({cause})"),
        PauseKind::Full => write!(f, "GC({number}) Pause Full ({cause})"),
        PauseKind::Remark => write!(f, "GC({number}) Pause Remark"),
    })
}

fn pause_started(started: &PauseStarted) {
    log::info!(target: "gc+start", "{}", title(started.pause));
    *TIMES_AT_START.lock() = if log::log_enabled!(target: "gc+cpu", Info) { process::cpu_time().ok() } else { None };
}

fn evacuation_ended(evacuation: &EvacuationEnded) {
    let number = evacuation.number;
    if evacuation.has_failed {
        log::info!(target: "gc", "GC({number}) To-space exhausted");
    }
    log::info!(target: "gc+phases", "GC({number})   Evacuate Collection Set: {:.1}ms", milliseconds(evacuation.time));
    log::debug!(
        target: "gc+phases",
        "GC({number})     {} workers copied {}K young and {}K old, promoted {}K in place, and scanned {} cards",
        evacuation.workers,
        evacuation.young_copied.0 >> 10,
        evacuation.old_copied.0 >> 10,
        evacuation.promoted_in_place.0 >> 10,
        evacuation.cards_scanned,
    );
}

fn pause_ended(ended: &PauseEnded) {
    let (number, time) = (ended.pause.number, ended.end - ended.pause.start);
    if let Some(change) = ended.regions {
        regions(number, change);
    }
    log::info!(
        target: "gc",
        "{} {}M->{}M({}M) {:.3}ms",
        title(ended.pause),
        ended.before.used().0 >> 20,
        ended.after.used().0 >> 20,
        ended.capacity.0 >> 20,
        milliseconds(time),
    );
    if let Some(before) = TIMES_AT_START.lock().take()
        && let Ok(after) = process::cpu_time()
    {
        let spent = [after.user.saturating_sub(before.user), after.system.saturating_sub(before.system), time];
        let [user, system, real] = spent.map(|time| time.as_secs_f64());
        log::info!(target: "gc+cpu", "GC({number}) User={user:.2}s Sys={system:.2}s Real={real:.2}s");
    }
}

fn regions(number: u64, RegionChange { before, after, eden_target, survivor_target }: RegionChange) {
    log::info!(target: "gc+heap", "GC({number}) Eden regions: {}->{}({eden_target})", before.eden, after.eden);
    log::info!(
        target: "gc+heap",
        "GC({number}) Survivor regions: {}->{}({survivor_target})",
        before.survivors,
        after.survivors,
    );
    log::info!(target: "gc+heap", "GC({number}) Old regions: {}->{}", before.old, after.old);
    log::info!(target: "gc+heap", "GC({number}) Humongous regions: {}->{}", before.humongous, after.humongous);
}

fn cycle_ended(&CycleEnded { number, time, is_aborted }: &CycleEnded) {
    if is_aborted {
        log::info!(target: "gc+marking", "GC({number}) Concurrent Mark Abort");
    }
    log::info!(target: "gc", "GC({number}) Concurrent Mark Cycle {:.3}ms", milliseconds(time));
}
