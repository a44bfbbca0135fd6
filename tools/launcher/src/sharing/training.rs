//! Recording what a run uses, for an archive. Classes are logged as they load, and profiles when the process exits.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::{Mutex, Once, PoisonError};

use bromo_cds::profile_line;
use bromo_engine::Vm;

use crate::error::{Result, error};
use crate::options::VmOptions;

type Job = Box<dyn FnOnce() + Send>;

static JOBS: Mutex<Vec<Job>> = Mutex::new(Vec::new());

/// Jobs run in the order in which they were added. They can read the VM's metadata, but not its heap.
/// A forked child does not run them.
pub(super) fn at_exit(job: impl FnOnce() + Send + 'static) {
    extern "C" fn run_jobs() {
        let jobs = std::mem::take(&mut *JOBS.lock().unwrap_or_else(PoisonError::into_inner));
        for job in jobs {
            job();
        }
    }
    static HOOK: Once = Once::new();
    let owner = std::process::id();
    JOBS.lock().unwrap_or_else(PoisonError::into_inner).push(Box::new(move || {
        if owner == std::process::id() {
            job();
        }
    }));
    // SAFETY: the handler needs nothing that an exit takes away.
    HOOK.call_once(|| _ = unsafe { libc::atexit(run_jobs) });
}

/// Has the run recorded in a file without a name, which is not left behind however the process ends.
pub(super) fn start_record(options: &mut VmOptions) -> Result<File> {
    let file = tempfile::tempfile().map_err(|cause| error!("Cannot make a file for the class list: {cause}"))?;
    options.log.list_classes_to(&format!("/proc/self/fd/{}", file.as_raw_fd()));
    Ok(file)
}

/// Adds the profiles to every record of this run.
pub(super) fn finish_record() {
    let profiles = Vm::try_get().map(|vm| vm.compilation.profiles()).unwrap_or_default();
    let mut lines: Vec<_> = profiles.iter().map(|(method, profile)| profile_line::format(method, profile)).collect();
    lines.sort();
    log::info!(target: "cds+record", "{}", lines.join("\n"));
}
