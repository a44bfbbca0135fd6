//! What is counted about threads, for monitoring.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU64};

use crate::ThreadStatus;

/// Counts the threads that have a `java.lang.Thread`.
#[derive(Default)]
pub struct Census {
    started: AtomicU64,
    live: AtomicU64,
    peak: AtomicU64,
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

    pub fn started(&self) -> u64 {
        self.started.load(Relaxed)
    }

    pub fn peak(&self) -> u64 {
        self.peak.load(Relaxed)
    }

    pub fn set_peak(&self, peak: u64) {
        self.peak.store(peak, Relaxed);
    }
}

/// Only the thread itself writes these.
#[derive(Default)]
pub struct ThreadStatistics {
    kernel_id: AtomicI32,
    times_blocked: AtomicU64,
    times_waited: AtomicU64,
}

impl ThreadStatistics {
    /// Begins anew, for the calling thread.
    pub(super) fn start(&self) {
        // SAFETY: `gettid` has no preconditions.
        self.kernel_id.store(unsafe { libc::gettid() }, Relaxed);
        self.times_blocked.store(0, Relaxed);
        self.times_waited.store(0, Relaxed);
    }

    /// Counts a wait that is about to begin.
    pub(super) fn note(&self, status: ThreadStatus) {
        let count = if status == ThreadStatus::Blocked { &self.times_blocked } else { &self.times_waited };
        count.store(count.load(Relaxed) + 1, Relaxed);
    }

    pub fn kernel_id(&self) -> libc::pid_t {
        self.kernel_id.load(Relaxed)
    }

    pub fn times_blocked(&self) -> u64 {
        self.times_blocked.load(Relaxed)
    }

    pub fn times_waited(&self) -> u64 {
        self.times_waited.load(Relaxed)
    }
}
