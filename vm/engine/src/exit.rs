//! Ending the process. The files that stand for a running VM are removed however it ends, short of being killed.

use std::fmt;
use std::path::PathBuf;
use std::sync::Once;

use crate::Thread;

/// Each with the id of its process, since a forked child must leave its parent's files alone.
static PATHS: boxcar::Vec<(u32, PathBuf)> = boxcar::Vec::new();

pub fn remove_at_exit(path: PathBuf) {
    static HOOK: Once = Once::new();
    PATHS.push((std::process::id(), path));
    // This is for native code that calls `exit`. Without it, the files merely stay in that case.
    HOOK.call_once(|| _ = bromo_os::process::at_exit(remove_all));
}

/// It takes no lock, so that a crash can call it.
pub(crate) extern "C" fn remove_all() {
    for (_, (owner, path)) in PATHS.iter() {
        if *owner == std::process::id() {
            let _ = std::fs::remove_file(path);
        }
    }
}

/// Ends the process at once. Other threads are still running, so C's exit handlers run only after Java threads stop.
pub fn exit_process(thread: &mut Thread, status: i32) -> ! {
    thread.stop_the_world(|_, _| std::process::exit(status))
}

/// Ends the process because the VM cannot go on, through no bug of its own.
pub fn fatal(message: impl fmt::Display) -> ! {
    eprintln!("Error: {message}");
    remove_all();
    // Exit handlers are skipped because other threads are still running.
    bromo_os::process::exit_immediately(1)
}
