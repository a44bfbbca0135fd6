//! Sizing and refilling thread-local allocation buffers.
//!
//! An *epoch* is the time between two collections. A thread's buffer is its share of what all are expected to allocate
//! in the epoch, divided by a target number of refills. The expectation is fixed for the epoch, and is never a divisor.

use bromo_layout::{Address, Bytes, ThreadBlock};
use parking_lot::Mutex;

use crate::TlabOptions;
use crate::average::Average;
use crate::memory::{Claim, WORD};
use crate::mutator;
use crate::tlab_usage::{Sizing, Statistics};

/// A buffer is zeroed when it is handed out, and should still be in the cache when it is filled.
const LARGEST: Bytes = Bytes::kib(128);
/// After so many epochs in a row that end before eden is full, the next is expected to do so too.
const EARLY_EPOCHS: u32 = 2;

/// How much memory a thread wants.
#[derive(Clone, Copy)]
pub struct Request {
    pub least: Bytes,
    pub most: Bytes,
}

struct Epoch {
    planned: Bytes,
    expected: Bytes,
    /// How many epochs in a row have ended early, and what was allocated in them.
    early: u32,
    early_size: Average,
    /// The threads that allocated in the last epoch, and those that have begun to since.
    threads: usize,
    /// Of the threads that have ended.
    departed: Statistics,
}

impl Epoch {
    fn next(&mut self, totals: &Statistics, planned: Bytes) {
        if totals.taken.0 < self.planned.0 / 10 * 9 {
            self.early = self.early.saturating_add(1);
            self.early_size.add(totals.taken.0 as f64);
        } else {
            (self.early, self.early_size) = Default::default();
        }
        let usual_size = Bytes(self.early_size.mean() as usize);
        self.expected = if self.early >= EARLY_EPOCHS { planned.min(usual_size) } else { planned };
        (self.planned, self.threads) = (planned, totals.threads);
    }
}

pub struct Tlabs {
    options: TlabOptions,
    epoch: Mutex<Epoch>,
}

impl Tlabs {
    /// `planned` is the size of the first eden.
    pub fn new(options: TlabOptions, planned: Bytes) -> Self {
        let (early, early_size, threads, departed) = Default::default();
        Self { options, epoch: Mutex::new(Epoch { planned, expected: planned, early, early_size, threads, departed }) }
    }

    /// At a collection a buffer is half empty on average, so this many refills waste the percentage that is allowed.
    fn target_refills(&self) -> usize {
        (50 / self.options.waste_percent.max(1) as usize).max(2)
    }

    fn size_for(&self, share: f64, expected: Bytes) -> Bytes {
        Bytes((share * expected.0 as f64) as usize / self.target_refills())
    }

    fn resize(&self, sizing: &mut Sizing, size: Bytes) {
        sizing.desired = size.max(self.options.smallest).min(LARGEST).align_up(WORD);
        sizing.waste_limit = Bytes(sizing.desired.0 / self.options.refill_waste_fraction.max(1) as usize);
    }

    fn first_sizing(&self) -> Sizing {
        let mut epoch = self.epoch.lock();
        epoch.threads += 1;
        let share = Average::new(f64::from(self.options.allocation_weight) / 100.0, 1.0 / epoch.threads as f64);
        let (desired, waste_limit, statistics) = Default::default();
        let mut sizing = Sizing { desired, waste_limit, share, statistics };
        self.resize(&mut sizing, self.options.initial_size.unwrap_or(self.size_for(share.mean(), epoch.expected)));
        sizing
    }

