//! Typed events. The engine and the subsystems say here what has happened, and logs, records and beans subscribe.
//!
//! A subscriber runs on the thread that publishes, which may hold any lock of the VM or have stopped the world. So
//! it must be brief, and must not touch the Java heap or call back into the VM. The classes and methods that an
//! event names stay loaded only until the subscriber returns. `bromo_engine::ThreadEvents` has the events whose
//! subscribers may run Java code.

mod channel;
mod classes;
mod code;
mod heap;

use std::time::{Duration, Instant};

pub use channel::{Channel, Event, Subscribers, Subscription};
pub use classes::{ClassInitializing, ClassLoaded, ClassRedefined, ClassUnloaded};
pub use code::{
    ArchivedCodeRejected, CodeEvicted, CodeFreed, CodeInstalled, CodeOrigin, CodeRetired, CompilationCancelled,
    CompilationFailed, EntryPoint, InliningDecided, RetirementCause,
};
pub use heap::{
    CycleEnded, CycleStarted, DirectorDecided, EvacuationEnded, FullCollection, HeapStarted, Pause, PauseEnded,
    PauseKind, PauseStarted, RegionChange, RegionCounts, RegionSettings,
};

/// The world has been stopped, and runs again.
#[derive(Clone, Copy, Debug)]
pub struct SafepointEnded {
    pub requested: Instant,
    /// When the last thread stopped.
    pub reached: Instant,
    pub end: Instant,
    /// From the end of the previous safepoint, or from the start of the VM, to `requested`.
    pub since_previous: Duration,
}

/// Declares the channels. An event that borrows is written with the lifetime `'a`.
macro_rules! channels {
    ($($field:ident: $event:ident $(<$borrow:lifetime>)?,)*) => {
        /// One channel for each type of event. [`Runtime::events`](crate::Runtime::events) has those of a VM.
        #[derive(Default)]
        pub struct Events {
            $(pub $field: Channel<channels!(@owned $event $($borrow)?)>,)*
        }

        impl Events {
            /// Channels that no VM uses, for a subsystem that has no [`Runtime`](crate::Runtime) to publish through.
            pub fn detached() -> &'static Self {
                static DETACHED: Events = Events { $($field: Channel::new(),)* };
                &DETACHED
            }
        }

        $(impl Event for channels!(@owned $event $($borrow)?) {
            type Borrowed<'a> = $event $(<$borrow>)?;
        })*
    };
    (@owned $event:ident) => { $event };
    (@owned $event:ident $borrow:lifetime) => { $event<'static> };
}

channels! {
    safepoint_ended: SafepointEnded,

    heap_started: HeapStarted,
    director_decided: DirectorDecided,
    pause_started: PauseStarted,
    evacuation_ended: EvacuationEnded,
    pause_ended: PauseEnded,
    full_collection: FullCollection,
    cycle_started: CycleStarted,
    cycle_ended: CycleEnded,

    class_loaded: ClassLoaded<'a>,
    class_initializing: ClassInitializing,
    class_redefined: ClassRedefined,
    class_unloaded: ClassUnloaded,

    inlining_decided: InliningDecided<'a>,
    code_installed: CodeInstalled<'a>,
    compilation_failed: CompilationFailed<'a>,
    compilation_cancelled: CompilationCancelled,
    archived_code_rejected: ArchivedCodeRejected<'a>,
    code_retired: CodeRetired<'a>,
    code_freed: CodeFreed,
    code_evicted: CodeEvicted,
}
