//! The folder in which the JDK's tools and a VM meet.

/// Where the tools look for a VM's files, whatever `java.io.tmpdir` says.
pub(crate) const SHARED_FOLDER: &str = "/tmp";

/// The user whose files there can be trusted.
pub(crate) fn own_user() -> libc::uid_t {
    // SAFETY: `geteuid` has no preconditions.
    unsafe { libc::geteuid() }
}
