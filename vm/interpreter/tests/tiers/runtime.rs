//! A runtime that has only what an interpreter asks for.

use bromo_layout::ClassId;
use bromo_runtime::events::Events;
use bromo_runtime::{
    CompilerView, DumpRequest, DumpView, InterpreterFacts, ProcessMemory, Runtime, StoppedWorld, TrainingRun,
};

pub struct MockRuntime;

// SAFETY: the facts are those of the classes that the tests make, and it lends no view.
unsafe impl Runtime for MockRuntime {
    fn events(&self) -> &Events {
        Events::detached()
    }

    fn interpreter_facts(&self) -> &InterpreterFacts {
        &crate::machine::FACTS
    }

    unsafe fn stop_the_world(&self, _: &mut dyn FnMut(&dyn StoppedWorld)) {
        unreachable!("only the tests start pauses")
    }

    fn process_memory(&self) -> Option<ProcessMemory> {
        None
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
