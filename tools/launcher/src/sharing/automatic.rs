//! `-XX:+AutoCreateSharedArchive`: a run that has no fitting archive leaves one behind, for the next.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Seek};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::OnceLock;

use bromo_cds::cache::CacheEntry;
use bromo_cds::class_list;
use bromo_layout::Bytes;

use super::{class_path_of, dumper, modules_of, training};
use crate::error::{Result, error};
use crate::installation::Installation;
use crate::module_file::library;
use crate::options::{Sharing, VmOptions};

/// What a run has found in the cache.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CacheState {
    UpToDate,
    /// There is no archive, or it is wholly or partly out of date.
    OutOfDate,
    /// The run's options would rule out a new archive too.
    Unusable,
}

static CACHE_STATE: OnceLock<CacheState> = OnceLock::new();

pub(super) fn set_cache_state(state: CacheState) {
    CACHE_STATE.get_or_init(|| state);
}

fn folder() -> Option<PathBuf> {
    dirs::cache_dir().map(|cache| cache.join("bromo/applications"))
}

/// An application is known by its JDK, its paths, and its main class or jar, but not by its arguments.
fn key(jdk: &Installation, options: &VmOptions) -> Vec<u8> {
    let (modules, command) = (modules_of(options), options.properties.get("sun.java.command").unwrap_or_default());
    let main = command.as_bytes().split(|&byte| byte == b' ').next().unwrap_or_default();
    let paths = [class_path_of(options), modules.path.as_deref().unwrap_or_default()].map(std::env::split_paths);
    let paths: Vec<_> =
        paths.into_iter().flatten().map(|path| Path::new(".").join(path)).map(std::path::absolute).collect();
    let paths = paths.iter().flatten().map(|path| path.as_os_str().as_bytes());
    let own = super::own_file().unwrap_or_default();
    let parts = [own.as_os_str(), jdk.home.as_os_str(), &modules.roots].map(OsStr::as_bytes);
    parts.into_iter().chain([main]).chain(paths).collect::<Vec<_>>().join(&0)
}

/// `None` unless the option is on, and there is a program: a main class, or one that embeds the VM.
pub(super) fn cache_entry(jdk: &Installation, options: &VmOptions) -> Option<CacheEntry> {
    let flags = &options.flags;
    let has_program = library().is_some() || options.properties.get("sun.java.command").is_some();
    if !flags.auto_create_shared_archive || options.sharing == Sharing::Off || !has_program {
        return None;
    }
    match flags.shared_archive_file.as_str() {
        "" => Some(CacheEntry::in_folder(&folder()?, &key(jdk, options))),
        named => Some(CacheEntry { archive: std::path::absolute(named).ok()? }),
    }
}

/// Records the run, and starts a dump at its end if that is called for. Nothing here keeps the program from running.
pub(super) fn prepare(jdk: &Installation, options: &mut VmOptions) {
    let Some(entry) = cache_entry(jdk, options) else { return };
    let record = match training::start_record(options) {
        Ok(record) => record,
        Err(failure) => {
            return training::at_exit(move || log::info!(target: "cds", "Not writing an archive: {failure}"));
        }
    };
    let mut command = dumper::command(jdk, class_path_of(options), &modules_of(options), &entry.archive);
    let is_named = !options.flags.shared_archive_file.is_empty();
    command.arg("-XX:+AutoCreateSharedArchive").stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    command.envs((!is_named).then(|| (LIMIT_MARK, options.flags.shared_archive_cache_size.to_string())));
    training::at_exit(move || {
        let mut record = record;
        if !is_due(&entry, &record) {
            return;
        }
        training::finish_record();
        // The library opens files without that flag, and the dump must not hold a port or a pipe.
        let ready = bromo_os::process::close_files_on_exec().and_then(|()| record.rewind());
        match ready.and_then(|()| command.stdin(record).spawn()) {
            Ok(_) => log::info!(target: "cds", "Writing {} in the background", entry.archive.display()),
            Err(cause) => log::info!(target: "cds", "Not writing an archive, since the dump cannot start: {cause}"),
        }
    });
}

fn is_due(entry: &CacheEntry, record: &File) -> bool {
    let is_wanted = match CACHE_STATE.get() {
        None | Some(CacheState::Unusable) => false,
        Some(CacheState::OutOfDate) => true,
        Some(CacheState::UpToDate) => entry.lacks_much_of(&io::read_to_string(record).unwrap_or_default()),
    };
    if is_wanted && let Some(why) = entry.recent_failure() {
        log::info!(target: "cds", "Not writing an archive, since that has failed lately: {why}");
        return false;
    }
    is_wanted
}

/// Tells a dump that its archive lies in the cache, and the limit of that.
const LIMIT_MARK: &str = "BROMO_CACHE_LIMIT";

/// The part of the process that [`prepare`] starts. `dump` makes the archive from a record.
pub(super) fn refresh(jdk: &Installation, archive: &Path, dump: impl FnOnce(&str) -> Result<()>) -> Result<()> {
    let limit = std::env::var(LIMIT_MARK).ok().and_then(|limit| limit.parse().ok()).map(Bytes);
    // The archive is worth making at any priority.
    let _ = bromo_os::thread::lower_priority();
    let newer = io::read_to_string(io::stdin()).map_err(|cause| error!("Cannot read the run's record: {cause}"))?;
    let (entry, default_list) = (CacheEntry { archive: archive.into() }, class_list::default_for(jdk.feature_release));
    let outcome = entry.refresh(default_list, &newer, limit, |record| dump(record).map_err(|failure| failure.0));
    outcome.map_err(|failure| error!("{failure}"))
}
