//! A runtime that has only a limit on memory, which a test can change.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bromo_layout::{Bytes, ClassId};
use bromo_runtime::events::Events;
use bromo_runtime::{
    CompilerView, DumpRequest, DumpView, InterpreterFacts, ProcessMemory, Runtime, StoppedWorld, TrainingRun,
};

pub struct LimitedProcess {
    pub limit: AtomicUsize,
}

// SAFETY: it gives no facts for generated code, and lends no view.
unsafe impl Runtime for LimitedProcess {
    fn events(&self) -> &Events {
        Events::detached()
    }

    fn interpreter_facts(&self) -> &InterpreterFacts {
        unreachable!("there is no interpreter")
    }

    unsafe fn stop_the_world(&self, _: &mut dyn FnMut(&dyn StoppedWorld)) {
        unreachable!("only the tests start pauses")
    }

    fn process_memory(&self) -> Option<ProcessMemory> {
        Some(ProcessMemory { limit: Bytes(self.limit.load(Relaxed)), resident: Bytes::ZERO })
    }

    fn with_compiler_view(&self, _: &mut dyn FnMut(&dyn CompilerView)) {
        unreachable!("there is no optimiser")
    }

    fn for_each_class(&self, _: &mut dyn FnMut(ClassId)) {
        unreachable!("there is no dumper")
    }

    fn start_dump(&self, _: &DumpRequest<'_>, _: TrainingRun<'_>) -> Result<Box<dyn DumpView>, String> {
        unreachable!("there is no dumper")
    }
}
