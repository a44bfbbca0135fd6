//! A permit that a thread can wait for.

use std::time::{Duration, Instant};

use crate::sync::{Condvar, Mutex};

/// `None` if the wait has no end, or none that the clock can tell.
pub fn deadline_after(timeout: Option<Duration>) -> Option<Instant> {
    Instant::now().checked_add(timeout?)
}

pub fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

/// One thread parks on it, and any may unpark it.
#[derive(Default)]
pub struct Parker {
    permit: Mutex<bool>,
    given: Condvar,
}

impl Parker {
    /// Takes the permit, waiting for it until `deadline`. It may return early, so the caller checks why it waits.
    pub fn park(&self, deadline: Option<Instant>) {
        let mut permit = self.permit.lock();
        if !*permit {
            match deadline {
                Some(deadline) => _ = self.given.wait_until(&mut permit, deadline),
                None => self.given.wait(&mut permit),
            }
        }
        *permit = false;
    }

    /// Takes the permit if it is there, and says whether it was.
    pub fn try_take(&self) -> bool {
        std::mem::take(&mut *self.permit.lock())
    }

    /// Gives the permit. Permits do not add up.
    pub fn unpark(&self) {
        *self.permit.lock() = true;
        self.given.notify_one();
    }
}
