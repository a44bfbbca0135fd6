//! What a thread is doing, as Java code sees it.

/// The values of `Thread.threadStatus`, as JVMTI defines them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum ThreadStatus {
    New = 0,
    Terminated = 0x002,
    Runnable = 0x005,
    Sleeping = 0x0e1,
    Waiting = 0x191,
    TimedWaiting = 0x1a1,
    Parked = 0x291,
    TimedParked = 0x2a1,
    Blocked = 0x401,
}