    /// Allocates an object that may not fit the thread's buffer, with memory from `claim`.
    pub fn allocate(
        &self,
        thread: &ThreadBlock,
        size: Bytes,
        claim: impl FnOnce(Request) -> Option<Claim>,
    ) -> Option<Address> {
        if let Some(object) = thread.tlab.allocate(size) {
            return Some(object);
        }
        mutator::with(thread, |mutator| {
            let sizing = mutator.sizing.get_or_insert_with(|| self.first_sizing());
            let rest = thread.tlab.end.get() - thread.tlab.top.get();
            let is_refill = self.options.is_enabled && rest <= sizing.waste_limit && size < LARGEST;
            let most = if is_refill { size + sizing.desired } else { size };
            let memory = claim(Request { least: size, most })?.zeroed();
            sizing.statistics.taken += memory.size();
            if is_refill {
                thread.tlab.top.set(memory.start + size);
                thread.tlab.end.set(memory.end);
                self.note_refill(sizing, rest);
            } else {
                sizing.statistics.outside += 1;
                sizing.waste_limit += self.options.waste_increment.min(LARGEST);
            }
            Some(memory.start)
        })
    }

    /// A thread that has become busy need not wait for the epoch's end: its buffer doubles each time it passes the target.
    fn note_refill(&self, sizing: &mut Sizing, waste: Bytes) {
        sizing.statistics.refills += 1;
        sizing.statistics.refill_waste += waste;
        let is_busy = self.options.is_resized && sizing.statistics.refills.is_multiple_of(self.target_refills() + 1);
        self.resize(sizing, if is_busy { sizing.desired + sizing.desired } else { sizing.desired });
    }

    /// Takes the buffer away. What is left of it needs no filler, since a walk of eden skips zeros.
    fn retire(thread: &ThreadBlock) -> Statistics {
        let rest = thread.tlab.end.take() - thread.tlab.top.take();
        mutator::with(thread, |mutator| {
            let Some(Sizing { statistics, .. }) = &mut mutator.sizing else { return Statistics::default() };
            statistics.collection_waste += rest;
            statistics.threads = usize::from(statistics.taken > Bytes::ZERO);
            *statistics
        })
    }

    pub fn detach(&self, thread: &ThreadBlock) {
        let (statistics, mut epoch) = (Self::retire(thread), self.epoch.lock());
        epoch.threads = epoch.threads.saturating_sub(statistics.threads);
        epoch.departed.add(&Statistics { threads: 0, ..statistics });
    }

    /// Retires all buffers, and sizes them for an eden of `planned` bytes. `threads` visits the stopped threads.
    pub fn end_epoch(&self, number: u64, planned: Bytes, threads: impl Fn(&mut dyn FnMut(&ThreadBlock))) -> Statistics {
        let mut epoch = self.epoch.lock();
        let mut totals = std::mem::take(&mut epoch.departed);
        threads(&mut |thread| totals.add(&Self::retire(thread)));
        epoch.next(&totals, planned);
        threads(&mut |thread| {
            mutator::with(thread, |mutator| {
                let Some(sizing) = &mut mutator.sizing else { return };
                let statistics = std::mem::take(&mut sizing.statistics);
                sizing.share.add(statistics.used().0 as f64 / totals.used().0 as f64);
                if self.options.is_resized {
                    self.resize(sizing, self.size_for(sizing.share.mean(), epoch.expected));
                }
                log::trace!(
                    target: "gc+tlab",
                    "GC({number}) TLAB: thread: {:?} refills: {} slow allocs: {} waste: {:.1}% alloc: {:.5} desired_size: {}KB",
                    Address::of(thread),
                    statistics.refills,
                    statistics.outside,
                    statistics.waste_percent(),
                    sizing.share.mean(),
                    sizing.desired.0 >> 10,
                );
            });
        });
        log::debug!(
            target: "gc+tlab",
            "GC({number}) TLAB totals: thrds: {} refills: {} slow allocs: {} waste: {:.1}% gc: {}B slow: {}B",
            totals.threads,
            totals.refills,
            totals.outside,
            totals.waste_percent(),
            totals.collection_waste.0,
            totals.refill_waste.0,
        );
        totals
    }
}

#[cfg(test)]
mod tests;
