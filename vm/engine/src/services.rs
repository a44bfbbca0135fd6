//! The VM as its subsystems see it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bromo_layout::ClassId;
use bromo_runtime::events::Events;
use bromo_runtime::{
    CompilerView, DumpRequest, DumpView, InterpreterFacts, ProcessMemory, Runtime, StoppedWorld, TrainingRun,
};

use crate::threads::ThreadData;
use crate::{Thread, Vm, collection, compilation, panics};

/// Has the calling thread run while it serves a subsystem. A thread that the VM does not know is attached for that long.
///
/// # Panics
/// If the thread is running already. Its caller may hold pointers into the heap, which `work` would invalidate.
pub fn serve_subsystem<R>(work: impl FnOnce(&mut Thread) -> R) -> R {
    // A subsystem may catch the panic of its own closure, so the thread stops running in any case.
    let serve = |thread: &mut Thread| catch_unwind(AssertUnwindSafe(|| thread.scope(work)));
    let Some(data) = ThreadData::current() else {
        let mut thread = Thread::attach_patiently();
        let result = serve(&mut thread);
        thread.detach();
        return result.unwrap_or_else(|panic| resume_unwind(panic));
    };
    if data.is_running() {
        panics::refuse("a running thread has called the runtime; wrap the call in `Thread::blocked`");
    }
    // SAFETY: it is the calling thread's record, and it is not running.
    let mut thread = unsafe { data.resume() };
    let result = serve(&mut thread);
    thread.suspend();
    result.unwrap_or_else(|panic| resume_unwind(panic))
}

// SAFETY: the facts and the views are the engine's own, and each view is lent only while it holds.
unsafe impl Runtime for Vm {
    fn events(&self) -> &Events {
        &self.events
    }

    fn interpreter_facts(&self) -> &InterpreterFacts {
        self.compilation.facts()
    }

    unsafe fn stop_the_world(&self, operation: &mut dyn FnMut(&dyn StoppedWorld)) {
        serve_subsystem(|thread| collection::with_stopped_world(thread, operation));
    }

    fn process_memory(&self) -> Option<ProcessMemory> {
        self.options.process_memory.map(|read| read())
    }

    fn with_compiler_view(&self, query: &mut dyn FnMut(&dyn CompilerView)) {
        serve_subsystem(|thread| compilation::with_view(thread, query));
    }

    fn for_each_class(&self, visit: &mut dyn FnMut(ClassId)) {
        serve_subsystem(|thread| {
            for class in thread.loaded_classes() {
                visit(class);
            }
        });
    }

    fn start_dump(&self, request: &DumpRequest<'_>, training: TrainingRun<'_>) -> Result<Box<dyn DumpView>, String> {
        if !self.options.is_dumping || ThreadData::current().is_none() {
            return Err("this VM was not started for a dump, by this thread".into());
        }
        serve_subsystem(|thread| self.library.start_dump(thread, request, training))
    }
}
