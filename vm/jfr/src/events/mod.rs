//! Turning the VM's events into the recorder's. A channel gets a subscriber once a recording has wanted its events.

mod classes;
mod code;
pub(crate) mod director;
mod heap;
pub(crate) mod threads;

use bromo_engine::Thread;
use parking_lot::Mutex;

use crate::settings::Kind;

pub(crate) fn follow(thread: &mut Thread, kind: Kind) {
    use Kind::*;
    static FOLLOWED: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let (family, subscribe): (_, fn(&mut Thread)) = match kind {
        GarbageCollection
        | YoungGarbageCollection
        | OldGarbageCollection
        | GCPhasePause
        | GCPhaseConcurrent
        | GCHeapSummary
        | G1HeapSummary
        | G1GarbageCollection => ("collections", heap::follow_collections),
        ObjectAllocationSample => ("allocations", heap::follow_allocations),
        JavaMonitorEnter | JavaMonitorWait => ("monitors", threads::follow_monitors),
        SafepointBegin | SafepointStateSynchronization | ExecuteVMOperation => {
            ("safepoints", threads::follow_safepoints)
        }
        ClassLoad | ClassDefine => ("classes", classes::follow),
        ClassUnload => ("unloading", classes::follow_unloading),
        Compilation | CompilationFailure | Deoptimization => ("code", code::follow),
        CompilerInlining => ("inlining", code::follow_inlining),
        DirectorDecision => ("director", director::follow),
        _ => return,
    };
    let mut followed = FOLLOWED.lock();
    if !followed.contains(&family) {
        followed.push(family);
        drop(followed);
        subscribe(thread);
    }
}
