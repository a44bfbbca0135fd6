//! The contract between the VM and its subsystems.
//!
//! The VM offers a [`Runtime`], which is a sum of narrow views. The subsystems offer [`Collector`], [`Director`],
//! [`Compiler`] and [`InlinePolicy`] in return. Slow paths are `dyn` calls, and hot paths are data: see [`FastPaths`].

mod archive;
mod code;
mod collector;
mod compiler;
mod director;
pub mod events;
mod fast_paths;
mod figures;
mod foreign;
mod inlining;
mod interpreter;
mod monitoring;
mod patterns;
mod profile_plan;
mod stopped_world;
mod stubs;
mod text;
mod training;

pub use archive::{Archive, IMAGE_CHUNK, Section, SectionReader, Sections};
pub use code::{
    Assumption, BoxCache, CompiledCode, ElidedLock, FrameState, Location, Resumption, Safepoint, Scope, ScopeId, Trap,
    TrapReason, VirtualId, VirtualObject,
};
pub use collector::{Cause, Collector, FreeRatios, HeapUsage};
pub use compiler::{
    Bailout, Budget, CompileRequest, Compiler, CompilerView, Constant, KnownClass, KnownFields, ObjectConstant,
    OsrEntry,
};
pub use director::{
    CycleFacts, CycleOrder, Decision, Director, HeapFacts, HeapSize, Verdict, Workload, WorkloadFacts, YoungFacts,
    YoungPlan,
};
pub use fast_paths::{FastPaths, PostBarrier, PreBarrier};
pub use figures::{Figure, Rate, Record, Seconds, Share};
pub use foreign::{ForeignPlace, ForeignSignature};
pub use inlining::{ArgumentFacts, CallSiteFacts, DecidedSite, InlineDecision, InlinePolicy};
pub use interpreter::{BaselineCode, Generated, Interpreter, InterpreterFacts, StubGenerator};
pub use monitoring::{Generations, SpaceUsage};
pub use patterns::{MethodPattern, MethodSet};
pub use profile_plan::plan_profile;
pub use stopped_world::{ReferenceLayout, StoppedWorld};
pub use stubs::{Leaf, SlowPath, Stub};
pub use text::one_line;
pub use training::{Counter, MethodName, MethodProfile};

/// What the VM offers its subsystems. Each method lends one view, for as long as that view holds.
///
/// # Safety
/// Subsystems rely on the views for memory safety, so each must keep its own contract.
pub unsafe trait Runtime: Send + Sync {
    /// Where subsystems publish what happens, and where anyone can subscribe to that.
    fn events(&self) -> &events::Events;

    /// Stops every Java thread at a safepoint, and runs `operation`.
    fn stop_the_world(&self, operation: &mut dyn FnMut(&dyn StoppedWorld));

    /// Runs `compilation` with a view of classes, constants and profiles. What it names stays loaded meanwhile.
    fn with_compiler_view(&self, compilation: &mut dyn FnMut(&dyn CompilerView));

    /// Visits every loaded class.
    fn for_each_class(&self, visit: &mut dyn FnMut(bromo_layout::ClassId));
}
