//! Garbage collectors. `docs/heap.md` describes how they work.
//!
//! [`RegionCollector`] is generational, over equal regions, and is steered by a [`Director`](bromo_runtime::Director)
//! such as [`ThroughputDirector`]. [`Epsilon`] never collects, and is there to compare with.

mod collector;
mod director;
mod epsilon;
mod full;
mod heap;
mod memory;
mod options;
mod references;
mod tlab;
mod verify;
mod x64;
mod young;

pub use collector::RegionCollector;
pub use director::ThroughputDirector;
pub use epsilon::Epsilon;
pub use options::{HeapOptions, MAX_HEAP};
