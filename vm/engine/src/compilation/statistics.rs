//! How the compilations of this run have ended. Archived code is not compiled, and does not count.

use std::time::Duration;

use bromo_runtime::events::EntryPoint;

#[derive(Clone, Default)]
pub struct Statistics {
    /// How long the compilers have run.
    pub time: Duration,
    /// By the baseline compiler and the optimiser, whatever came of them.
    pub compilations: u64,
    pub bailouts: u64,
    /// Those of which an assumption failed before the code could be installed.
    pub invalidated: u64,
    pub last_bailout: Option<Refused>,
}

/// What the optimiser has given up on. It has names, since the class may be unloaded.
#[derive(Clone)]
pub struct Refused {
    pub class: String,
    pub method: String,
    pub is_osr: bool,
}

impl Statistics {
    pub(super) fn note_compilation(&mut self, time: Duration) {
        self.compilations += 1;
        self.time += time;
    }

    pub(super) fn note_bailout(&mut self, EntryPoint { body, loop_header }: EntryPoint) {
        self.bailouts += 1;
        let (class, method) = (body.class.name.to_string(), body.method.name.to_string());
        self.last_bailout = Some(Refused { class, method, is_osr: loop_header.is_some() });
    }
}
