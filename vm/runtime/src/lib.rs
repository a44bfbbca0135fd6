//! The contract between the VM and its subsystems.
//!
//! The VM offers a [`Runtime`]. The subsystems offer [`Interpreter`], [`Collector`], [`Director`], [`Compiler`] with its
//! [`InlinePolicy`], and [`Dumper`] in return. Slow paths are `dyn` calls, and hot paths are data: see [`FastPaths`].
//!
//! Context types, which every layer may mention: [`Runtime`].

mod archive;
mod code;
mod fast_paths;
mod figures;
mod foreign;
pub mod intrinsics;
mod monitoring;
mod native_call;
mod patterns;
mod profile_plan;
mod request;
mod stubs;
mod text;
mod unwinding;
pub mod vector_intrinsics;

mod director;
mod inlining;
mod training;

pub mod events;
mod stopped_world;

mod collector;
mod compiler;

mod dumper;
mod interpreter;

mod runtime;

pub use archive::{Archive, IMAGE_CHUNK, Section, SectionReader, Sections};
pub use code::{
    Assumption, BoxCache, CompiledCode, ElidedLock, FrameState, Location, ObjectConstant, Resumption, Safepoint, Scope,
    ScopeId, Trap, TrapReason, VirtualId, VirtualObject,
};
pub use collector::{Cause, Collector, FreeRatios, HeapUsage};
pub use compiler::{Compiler, CompilerView, Constant, KnownClass, KnownFields};
pub use director::{
    CycleFacts, CycleOrder, Decision, Director, HeapFacts, HeapSize, Verdict, Workload, WorkloadFacts, YoungFacts,
    YoungPlan,
};
pub use dumper::{ArchivedObject, ClassSource, CodeTarget, DumpRequest, DumpView, Dumper, TrainingRun};
pub use fast_paths::{FastPaths, PostBarrier, PreBarrier};
pub use figures::{Figure, Rate, Record, Seconds, Share};
pub use foreign::{ForeignPlace, ForeignSignature};
pub use inlining::{ArgumentFacts, CallSiteFacts, DecidedSite, InlineDecision, InlinePolicy};
pub use interpreter::{BaselineCode, Generated, Interpreter, InterpreterFacts, ProbeFilter, StubGenerator};
pub use intrinsics::Intrinsic;
pub use monitoring::{Generations, SpaceUsage};
pub use native_call::{JniCall, NativeCall, NativeTarget, ThreadRoots};
pub use patterns::{MethodPattern, MethodSet};
pub use profile_plan::plan_profile;
pub use request::{Bailout, Budget, CompileRequest, OsrEntry};
pub use runtime::{ProcessMemory, Runtime};
pub use stopped_world::{ReferenceLayout, StoppedWorld};
pub use stubs::{Leaf, SlowPath, Stub};
pub use text::one_line;
pub use training::{Counter, MethodName, MethodProfile};
pub use unwinding::{may_unwind, without_unwinding};
