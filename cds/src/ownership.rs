//! Which files can be trusted although the user has not named them.

use std::fs;
use std::os::unix::fs::MetadataExt;

/// Whether only this user or root can have written the file.
pub(crate) fn is_own(status: &fs::Metadata) -> bool {
    // SAFETY: `geteuid` cannot fail.
    [0, unsafe { libc::geteuid() }].contains(&status.uid()) && status.mode() & 0o022 == 0
}
