//! A permit that a thread can wait for.

use std::time::Instant;

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub(super) struct Parker {
    permit: Mutex<bool>,
    given: Condvar,
}

impl Parker {
    /// Takes the permit, waiting for it until `deadline`.
    pub fn park(&self, deadline: Option<Instant>) {
        let mut permit = self.permit.lock();
        if !*permit {
            match deadline {
                Some(deadline) => drop(self.given.wait_until(&mut permit, deadline)),
                None => self.given.wait(&mut permit),
            }
        }
        *permit = false;
    }

    pub fn try_take(&self) -> bool {
        std::mem::take(&mut *self.permit.lock())
    }

    pub fn unpark(&self) {
        *self.permit.lock() = true;
        self.given.notify_one();
    }
}
