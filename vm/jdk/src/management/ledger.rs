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
    /// What metadata took at the start of the latest pause, which may unload classes.
    earlier_metadata: Bytes,
}

/// No thread holds it across a safepoint.
pub(crate) static LEDGER: LazyLock<Mutex<Ledger>> = LazyLock::new(Mutex::default);

pub(crate) fn subscribe(vm: &Vm) {
    vm.events.pause_started.subscribe(|_| LEDGER.lock().earlier_metadata = Arena::usage().classes);
    vm.events.pause_ended.subscribe(add_pause);
}

fn add_pause(event: &PauseEnded) {
    let ledger = &mut *LEDGER.lock();
    let before = Sample::of(event.before, ledger.earlier_metadata);
    let after = Sample::of(event.after, Arena::usage().classes);
    ledger.peaks.raise_to(&before);
    ledger.peaks.raise_to(&after);
    for pool in [Pool::Eden, Pool::Survivors, Pool::Old].into_iter().filter(|pool| pool.is_collected_by(event)) {
        ledger.collected[pool] = after[pool];
    }
    let tally = match event.pause.kind {
        PauseKind::Young | PauseKind::ConcurrentStart | PauseKind::Mixed => &mut ledger.young,
        PauseKind::Full => &mut ledger.full,
        PauseKind::Remark => &mut ledger.remarks,
    };
    tally.count += 1;
    tally.time += event.end - event.pause.start;
    notifications::post(tally.last.insert(Collection { number: tally.count, event: *event, before, after }));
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
