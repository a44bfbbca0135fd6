//! Each test checks refills and waste. The target is 50 refills, and 1% of waste at the collection.

use bromo_layout::address_space::Range;

use super::*;

const OBJECT: Bytes = Bytes(40);

/// An eden that is never touched, and the threads that allocate from it.
struct Eden {
    tlabs: Tlabs,
    threads: Vec<ThreadBlock>,
    top: Address,
    room: Bytes,
}

impl Eden {
    fn new(size: Bytes, threads: usize) -> Self {
        let threads = std::iter::repeat_with(ThreadBlock::default).take(threads).collect();
        Self { tlabs: Tlabs::new(TlabOptions::default(), size), threads, top: Address(8), room: size }
    }

    fn allocate(&mut self, thread: usize) -> bool {
        let claim = |request: Request| {
            let size = Some(request.most.min(self.room)).filter(|&size| size >= request.least)?;
            (self.top, self.room) = (self.top + size, self.room - size);
            // SAFETY: with no stale part, nothing reads or writes the range.
            Some(unsafe { Claim::new(Range::new(self.top - size, size), None) })
        };
        self.tlabs.allocate(&self.threads[thread], OBJECT, claim).is_some()
    }

    /// The first `busy` threads take turns, until they have `amount` or eden is full.
    fn fill(&mut self, busy: usize, amount: Bytes) {
        (0..amount.0 / OBJECT.0).all(|turn| self.allocate(turn % busy));
    }

    fn collect(&mut self, next: Bytes) -> Statistics {
        self.room = next;
        self.tlabs.end_epoch(0, next, |visit| self.threads.iter().for_each(visit))
    }
}

impl Drop for Eden {
    fn drop(&mut self) {
        self.threads.iter().for_each(mutator::forget);
    }
}

#[track_caller]
fn assert_on_target(totals: Statistics, threads: usize) {
    assert!((45 * threads..=55 * threads).contains(&totals.refills), "{totals:?}");
    assert!(totals.waste_percent() < 2.5, "{totals:?}");
}

#[test]
fn a_thread_born_while_eden_has_no_room() {
    let mut eden = Eden::new(Bytes::ZERO, 1);
    assert!(!eden.allocate(0));
    assert_eq!(eden.collect(Bytes::mib(2)).refills, 0);
    for _ in 0..3 {
        eden.fill(1, Bytes::mib(2));
        assert_on_target(eden.collect(Bytes::mib(2)), 1);
    }
}

#[test]
fn eden_changes_size_tenfold() {
    let mut eden = Eden::new(Bytes::mib(2), 4);
    eden.fill(4, Bytes::mib(2));
    eden.collect(Bytes::mib(20));
    for (size, next) in [(20, 2), (2, 20), (20, 2)] {
        eden.fill(4, Bytes::mib(size));
        assert_on_target(eden.collect(Bytes::mib(next)), 4);
    }
}

#[test]
fn collections_come_early() {
    let mut eden = Eden::new(Bytes::mib(10), 2);
    for epoch in 0..8 {
        eden.fill(2, Bytes::mib(2));
        let totals = eden.collect(Bytes::mib(10));
        if epoch >= EARLY_EPOCHS {
            assert_on_target(totals, 2);
        }
    }
}

#[test]
fn two_thousand_mostly_idle_threads() {
    const SIZE: Bytes = Bytes::mib(16);
    let mut eden = Eden::new(SIZE, 2000);
    let mut epoch = |wakes_all: bool| {
        let woken = if wakes_all { 2000 } else { 50 };
        assert!((0..woken).all(|thread| eden.allocate(thread)));
        eden.fill(4, SIZE);
        eden.collect(SIZE)
    };
    // Even the smallest buffers of so many threads fill a quarter of eden.
    let first = epoch(true);
    assert!(first.refills < 2000 + 4 * 55 && first.waste_percent() < 35.0, "{first:?}");
    let later = epoch(false);
    assert!((46 + 4 * 45..46 + 4 * 65).contains(&later.refills) && later.waste_percent() < 2.5, "{later:?}");
}

#[test]
fn an_idle_thread_that_gets_busy_soon_has_large_buffers() {
    let mut eden = Eden::new(Bytes::mib(4), 2);
    assert!(eden.allocate(0));
    while eden.allocate(1) {}
    eden.collect(Bytes::mib(4));
    eden.fill(1, Bytes::mib(4));
    let totals = eden.collect(Bytes::mib(4));
    assert!(totals.refills < 300 && totals.waste_percent() < 2.5, "{totals:?}");
}
