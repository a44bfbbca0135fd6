//! What anyone may ask of the heap. The rest of [`Collector`] is for the engine alone, since it trusts its arguments.

use std::time::Duration;

use bromo_layout::Bytes;
use bromo_runtime::{Collector, FreeRatios, Generations, HeapUsage};

use crate::{Thread, Vm};

/// The figures and settings of the heap. Each method is the [`Collector`]'s of the same name.
#[derive(Clone, Copy)]
pub struct Heap<'a>(&'a dyn Collector);

impl Vm {
    pub fn heap(&self) -> Heap<'_> {
        Heap(&*self.collector)
    }
}

impl Heap<'_> {
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    pub fn usage(self) -> HeapUsage {
        self.0.usage()
    }

    pub fn capacity(self) -> Bytes {
        self.0.capacity()
    }

    pub fn unused(self) -> Bytes {
        self.0.unused()
    }

    pub fn generations(self) -> Option<Generations> {
        self.0.generations()
    }

    pub fn change_free_ratios(self, change: &mut dyn FnMut(&mut FreeRatios)) {
        self.0.change_free_ratios(change);
    }

    pub fn set_cycle_interval(self, interval: Option<Duration>) {
        self.0.set_cycle_interval(interval);
    }

    pub fn run_cycle(self, thread: &mut Thread) -> bool {
        thread.blocked(|| self.0.run_cycle())
    }
}
