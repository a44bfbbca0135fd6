//! Garbage collectors. `docs/heap.md` describes how they work.
//!
//! [`RegionCollector`] is generational, over equal regions, and is steered by a [`Director`](bromo_runtime::Director)
//! such as [`AdaptiveDirector`]. [`Epsilon`] never collects, and is there to compare with.

mod average;
mod memory;
mod options;
mod parallel;
mod references;
mod tlab_usage;

mod marking;
mod mutator;

mod tlab;

mod heap;

mod full;
mod refinement;
mod young;

mod cycle;
mod director;
mod verify;

mod collector;
mod epsilon;

pub use collector::RegionCollector;
pub use director::AdaptiveDirector;
pub use epsilon::Epsilon;
pub use heap::REGION_SIZE;
pub use options::{HeapOptions, MAX_HEAP, TlabOptions};
