//! Work stealing for traces.
//!
//! A worker's stack is private, so a push or pop costs no fence. While another worker is idle, the older half of the
//! stack, which tends to lead to the most work, is put out to be stolen.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crossbeam_deque::Injector;

use super::Interrupt;

/// Less than this is done sooner than it is handed over.
const SMALLEST_SPLIT: usize = 4;

/// The tasks that no worker holds.
pub struct Pool<T> {
    packets: Injector<Vec<T>>,
    busy: AtomicUsize,
    idle: AtomicUsize,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { packets: Injector::new(), busy: AtomicUsize::new(0), idle: AtomicUsize::new(0) }
    }
}

impl<T> Pool<T> {
    pub fn is_empty(&self) -> bool {
        self.packets.is_empty()
    }
}

/// One worker's tasks. Those that are left when it is dropped go to the pool.
pub struct WorkStack<'a, T> {
    tasks: Vec<T>,
    pool: &'a Pool<T>,
    is_busy: bool,
}

impl<'a, T> WorkStack<'a, T> {
    pub fn new(pool: &'a Pool<T>) -> Self {
        pool.busy.fetch_add(1, SeqCst);
        Self { tasks: Vec::new(), pool, is_busy: true }
    }

    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    #[inline(always)]
    pub fn push(&mut self, task: T) {
        self.tasks.push(task);
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        if self.tasks.len() >= SMALLEST_SPLIT && self.pool.idle.load(Relaxed) > 0 {
            self.split();
        }
        self.tasks.pop()
    }

    #[cold]
    fn split(&mut self) {
        if self.pool.is_empty() {
            self.pool.packets.push(self.tasks.drain(..self.tasks.len() / 2).collect());
        }
    }

    /// Refills an empty stack. Fails when interrupted, or when all workers have run out of tasks.
    pub fn steal(&mut self, interrupt: Interrupt<'_>) -> bool {
        loop {
            self.set_busy(true);
            if let Some(packet) = self.pool.packets.steal().success() {
                self.tasks = packet;
                return true;
            }
            self.set_busy(false);
            if !self.await_packet(interrupt) {
                return false;
            }
        }
    }

    fn await_packet(&self, interrupt: Interrupt<'_>) -> bool {
        self.pool.idle.fetch_add(1, Relaxed);
        while self.pool.is_empty() && self.pool.busy.load(SeqCst) > 0 && !interrupt() {
            std::thread::yield_now();
        }
        self.pool.idle.fetch_sub(1, Relaxed);
        !self.pool.is_empty()
    }

    fn set_busy(&mut self, is_busy: bool) {
        match (std::mem::replace(&mut self.is_busy, is_busy), is_busy) {
            (false, true) => drop(self.pool.busy.fetch_add(1, SeqCst)),
            (true, false) => drop(self.pool.busy.fetch_sub(1, SeqCst)),
            _ => {}
        }
    }
}

impl<T> Drop for WorkStack<'_, T> {
    fn drop(&mut self) {
        if !self.tasks.is_empty() {
            self.pool.packets.push(std::mem::take(&mut self.tasks));
        }
        self.set_busy(false);
    }
}
