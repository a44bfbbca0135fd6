//! Finding, using and making archives.

mod automatic;
pub(crate) mod dumper;
mod training;

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Instant;

use automatic::CacheState;
use bromo_cds::cache::CacheEntry;
use bromo_cds::{ArchiveFile, Identity, Rejection};
use bromo_engine::{Contention, Verification};
use bromo_jdk::Settings;
use bromo_jdk::archive::{self, ModuleOptions};
use bromo_runtime::{Archive, Section};
pub use dumper::dump_with;

use crate::error::{Result, error};
use crate::installation::Installation;
use crate::module_file::library;
use crate::options::{Sharing, VmOptions};
use crate::text::prefixed;

/// The archived objects are old, and may take so small a part of the heap.
const IMAGES_IN_HEAP: usize = 8;

/// Finding it takes the system loader's lock, so it is best asked for before other threads load libraries.
pub(crate) static BUILD_ID: LazyLock<&[u8]> = LazyLock::new(|| buildid::build_id().unwrap_or_default());

fn identity(jdk: &Installation) -> Identity {
    let size = fs::metadata(jdk.home.join("lib/modules")).map_or(0, |modules| modules.len());
    let jdk =
        [jdk.home.as_os_str().as_bytes(), &fs::read(jdk.home.join("release")).unwrap_or_default(), &size.to_le_bytes()]
            .join(&0);
    Identity { build: BUILD_ID.to_vec(), jdk }
}

fn own_file() -> Option<PathBuf> {
    library().map(Path::to_owned).or_else(|| std::env::current_exe().ok())
}

/// Where the default archive may be: in a created JDK or else beside the VM's own file, and in the user's cache.
fn default_paths(jdk: &Installation) -> impl Iterator<Item = PathBuf> {
    let home = jdk.home.file_name().unwrap_or_default().to_string_lossy();
    let name = format!("{}-{}-{home}.jsa", if library().is_some() { "libjvm" } else { "bromo" }, jdk.feature_release);
    let own = own_file();
    let beside = match own.as_deref().and_then(Path::parent) {
        Some(folder) if folder.starts_with(&jdk.home) => jdk.archive_folder(),
        folder => folder.map(Path::to_owned),
    };
    let cache = std::iter::once_with(|| dirs::cache_dir().map(|cache| cache.join("bromo")));
    beside
        .into_iter()
        .chain(cache.flatten().filter(|cache| !cache.starts_with(&jdk.home)))
        .map(move |folder| folder.join(&name))
}

fn obstacle(archive: &ArchiveFile, options: &VmOptions, settings: &Settings) -> Option<String> {
    let least_heap = (IMAGES_IN_HEAP * archive.section(Section::Heap).len()) as u64;
    match &options.flags {
        _ if !bromo_layout::address_space::suits_archives() => Some("other mappings at its addresses".into()),
        flags if flags.max_heap_size.is_some_and(|size| size < least_heap) => Some("so small a heap".into()),
        flags if !flags.dump_loaded_class_list.is_empty() => Some("-XX:DumpLoadedClassList".into()),
        flags if flags.contention() != Contention::DEFAULT => Some("other padding for @Contended".into()),
        _ if options.disable_finalization => Some("--finalization=disabled".into()),
        _ if options.verification == Verification::All => Some("-Xverify:all".into()),
        _ => archive::obstacle(settings, archive),
    }
}

/// Why a run goes without an archive.
enum Refusal {
    /// Something about the run, under which no archive would do.
    Obstacle(String),
    Rejected(Rejection),
    Missing,
}

/// Who has chosen an archive's path.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    User,
    Default,
    Automatic,
}

fn open(
    path: &Path,
    choice: Choice,
    jdk: &Installation,
    options: &VmOptions,
    settings: &mut Settings,
) -> std::result::Result<ArchiveFile, Refusal> {
    let archive =
        ArchiveFile::open(path, &identity(jdk), choice != Choice::User).map_err(|rejection| match rejection {
            Rejection::Unreadable(cause) if choice != Choice::User && cause.kind() == io::ErrorKind::NotFound => {
                Refusal::Missing
            }
            rejection => Refusal::Rejected(rejection),
        })?;
    if let Some(obstacle) = obstacle(&archive, options, settings) {
        return Err(Refusal::Obstacle(obstacle));
    }
    let changed = archive::check_inputs(settings, &archive, choice == Choice::Automatic);
    settings.changed_jars = changed.map_err(|difference| Refusal::Rejected(Rejection::Stale(difference)))?;
    log::info!(target: "cds", "Using {}", path.display());
    Ok(archive)
}

/// The archive that an earlier run has left, if it will do at least in part.
fn find_automatic(
    jdk: &Installation,
    options: &VmOptions,
    settings: &mut Settings,
    entry: &CacheEntry,
) -> Option<ArchiveFile> {
    let (opened, path) = (open(&entry.archive, Choice::Automatic, jdk, options, settings), entry.archive.display());
    automatic::set_cache_state(match &opened {
        Ok(_) => {
            entry.note_use();
            if settings.changed_jars.is_empty() { CacheState::UpToDate } else { CacheState::OutOfDate }
        }
        Err(Refusal::Obstacle(obstacle)) => {
            log::info!(target: "cds", "Not using {path}, because of {obstacle}");
            CacheState::Unusable
        }
        // The file is somebody's, and is not written over.
        Err(Refusal::Rejected(rejection @ Rejection::NotAnArchive))
            if !options.flags.shared_archive_file.is_empty() =>
        {
            let _ = writeln!(io::stderr(), "Warning: the archive {path} cannot be used or replaced: {rejection}");
            CacheState::Unusable
        }
        Err(Refusal::Rejected(rejection)) => {
            log::info!(target: "cds", "Not using {path}, since {rejection}");
            CacheState::OutOfDate
        }
        Err(Refusal::Missing) => {
            log::info!(target: "cds", "There is no {path} yet");
            if settings.agents.is_empty() { CacheState::OutOfDate } else { CacheState::Unusable }
        }
    });
    opened.ok()
}

