//! Finding, using and making archives.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex};

use bromo_cds::class_list::{self, ClassList};
use bromo_cds::{ArchiveFile, Identity, Rejection};
use bromo_engine::{Contention, ExecutionMode, Options, Parts, Verification, Vm};
use bromo_gc::{Epsilon, HeapOptions};
use bromo_jdk::snapshot::{self, Contents, ModuleOptions};
use bromo_jdk::{Jdk, Settings};
use bromo_layout::Bytes;
use bromo_runtime::{Archive, Section};

use crate::Environment;
use crate::command_line::Tool;
use crate::error::{Result, error};
use crate::installation::Installation;
use crate::module_file::library;
use crate::options::{Sharing, VmOptions};
use crate::text::prefixed;

/// Tells the process that [`dump`] starts from the one that the user started. Its value has the root modules.
const DUMPER_MARK: &str = "BROMO_DUMPER";
/// HotSpot's list for a large application has a few megabytes.
const MAX_LIST_SIZE: Bytes = Bytes::mib(64);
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

/// Where the default archive may be: in a created JDK or else beside the VM's own file, and in the user's cache.
fn default_paths(jdk: &Installation) -> impl Iterator<Item = PathBuf> {
    let home = jdk.home.file_name().unwrap_or_default().to_string_lossy();
    let name = format!("{}-{}-{home}.jsa", if library().is_some() { "libjvm" } else { "bromo" }, jdk.feature_release);
    let own = library().map(Path::to_owned).or_else(|| std::env::current_exe().ok());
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
        flags if flags.max_heap_size.is_some_and(|size| size < least_heap) => Some("so small a heap".into()),
        flags if !flags.dump_loaded_class_list.is_empty() => Some("-XX:DumpLoadedClassList".into()),
        flags if flags.contention() != Contention::DEFAULT => Some("other padding for @Contended".into()),
        _ if options.disable_finalization => Some("--finalization=disabled".into()),
        _ if options.verification == Verification::All => Some("-Xverify:all".into()),
        _ => snapshot::obstacle(settings, archive.section(Section::Properties)),
    }
}

