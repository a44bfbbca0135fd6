//! The `JVM_*` functions that the JDK's native libraries import. Those for stacks, reflection and signals are with their
//! subjects.

mod archive;
mod class;
mod libraries;
pub(crate) mod loading;
mod modules;
pub(crate) mod properties;
pub(crate) mod references;
pub(crate) mod system;
mod thread;
