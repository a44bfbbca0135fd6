//! Thread states, safepoints, handshakes, parking and the monitor protocol. It knows nothing of classes or frames.
//!
//! The protocols are written against the `sync` module, so the unit tests run the same code under the model checker `loom`.

mod sync;

mod parker;
mod stack;
mod status;

mod control;
pub mod monitor;
pub mod startup_tasks;
mod statistics;

mod list;

#[cfg(test)]
mod models;

pub use control::{Control, ControlData};
pub use list::{LockedList, Member, StopTimes, Stopped, ThreadList};
pub use parker::{Parker, deadline_after, has_passed};
pub use stack::{Stack, spawn, spawn_with, whole_stack_size};
pub use statistics::{AllocationCounter, Contention, ThreadCounts, ThreadStatistics, Waits};
pub use status::ThreadStatus;
