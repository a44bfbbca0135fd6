//! A Java virtual machine that takes HotSpot's place under an installed OpenJDK.
//!
//! A start has the same two stages as under `java`. [`command_line`] is the launcher's: it decides what to run, and
//! turns the rest into VM options. [`options`] is the VM's, and is all that a program which embeds the VM needs.

pub mod command_line;
mod environment;
mod error;
pub mod installation;
pub mod options;
mod text;
pub mod xlog;

pub use environment::Environment;
pub use error::LaunchError;
