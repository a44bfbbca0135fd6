//! What the test and benchmark runners share: the JDK, a cached javac, and child processes.
//!
//! It does not depend on the VM, so the runners build quickly and work while the VM is broken.

mod javac;
mod jdk;
mod process;

pub use javac::Javac;
pub use jdk::{Jdk, Setup};
pub use process::{Bytes, Ending, Outcome, execute, shell_line};
