//! What the engine knows of `java.lang.VirtualThread`.

use bromo_objects::{Field, Reference};

/// The fields of `java.lang.VirtualThread` that the engine uses.
pub struct VirtualThreadLayout {
    pub state: Field<i32>,
    pub states: VirtualThreadStates,
    pub is_notified: Field<bool>,
    /// Of a wait, in milliseconds.
    pub timeout: Field<i64>,
    /// Added by the VM: the object whose monitor it waits for, and whether it is in the table of waiters.
    pub awaited: Field<Reference>,
    pub is_queued: Field<bool>,
}

/// Each pair has the state in which a thread leaves its carrier, and the one that the library then gives it.
#[derive(Clone, Copy)]
pub struct VirtualThreadStates {
    pub running: i32,
    pub blocking: [i32; 2],
    pub waiting: [i32; 2],
    pub timed_waiting: [i32; 2],
}
