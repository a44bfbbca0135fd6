//! The classes that loaders which are not parallel capable have been asked for, and have not yet given.
//!
//! The VM holds such a loader's monitor while it asks, but the loader may wait on that monitor, which lets others in.

use bromo_layout::{Address, LoaderId, Symbol};
use parking_lot::{Condvar, Mutex};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Placeholder {
    pub loader: LoaderId,
    pub name: Symbol,
    /// Of the record of the thread that has asked.
    pub thread: Address,
}

impl Placeholder {
    fn is_for_same_class(&self, other: &Self) -> bool {
        self.loader == other.loader && self.name == other.name
    }
}

#[derive(Default)]
pub(super) struct Placeholders {
    all: Mutex<Vec<Placeholder>>,
    removed: Condvar,
}

impl Placeholders {
    pub fn contains(&self, placeholder: Placeholder) -> bool {
        self.all.lock().contains(&placeholder)
    }

    /// Whether any thread has asked for the class that `wanted` names.
    pub fn is_loading(&self, wanted: Placeholder) -> bool {
        self.all.lock().iter().any(|other| other.is_for_same_class(&wanted))
    }

    /// Blocks until none has.
    pub fn await_loading(&self, wanted: Placeholder) {
        self.removed.wait_while(&mut self.all.lock(), |all| all.iter().any(|other| other.is_for_same_class(&wanted)));
    }

    /// Has the placeholder in the table while `work` runs.
    pub fn holding<R>(&self, placeholder: Placeholder, work: impl FnOnce() -> R) -> R {
        self.all.lock().push(placeholder);
        let result = work();
        self.all.lock().retain(|&other| other != placeholder);
        self.removed.notify_all();
        result
    }
}
