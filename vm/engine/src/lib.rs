//! The VM proper: loading, linking, threads, safepoints, monitors, stack walks and deoptimisation.
//!
//! Code that holds a `&mut Thread` may reach a safepoint, where objects move. So objects are held through [`Handle`]s,
//! and whatever points into the heap borrows the thread. No lock of the engine is held across a safepoint.

pub mod archive;
pub mod classes;
pub mod code_limit;
mod collection;
pub mod compilation;
pub mod continuations;
pub mod events;
pub mod execution;
mod leaves;
pub mod leftovers;
mod library;
pub mod objects;
mod options;
mod panics;
pub mod resolution;
mod services;
pub mod threads;
mod vm;

pub use bromo_objects::{Handle, HandleScope, JavaResult, Thrown, Value};
pub use bromo_threads::ThreadStatus;
pub use events::ThreadEvents;
pub use leaves::math::load_math_library;
pub use library::{BootClass, ClassLibrary, InjectedField, LibraryNames, LinkedCall, Transformed};
pub use options::{Contention, CrashActions, CrashReport, ExecutionMode, Options, Verification};
pub use panics::abort_on_panic;
pub use services::serve_subsystem;
pub use threads::Thread;
pub use vm::{StartError, Subsystems, Vm, exit_process, fatal};

type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
type Set<T> = std::collections::HashSet<T, foldhash::fast::FixedState>;
