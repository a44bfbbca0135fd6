//! Threads that wait for a whole marking cycle, which must begin after they have asked.

use parking_lot::{Condvar, Mutex};

/// Requests are numbered in order.
#[derive(Default)]
struct Numbers {
    asked: u64,
    /// The last that the latest cycle serves.
    begun: u64,
    served: u64,
}

#[derive(Default)]
pub struct CycleRequests {
    numbers: Mutex<Numbers>,
    served: Condvar,
}

impl CycleRequests {
    /// Returns the request's number.
    pub fn add(&self) -> u64 {
        let mut numbers = self.numbers.lock();
        numbers.asked += 1;
        numbers.asked
    }

    pub fn await_end(&self, request: u64) {
        self.served.wait_while(&mut self.numbers.lock(), |numbers| numbers.served < request);
    }

    /// The last request, if no cycle has begun for it.
    pub fn waiting(&self) -> Option<u64> {
        let numbers = self.numbers.lock();
        (numbers.asked > numbers.begun).then_some(numbers.asked)
    }

    pub fn note_begun(&self, request: u64) {
        self.numbers.lock().begun = request;
    }

    /// No cycle is in progress.
    pub fn note_end(&self) {
        let mut numbers = self.numbers.lock();
        numbers.served = numbers.begun;
        self.served.notify_all();
    }
}