/// The archive to start from, if there is one that will do.
pub(crate) fn find(
    jdk: &Installation,
    options: &VmOptions,
    settings: &mut Settings,
) -> Result<Option<Box<dyn Archive>>> {
    if options.sharing == Sharing::Off {
        return Ok(None);
    }
    let entry = automatic::cache_entry(jdk, options);
    if let Some(archive) = entry.as_ref().and_then(|entry| find_automatic(jdk, options, settings, entry)) {
        return Ok(Some(Box::new(archive)));
    }
    let named =
        Some(&options.flags.shared_archive_file).filter(|path| !path.is_empty() && entry.is_none()).map(PathBuf::from);
    let (is_required, choice) =
        (options.sharing == Sharing::On, if named.is_some() { Choice::User } else { Choice::Default });
    let defaults = named.is_none().then(|| default_paths(jdk)).into_iter().flatten();
    let mut complaint = None;
    for path in named.into_iter().chain(defaults) {
        match open(&path, choice, jdk, options, settings) {
            Ok(archive) => return Ok(Some(Box::new(archive))),
            Err(Refusal::Obstacle(obstacle)) => {
                log::info!(target: "cds", "Not using {}, because of {obstacle}", path.display());
                return Ok(None);
            }
            Err(Refusal::Missing) => {}
            Err(Refusal::Rejected(rejection)) => {
                complaint.get_or_insert(format!("the archive {} cannot be used: {rejection}", path.display()));
            }
        }
    }
    match complaint {
        Some(complaint) if is_required => return Err(error!("{complaint}")),
        Some(complaint) => _ = writeln!(io::stderr(), "Warning: {complaint}"),
        None if is_required => return Err(error!("There is no archive. Make one with -Xshare:dump")),
        None => {}
    }
    Ok(None)
}

/// Whether the main class is likely to be read from a jar, and not from an application's archive.
pub fn will_open_jar(options: &VmOptions) -> bool {
    let first = std::env::split_paths(class_path_of(options)).next();
    options.flags.shared_archive_file.is_empty() && first.is_some_and(|path| path.extension() == Some("jar".as_ref()))
}

/// `-Xshare:dump`
pub fn dump(jdk: &Installation, options: &VmOptions) -> Result<()> {
    if let Some(outcome) = dumper::serve(jdk, options) {
        return outcome;
    }
    let (list, archive) = (&options.flags.shared_class_list_file, &options.flags.shared_archive_file);
    let default = || default_paths(jdk).find(|path| can_write_beside(path));
    let path = Some(archive.into()).filter(|_| !archive.is_empty()).or_else(default);
    let path = path.ok_or_else(|| error!("There is no folder for the archive"))?;
    options.log.install(Instant::now())?;
    let source = if list.is_empty() { "the default list" } else { list };
    log::info!(target: "cds", "Loading classes to share from {source}, for the JDK in {}", jdk.home.display());
    let mut command = dumper::command(jdk, class_path_of(options), &modules_of(options), &path);
    dumper::run(command.arg(prefixed("-XX:SharedClassListFile=", list)))?;
    writeln!(io::stdout(), "Wrote {}", path.display()).or(Ok(()))
}

fn class_path_of(options: &VmOptions) -> &OsStr {
    options.properties.get("java.class.path").unwrap_or_default()
}

fn modules_of(options: &VmOptions) -> ModuleOptions {
    ModuleOptions::from_properties(options.properties.iter())
}

/// Starts the records that the options ask for. At the process's exit they are finished, and archives made from them.
pub(crate) fn prepare(jdk: &Installation, options: &mut VmOptions) -> Result<()> {
    let archive = PathBuf::from(&options.flags.archive_classes_at_exit);
    let is_dumped = !archive.as_os_str().is_empty();
    if !is_dumped && options.flags.dump_loaded_class_list.is_empty() {
        automatic::prepare(jdk, options);
        return Ok(());
    }
    training::at_exit(training::finish_record);
    options.flags.auto_create_shared_archive = false;
    if is_dumped {
        let mut command = dumper::command(jdk, class_path_of(options), &modules_of(options), &archive);
        command.arg("-XX:SharedClassListFile=/dev/stdin").stdin(training::start_record(options)?);
        options.sharing = Sharing::Off;
        training::at_exit(move || {
            if let Err(failure) = dumper::run(&mut command) {
                let _ = writeln!(io::stderr(), "Warning: no archive was written: {failure}");
            }
        });
    }
    Ok(())
}

fn can_write_beside(path: &Path) -> bool {
    path.parent().is_some_and(|folder| fs::create_dir_all(folder).is_ok() && tempfile::tempfile_in(folder).is_ok())
}
