//! The VM proper: loading, linking, monitors, stack walks, continuations, tiering and deoptimisation.
//!
//! Code that holds a `&mut Thread` may reach a safepoint, where objects move. So objects are held through [`Handle`]s,
//! and whatever points into the heap borrows the thread. No lock of the engine is held across a safepoint.
//!
//! Each group of modules below is a layer, which uses only those before it.
//!
//! Context types, which every layer may mention: [`Vm`], [`Thread`], [`ThreadData`], [`StoppedThread`].

pub mod errors;
pub mod events;
pub mod exit;
mod hashing;
mod heap;
mod options;
mod panics;
mod stub_table;

mod code;

pub mod stack;

pub mod continuations;
pub mod heap_search;

pub mod monitors;

pub mod classes;

mod collection;
pub mod resolution;

pub mod objects;

pub mod compilation;
mod leaves;

pub mod archive;
pub mod execution;
pub mod redefinition;

mod library;
mod services;
pub mod threads;

mod vm;

pub use bromo_objects::{Handle, HandleScope, JavaResult, Thrown, Value};
pub use bromo_threads::ThreadStatus;
pub use classes::InjectedField;
pub use errors::StartError;
pub use events::ThreadEvents;
pub use execution::debugging;
pub use exit::{exit_process, fatal};
use hashing::{Map, Set};
pub use heap::Heap;
pub use leaves::VectorLevel;
pub use leaves::math::load_math_library;
pub use library::{BootClass, ClassLibrary, LibraryNames, Transformed};
pub use options::{Contention, CrashActions, CrashReport, ExecutionMode, Options, Verification};
pub use panics::abort_on_panic;
pub use resolution::LinkedCall;
pub use services::serve_subsystem;
pub use threads::{StoppedThread, Thread, ThreadData};
pub use vm::{Subsystems, Vm};
