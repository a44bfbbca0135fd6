//! Files that stand for a running VM, and are removed however it ends, short of being killed.

use std::path::PathBuf;
use std::sync::Once;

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
