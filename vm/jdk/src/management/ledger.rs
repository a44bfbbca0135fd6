//! What is remembered of pauses. Pools shrink only in pauses, so their peaks are known without watching them.

use std::sync::LazyLock;
use std::time::Duration;

use bromo_engine::Thread;
use bromo_layout::{Arena, Bytes};
use bromo_runtime::{PauseKind, PauseRecord};
use parking_lot::Mutex;

use super::notifications;
use super::pools::{Manager, Pool, Sample};

#[derive(Clone, Copy)]
pub(crate) struct Collection {
    /// Counts from one, among the pauses of its manager.
    pub number: u64,
    pub pause: PauseRecord,
    pub before: Sample,
    pub after: Sample,
}

/// The pauses of one kind.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub count: u64,
    pub time: Duration,
    pub last: Option<Collection>,
}

#[derive(Default)]
pub(crate) struct Ledger {
    pub young: Tally,
    pub full: Tally,
    pub remarks: Tally,
    /// What the last pause that collected each pool left in it.
    pub collected: Sample,
    peaks: Sample,
}

/// No thread holds it across a safepoint.
pub(crate) static LEDGER: LazyLock<Mutex<Ledger>> = LazyLock::new(Mutex::default);

pub(crate) fn note_pause(pause: &PauseRecord, earlier_metadata: Bytes) {
    let before = Sample::of(pause.before, earlier_metadata);
    let after = Sample::of(pause.after, Arena::usage().classes);
    let ledger = &mut *LEDGER.lock();
    ledger.peaks.raise_to(&before);
    ledger.peaks.raise_to(&after);
    for pool in [Pool::Eden, Pool::Survivors, Pool::Old].into_iter().filter(|pool| pool.is_collected_by(pause.kind)) {
        ledger.collected[pool] = after[pool];
    }
    let tally = match pause.kind {
        PauseKind::Young | PauseKind::Mixed => &mut ledger.young,
        PauseKind::Full => &mut ledger.full,
        PauseKind::Remark => &mut ledger.remarks,
    };
    tally.count += 1;
    tally.time += pause.end - pause.start;
    notifications::post(tally.last.insert(Collection { number: tally.count, pause: *pause, before, after }));
}

pub(super) fn tally(thread: &Thread, manager: Manager) -> Tally {
    match manager {
        Manager::Young => LEDGER.lock().young,
        Manager::Full => LEDGER.lock().full,
        Manager::Concurrent => LEDGER.lock().remarks,
        Manager::Heap => {
            let heap = thread.vm.collector.usage();
            Tally { count: heap.collections, time: heap.time_paused, last: None }
        }
        Manager::Metadata | Manager::Code => Tally::default(),
    }
}

pub(super) fn peaks(thread: &Thread) -> Sample {
    let (now, mut ledger) = (Sample::now(thread), LEDGER.lock());
    ledger.peaks.raise_to(&now);
    ledger.peaks
}

pub(super) fn reset_peak(thread: &Thread, pool: Pool) {
    let now = Sample::now(thread);
    LEDGER.lock().peaks[pool] = now[pool];
}
