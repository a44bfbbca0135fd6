//! What the VM offers its subsystems.

use bromo_layout::{Bytes, ClassId};

use crate::events::Events;
use crate::{CompilerView, DumpRequest, DumpView, InterpreterFacts, StoppedWorld, TrainingRun};

/// The services of a VM. They are all that a subsystem knows of it.
///
/// # Panics
/// The methods that take a closure or return a view attach the calling thread, or have it run, for as long as they need.
/// So they panic on a thread that is running already: one that holds a `Thread`, or is inside a pause or inside
/// [`for_each_class`](Self::for_each_class). A subsystem's own threads, compiler threads and a dumper may call them.
///
/// # Safety
/// Subsystems rely on the facts and the views for memory safety, so each must keep its own contract.
pub unsafe trait Runtime: Send + Sync {
    /// For all: where subsystems publish what happens, and where anyone can subscribe to that.
    fn events(&self) -> &Events;

    /// For the interpreter: the classes, fields and barriers that generated code has to know.
    fn interpreter_facts(&self) -> &InterpreterFacts;

    /// For the heap: stops every Java thread at a safepoint, and runs `operation`.
    ///
    /// # Safety
    /// `operation` leaves the roots and the heap as a [`Collector`](crate::Collector) must, and keeps no reference.
    unsafe fn stop_the_world(&self, operation: &mut dyn FnMut(&dyn StoppedWorld));

    /// For the director: the memory of the whole process, read anew at each call. `None` if the heap is not to follow it.
    fn process_memory(&self) -> Option<ProcessMemory>;

    /// For the inliner: runs `query` with a view of classes, constants and profiles. What it names stays loaded meanwhile.
    fn with_compiler_view(&self, query: &mut dyn FnMut(&dyn CompilerView));

    /// For the dumper: visits every loaded class. In a dump the order is reproducible, and no class is unloaded.
    fn for_each_class(&self, visit: &mut dyn FnMut(ClassId));

    /// For the dumper: boots the class library, and returns the view through which an archive is made.
    /// It fails unless the VM was started for a dump, by the calling thread, and has not booted yet.
    fn start_dump(&self, request: &DumpRequest<'_>, training: TrainingRun<'_>) -> Result<Box<dyn DumpView>, String>;
}

#[derive(Clone, Copy, Debug)]
pub struct ProcessMemory {
    /// What the machine or the control group allows.
    pub limit: Bytes,
    /// What counts against the limit.
    pub resident: Bytes,
}
