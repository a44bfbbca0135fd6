//! What is remembered of pauses. Pools shrink only in pauses, so their peaks are known without watching them.

use std::sync::LazyLock;
use std::time::Duration;

use bromo_engine::{Thread, Vm};
use bromo_layout::{Arena, Bytes};
use bromo_runtime::events::{PauseEnded, PauseKind};
use parking_lot::Mutex;

use super::notifications;
use super::pools::{Manager, Pool, Sample};

#[derive(Clone, Copy)]
pub(crate) struct Collection {
    /// Counts from one, among the pauses of its manager.
    pub number: u64,
    pub event: PauseEnded,
    pub before: Sample,
    pub after: Sample,
}

/// The pauses of one kind.
#[derive(Clone, Copy, Default)]
pub(crate) struct PauseTotals {
    pub count: u64,
    pub time: Duration,
    pub last: Option<Collection>,
}

#[derive(Default)]
pub(crate) struct GcStatistics {
    pub young: PauseTotals,
    pub full: PauseTotals,
    pub remarks: PauseTotals,
    /// What the last pause that collected each pool left in it.
    pub collected: Sample,
    peaks: Sample,
    /// What metadata took at the start of the latest pause, which may unload classes.
    earlier_metadata: Bytes,
}

/// No thread holds it across a safepoint.
pub(crate) static GC_STATISTICS: LazyLock<Mutex<GcStatistics>> = LazyLock::new(Mutex::default);

pub(crate) fn subscribe(vm: &Vm) {
    vm.events.pause_started.subscribe(|_| GC_STATISTICS.lock().earlier_metadata = Arena::usage().classes);
    vm.events.pause_ended.subscribe(add_pause);
}

fn add_pause(event: &PauseEnded) {
    let statistics = &mut *GC_STATISTICS.lock();
    let before = Sample::of(event.before, statistics.earlier_metadata);
    let after = Sample::of(event.after, Arena::usage().classes);
    statistics.peaks.raise_to(&before);
    statistics.peaks.raise_to(&after);
    for pool in [Pool::Eden, Pool::Survivors, Pool::Old].into_iter().filter(|pool| pool.is_collected_by(event)) {
        statistics.collected[pool] = after[pool];
    }
    let totals = match event.pause.kind {
        PauseKind::Young | PauseKind::ConcurrentStart | PauseKind::Mixed => &mut statistics.young,
        PauseKind::Full => &mut statistics.full,
        PauseKind::Remark => &mut statistics.remarks,
    };
    totals.count += 1;
    totals.time += event.end - event.pause.start;
    notifications::post(totals.last.insert(Collection { number: totals.count, event: *event, before, after }));
}

pub(super) fn totals(thread: &Thread, manager: Manager) -> PauseTotals {
    match manager {
        Manager::Young => GC_STATISTICS.lock().young,
        Manager::Full => GC_STATISTICS.lock().full,
        Manager::Concurrent => GC_STATISTICS.lock().remarks,
        Manager::Heap => {
            let heap = thread.vm.heap().usage();
            PauseTotals { count: heap.collections, time: heap.time_paused, last: None }
        }
        Manager::Metadata | Manager::Code => PauseTotals::default(),
    }
}

pub(super) fn peaks(thread: &Thread) -> Sample {
    let (now, mut statistics) = (Sample::now(thread), GC_STATISTICS.lock());
    statistics.peaks.raise_to(&now);
    statistics.peaks
}

pub(super) fn reset_peak(thread: &Thread, pool: Pool) {
    let now = Sample::now(thread);
    GC_STATISTICS.lock().peaks[pool] = now[pool];
}
