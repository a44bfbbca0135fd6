//! What is counted about threads, for monitoring.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};
use std::time::{Duration, Instant};

use bromo_layout::Bytes;
use bromo_layout::thread::Tlab;
use parking_lot::Mutex;

use crate::status::ThreadStatus;

/// Counts the threads that have a `java.lang.Thread`.
#[derive(Default)]
pub struct ThreadCounts {
    started: AtomicU64,
    live: AtomicU64,
    peak: AtomicU64,
    allocated_by_ended: AtomicU64,
    /// Whether waits are timed, and not only counted.
    pub times_waits: AtomicBool,
}

impl ThreadCounts {
    /// Notes that a thread has gained or lost its object.
    pub fn note(&self, was_counted: bool, is_counted: bool) {
        if is_counted && !was_counted {
            self.started.fetch_add(1, Relaxed);
            self.peak.fetch_max(self.live.fetch_add(1, Relaxed) + 1, Relaxed);
        } else if was_counted && !is_counted {
            self.live.fetch_sub(1, Relaxed);
        }
    }

    /// Takes over what a thread that is detaching has allocated.
    pub fn inherit(&self, counter: &AllocationCounter, tlab: &Tlab) {
        let mut count = counter.0.lock();
        self.allocated_by_ended.fetch_add(std::mem::take(&mut *count).total(tlab).0 as u64, Relaxed);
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

/// The bytes that one thread has allocated. Generated code counts nothing, and any thread can read it without a stop.
#[derive(Default)]
pub struct AllocationCounter(Mutex<AllocationCount>);

/// As of the last change to the TLAB, which then had `room` left.
#[derive(Default)]
struct AllocationCount {
    allocated: Bytes,
    room: Bytes,
}

impl AllocationCount {
    fn total(&self, tlab: &Tlab) -> Bytes {
        self.allocated + Bytes(self.room.0.saturating_sub(tlab.room().0))
    }
}

impl AllocationCounter {
    /// `tlab` is that of the counter's thread, here and below.
    pub fn total(&self, tlab: &Tlab) -> Bytes {
        self.0.lock().total(tlab)
    }

    /// Counts an object of `size` if `allocate` finds room for one. That may replace the TLAB.
    pub fn count<T>(&self, tlab: &Tlab, size: Bytes, allocate: impl FnOnce() -> Option<T>) -> Option<T> {
        let mut count = self.0.lock();
        let before = count.total(tlab);
        let result = allocate();
        *count =
            AllocationCount { allocated: if result.is_some() { before + size } else { before }, room: tlab.room() };
        result
    }

    /// Comes before a pause, which may retire or replace the TLAB.
    pub fn begin_pause(&self, tlab: &Tlab) {
        let mut count = self.0.lock();
        *count = AllocationCount { allocated: count.total(tlab), room: Bytes::ZERO };
    }

    pub fn end_pause(&self, tlab: &Tlab) {
        self.0.lock().room = tlab.room();
    }
}

/// What is counted about one thread.
#[derive(Default)]
pub struct ThreadStatistics {
    kernel_id: AtomicI32,
    started: Mutex<Option<Instant>>,
    contention: Mutex<Contention>,
    pub allocated: AllocationCounter,
}

impl ThreadStatistics {
    /// Begins anew, for the calling thread.
    pub fn start(&self) {
        self.kernel_id.store(bromo_os::thread::current_id(), Relaxed);
    }

    /// For a thread that has just been registered.
    pub fn reset(&self) {
        self.kernel_id.store(0, Relaxed);
        *self.started.lock() = Some(Instant::now());
        *self.contention.lock() = Contention::default();
    }

    /// Notes a wait that is about to begin, in place of any that is in progress.
    pub fn begin_wait(&self, status: ThreadStatus, counts: &ThreadCounts) {
        let mut contention = self.contention.lock();
        contention.end_wait();
        contention.waits(status).count += 1;
        contention.current = counts.times_waits.load(Relaxed).then(|| (status, Instant::now()));
    }

    pub fn end_wait(&self) {
        self.contention.lock().end_wait();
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
