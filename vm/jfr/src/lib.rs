//! The VM's half of Flight Recorder. The JDK's `jdk.jfr` module has the recordings, their settings and the repository.
//! This crate buffers events, writes chunks with their constant pools, takes samples, and records the VM's own events.
//!
//! Nothing here runs or is allocated until the library makes the [`Recorder`].

mod chunk;
mod encoding;
mod settings;
mod storage;
mod types;
#[macro_use]
mod values;

mod constants;
mod library;
mod thread_buffer;

mod recorder;

mod event;
mod output;

mod sampler;

mod background;
mod events;

mod lifecycle;

pub use event::{Event, Span};
pub use events::director::{DIRECTOR_DECISION, EventDescription};
pub use library::Library;
pub use recorder::{Recorder, ticks};
pub use settings::Kind;
pub use thread_buffer::{Positions, ThreadBuffer};
pub use types::{TypeFormat, Types};
pub use values::{Field, ThreadDescription, Value};
