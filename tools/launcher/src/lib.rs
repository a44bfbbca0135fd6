//! A Java virtual machine that takes HotSpot's place under an installed OpenJDK.
//!
//! A start has the same two stages as under `java`. [`command_line`] is the launcher's: it decides what to run, and
//! turns the rest into VM options. [`options`] is the VM's, and is all that a program which embeds the VM needs.

mod error;
pub mod jdk;
mod machine;
pub mod module_file;
mod parts;
pub mod standard_streams;
mod text;
mod usage;

mod argfile;
mod environment;
pub mod xlog;

pub mod installation;
pub mod options;

pub mod command_line;
mod heap_size;
mod optimizer;

pub mod sharing;

pub mod assembly;
pub mod java_home;

pub use bromo_cds as cds;
pub use bromo_gc as gc;
pub use bromo_interpreter as interpreter;
pub use bromo_jit as jit;
pub use bromo_layout as layout;
pub use bromo_runtime as runtime;
pub use bromo_serviceability as serviceability;
pub use environment::Environment;
pub use error::LaunchError;

/// The VM proper, and the parts that it starts from.
pub mod engine {
    pub use bromo_engine::*;

    pub use crate::parts::Parts;
}