/// The archive to start from, if there is one that will do.
pub(crate) fn find(jdk: &Installation, options: &VmOptions, settings: &Settings) -> Result<Option<Box<dyn Archive>>> {
    if options.sharing == Sharing::Off {
        return Ok(None);
    }
    let named = Some(PathBuf::from(&options.flags.shared_archive_file)).filter(|path| !path.as_os_str().is_empty());
    let (is_required, identity) = (options.sharing == Sharing::On, identity(jdk));
    let mut complaint = None;
    for path in named.clone().into_iter().chain(named.is_none().then(|| default_paths(jdk)).into_iter().flatten()) {
        let opened = ArchiveFile::open(&path, &identity, named.is_none())
            .and_then(|archive| snapshot::check_inputs(settings, &archive).map(|()| archive).map_err(Rejection::Stale));
        match opened.map(|archive| (obstacle(&archive, options, settings), archive)) {
            Ok((None, archive)) => {
                log::info!(target: "cds", "Using {}", path.display());
                return Ok(Some(Box::new(archive)));
            }
            Ok((Some(obstacle), _)) => {
                log::info!(target: "cds", "Not using {}, because of {obstacle}", path.display());
                return Ok(None);
            }
            Err(Rejection::Unreadable(cause)) if named.is_none() && cause.kind() == io::ErrorKind::NotFound => {}
            Err(rejection) => {
                _ = complaint.get_or_insert(format!("the archive {} cannot be used: {rejection}", path.display()))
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
    let (list, archive) = (&options.flags.shared_class_list_file, &options.flags.shared_archive_file);
    let mut modules = modules_of(options);
    if let Some(roots) = std::env::var_os(DUMPER_MARK) {
        modules.roots = roots;
        return dump_here(jdk, list, class_path_of(options), modules, Path::new(archive));
    }
    let default = || default_paths(jdk).find(|path| can_write_beside(path));
    let path = Some(archive.into()).filter(|_| !archive.is_empty()).or_else(default);
    let path = path.ok_or_else(|| error!("There is no folder for the archive"))?;
    dump_apart(jdk, Path::new(list), class_path_of(options), &modules, &path)?;
    writeln!(io::stdout(), "Wrote {}", path.display()).or(Ok(()))
}

fn class_path_of(options: &VmOptions) -> &OsStr {
    options.properties.get("java.class.path").unwrap_or_default()
}

fn modules_of(options: &VmOptions) -> ModuleOptions {
    ModuleOptions::from_properties(options.properties.iter())
}

/// The work is done by another process of this VM, so that nothing of this one's surroundings gets into it.
fn dump_apart(
    jdk: &Installation,
    list: &Path,
    class_path: &OsStr,
    modules: &ModuleOptions,
    archive: &Path,
) -> Result<()> {
    let mut dumper = match library() {
        Some(library) => stock_launcher(jdk, library),
        None if Tool::run_as(&Environment::of_process()).is_some() => Command::new(jdk.home.join("bin/java")),
        None => Command::new("/proc/self/exe"),
    };
    dumper
        .args([prefixed("-XX:SharedClassListFile=", list), prefixed("-XX:SharedArchiveFile=", archive)])
        .args([prefixed("-Djava.class.path=", class_path), "-Xshare:dump".into()])
        .args(modules.path.iter().map(|path| prefixed("--module-path=", path)))
        .env_clear()
        .envs([("JAVA_HOME", jdk.home.as_os_str()), (DUMPER_MARK, &modules.roots)]);
    run_dump(&mut dumper)
}

/// The JDK's own `java`, with `library` for its VM.
pub(crate) fn stock_launcher(jdk: &Installation, library: &Path) -> Command {
    let mut java = Command::new(jdk.base().join("bin/java"));
    java.env_clear().arg(prefixed("-XXaltjvm=", library.parent().unwrap_or(library)));
    java.arg(prefixed("-Djava.home=", &jdk.home));
    java
}

pub(crate) fn run_dump(dumper: &mut Command) -> Result<()> {
    let output = dumper.stdin(Stdio::null()).output().map_err(|cause| error!("Cannot start the dump: {cause}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    match complaint.trim().strip_prefix("Error: ") {
        _ if output.status.success() => Ok(()),
        Some(message) => Err(error!("{message}")),
        None => Err(error!("The dump failed, with {}. {complaint}", output.status)),
    }
}

/// `-XX:ArchiveClassesAtExit`: lists what this run uses, and dumps that when the process exits.
pub fn archive_at_exit(jdk: &Installation, options: &mut VmOptions) -> Result<()> {
    type Job = Box<dyn FnOnce() -> Result<()> + Send>;
    static JOB: Mutex<Option<Job>> = Mutex::new(None);
    extern "C" fn run_job() {
        if let Some(Err(failure)) = JOB.lock().ok().and_then(|mut job| job.take()).map(|job| job()) {
            let _ = writeln!(io::stderr(), "Warning: no archive was written: {failure}");
        }
    }

    let archive = PathBuf::from(&options.flags.archive_classes_at_exit);
    let folder = tempfile::tempdir().map_err(|cause| error!("Cannot make a folder for the class list: {cause}"))?;
    let (jdk, class_path, list) = (jdk.clone(), class_path_of(options).to_owned(), folder.path().join("classes"));
    options.log.list_classes_to(&list.to_string_lossy());
    options.sharing = Sharing::Off;
    let modules = modules_of(options);
    let job = move || dump_apart(&jdk, &list, &class_path, &modules, &archive).map(|()| drop(folder));
    JOB.lock().into_iter().zip([job]).for_each(|(mut slot, job)| *slot = Some(Box::new(job)));
    // SAFETY: the handler needs nothing of the VM, whose threads have stopped by then.
    unsafe { libc::atexit(run_job) };
    Ok(())
}

fn can_write_beside(path: &Path) -> bool {
    path.parent().is_some_and(|folder| fs::create_dir_all(folder).is_ok() && tempfile::tempfile_in(folder).is_ok())
}

fn read_list(path: &str) -> io::Result<String> {
    let mut file = fs::File::open(path)?.take(MAX_LIST_SIZE.0 as u64 + 1);
    let text = io::read_to_string(&mut file)?;
    if file.limit() == 0 { Err(io::Error::other("it is larger than 64 MiB")) } else { Ok(text) }
}

fn dump_here(jdk: &Installation, list: &str, class_path: &OsStr, modules: ModuleOptions, path: &Path) -> Result<()> {
    let text = match list {
        "" => class_list::default_for(jdk.feature_release).into(),
        _ => read_list(list).map_err(|cause| error!("Cannot read the class list {list}: {cause}"))?,
    };
    let list = ClassList::parse(&text);
    let heap = HeapOptions::new(Bytes::mib(2048), 1);
    let mut thread = Vm::start(Parts {
        options: Options { mode: ExecutionMode::Interpret, is_dumping: true, ..Options::default() },
        library: Jdk::open(snapshot::dump_settings(jdk.home.clone(), jdk.feature_release))
            .map_err(|cause| error!("{cause}"))?,
        collector: Box::new(Epsilon::new(heap).map_err(|cause| error!("Could not reserve the heap: {cause}"))?),
        compiler: None,
        archive: None,
    })
    .map_err(|cause| error!("{cause}"))?;
    let contents = Contents {
        class_path,
        modules,
        classes: list.classes.iter().map(String::as_str).collect(),
        lambdas: list.lambdas.iter().map(|words| words.each_ref().map(String::as_str)).collect(),
    };
    let snapshot =
        snapshot::dump(&mut thread, &contents).map_err(|cause| error!("The heap cannot be archived: {cause}"))?;
    bromo_cds::write(path, &identity(jdk), &snapshot)
        .map_err(|cause| error!("Cannot write {}: {cause}", path.display()))
}
