//! Sampling allocations. A thread's TLAB is made to end at the next sample, so generated code does no more than before.

use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicUsize, Ordering};

use bromo_layout::Bytes;

use crate::events::Allocated;
use crate::{Handle, Thread};

/// The mean of the bytes that a thread allocates between two samples.
static INTERVAL: AtomicUsize = AtomicUsize::new(Bytes::kib(512).0);

#[derive(Default)]
pub(crate) struct Sampling {
    /// The next sample is the object that takes the thread's total past this.
    next: Cell<Option<Bytes>>,
    is_due: Cell<bool>,
    is_publishing: Cell<bool>,
}

impl Sampling {
    pub fn restart(&self) {
        self.next.take();
        self.is_due.take();
    }
}

/// An exponential distribution, so that no pattern in a program's allocations can hide from the samples.
fn draw_interval() -> Bytes {
    let uniform = (RandomState::new().hash_one(()) >> 11) as f64 / (1_u64 << 53) as f64;
    // `f64::ln` would make every start load the C library's mathematics.
    Bytes((-libm::log(1.0 - uniform) * INTERVAL.load(Ordering::Relaxed) as f64) as usize)
}

impl Thread<'_> {
    /// For all threads. With zero, every allocation is a sample.
    pub fn set_sampling_interval(&mut self, mean: Bytes) {
        INTERVAL.store(mean.0, Ordering::Relaxed);
        self.restart_sampling();
    }

    /// A new subscriber to the samples calls this, to hear of what fits the present TLABs too.
    pub fn restart_sampling(&mut self) {
        self.handshake(|_, handshakes| {
            let restart = |other: crate::StoppedThread| {
                other.sampling.restart();
                other.block.tlab.limit(Bytes::ZERO);
            };
            handshakes.with_each(|_| true, restart);
        });
    }

    /// For an object of `size` that has not fitted the TLAB.
    pub(super) fn count_towards_sample(&self, size: Bytes) {
        if !self.vm.thread_events.allocation_sampled.has_subscribers() {
            return;
        }
        let total = self.allocated_by(self);
        let mut next = self.sampling.next.get().unwrap_or_else(|| total - size + draw_interval());
        if next < total {
            self.sampling.is_due.set(!self.sampling.is_publishing.get());
            next = total + draw_interval();
        }
        self.sampling.next.set(Some(next));
        self.block.tlab.limit(next - total);
    }

    /// For an object that has just been allocated, and that a collection could scan.
    #[inline]
    pub(super) fn publish_allocation(&mut self, object: Handle) {
        if self.sampling.is_due.get() || self.vm.thread_events.allocated_natively.has_subscribers() {
            self.deliver_allocation(object);
        }
    }

    #[cold]
    fn deliver_allocation(&mut self, object: Handle) {
        let (events, is_due) = (&self.vm.thread_events, self.sampling.is_due.take());
        if self.sampling.is_publishing.replace(true) {
            return;
        }
        if is_due {
            events.allocation_sampled.publish(self, || Allocated { object });
        }
        if self.find_activation(|_| true).is_some_and(|newest| newest.body.flags.is_native()) {
            events.allocated_natively.publish(self, || Allocated { object });
        }
        self.sampling.is_publishing.set(false);
    }
}
