//! Garbage collectors. `docs/heap.md` describes how they work.
//!
//! [`RegionCollector`] is generational, over equal regions, and is steered by a [`Director`](bromo_runtime::Director)
//! such as [`AdaptiveDirector`]. [`Epsilon`] never collects, and is there to compare with.

mod average;
mod collector;
mod cycle;
mod director;
mod epsilon;
mod full;
mod heap;
mod marking;
mod memory;
mod mutator;
mod options;
mod parallel;
mod references;
mod refinement;
mod tlab;
mod verify;
mod x64;
mod young;

pub use collector::RegionCollector;
pub use director::AdaptiveDirector;
pub use epsilon::Epsilon;
pub use heap::REGION_SIZE;
pub use options::{HeapOptions, MAX_HEAP, ProcessMemory, TlabOptions};
