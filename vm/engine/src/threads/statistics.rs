//! What is counted about threads, for monitoring.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};
use std::time::{Duration, Instant};

use bromo_layout::Bytes;
use bromo_layout::thread::Tlab;
use parking_lot::Mutex;

use crate::ThreadStatus;

/// Counts the threads that have a `java.lang.Thread`.
#[derive(Default)]
pub struct Census {
    started: AtomicU64,
    live: AtomicU64,
    peak: AtomicU64,
    allocated_by_ended: AtomicU64,
    /// Whether waits are timed, and not only counted.
    pub times_waits: AtomicBool,
}

impl Census {
    pub(super) fn note(&self, was_counted: bool, is_counted: bool) {
        if is_counted && !was_counted {
            self.started.fetch_add(1, Relaxed);
            self.peak.fetch_max(self.live.fetch_add(1, Relaxed) + 1, Relaxed);
        } else if was_counted && !is_counted {
            self.live.fetch_sub(1, Relaxed);
        }
    }

    /// Takes over what a thread that is detaching has allocated.
    pub(super) fn inherit(&self, statistics: &ThreadStatistics, tlab: &Tlab) {
        statistics.count_buffer(tlab);
        self.allocated_by_ended.fetch_add(statistics.allocated.swap(0, Relaxed), Relaxed);
    }

    pub fn started(&self) -> u64 {
        self.started.load(Relaxed)
    }

    pub fn live(&self) -> u64 {
        self.live.load(Relaxed)
    }

    pub fn peak(&self) -> u64 {
        self.peak.load(Relaxed)
    }

    pub fn set_peak(&self, peak: u64) {
        self.peak.store(peak, Relaxed);
    }

    pub fn allocated_by_ended(&self) -> Bytes {
        Bytes(self.allocated_by_ended.load(Relaxed) as usize)
    }
}

/// How often, and for how long, a thread has been blocked on monitors, or has waited in some other way.
#[derive(Clone, Copy, Default)]
pub struct Waits {
    pub count: u64,
    pub time: Duration,
}

#[derive(Clone, Copy, Default)]
pub struct Contention {
    pub blocked: Waits,
    pub waited: Waits,
    /// The wait in progress, if it is timed.
    current: Option<(ThreadStatus, Instant)>,
}

impl Contention {
    fn waits(&mut self, status: ThreadStatus) -> &mut Waits {
        if status == ThreadStatus::Blocked { &mut self.blocked } else { &mut self.waited }
    }

    fn end_wait(&mut self) {
        if let Some((status, start)) = self.current.take() {
            self.waits(status).time += start.elapsed();
        }
    }
}

#[derive(Default)]
pub struct ThreadStatistics {
    kernel_id: AtomicI32,
    started: Mutex<Option<Instant>>,
    contention: Mutex<Contention>,
    /// As of the last count, when the TLAB had `room` left. So generated code need count nothing.
    allocated: AtomicU64,
    room: AtomicU64,
}

fn room_in(tlab: &Tlab) -> u64 {
    (tlab.end.get() - tlab.top.get()).0 as u64
}

impl ThreadStatistics {
    /// Begins anew, for the calling thread.
    pub(super) fn start(&self) {
        self.kernel_id.store(bromo_os::thread::current_id(), Relaxed);
    }

    /// For a thread that has just been enlisted.
    pub(super) fn reset(&self) {
        self.kernel_id.store(0, Relaxed);
        *self.started.lock() = Some(Instant::now());
        *self.contention.lock() = Contention::default();
        self.room.store(0, Relaxed);
    }

    /// Notes a wait that is about to begin, in place of any that is in progress.
    pub(super) fn begin_wait(&self, status: ThreadStatus, census: &Census) {
        let mut contention = self.contention.lock();
        contention.end_wait();
        contention.waits(status).count += 1;
        contention.current = census.times_waits.load(Relaxed).then(|| (status, Instant::now()));
    }

    pub(super) fn end_wait(&self) {
        self.contention.lock().end_wait();
    }

    /// Counts what has been taken from the TLAB. It must come before whatever may refill or retire that.
    pub(crate) fn count_buffer(&self, tlab: &Tlab) {
        let taken = self.room.load(Relaxed).saturating_sub(room_in(tlab));
        self.note_buffer(tlab, Bytes(taken as usize));
    }

    /// Notes what the TLAB has now, and an allocation that did not come from its old room.
    pub(crate) fn note_buffer(&self, tlab: &Tlab, allocated: Bytes) {
        self.allocated.store(self.allocated.load(Relaxed) + allocated.0 as u64, Relaxed);
        self.room.store(room_in(tlab), Relaxed);
    }

    /// The TLAB is this thread's, which is the calling one or is stopped.
    pub fn allocated(&self, tlab: &Tlab) -> Bytes {
        self.count_buffer(tlab);
        Bytes(self.allocated.load(Relaxed) as usize)
    }

    /// Zero until a thread of the system runs it.
    pub fn kernel_id(&self) -> bromo_os::thread::KernelId {
        self.kernel_id.load(Relaxed)
    }

    pub fn age(&self) -> Duration {
        self.started.lock().map(|start| start.elapsed()).unwrap_or_default()
    }

    /// The times include the wait in progress.
    pub fn contention(&self) -> Contention {
        let mut contention = *self.contention.lock();
        contention.end_wait();
        contention
    }

    pub fn reset_wait_times(&self) {
        let contention = &mut *self.contention.lock();
        contention.blocked.time = Duration::ZERO;
        contention.waited.time = Duration::ZERO;
        contention.current = None;
    }
}
