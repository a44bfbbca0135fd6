//! The attach mechanism, through which `jcmd` and the JDK's other tools reach a running VM.

pub(crate) mod listener;
mod requests;

use std::sync::OnceLock;

/// Requests from tools wait for this.
static BOOTED: OnceLock<()> = OnceLock::new();

/// Lets requests be answered from now on.
pub(crate) fn note_boot() {
    BOOTED.get_or_init(|| ());
}
