//! Files that stand for a running VM, and are removed however it ends, short of being killed.

use std::path::PathBuf;
use std::sync::Once;

static PATHS: boxcar::Vec<PathBuf> = boxcar::Vec::new();

pub fn remove_at_exit(path: PathBuf) {
    static HOOK: Once = Once::new();
    PATHS.push(path);
    // SAFETY: the handler needs nothing that an exit takes away. It is for native code that calls `exit`.
    HOOK.call_once(|| _ = unsafe { libc::atexit(remove_all) });
}

/// It takes no lock, so that a crash can call it.
pub(crate) extern "C" fn remove_all() {
    for (_, path) in PATHS.iter() {
        let _ = std::fs::remove_file(path);
    }
}
