//! The process that makes an archive. It is one of its own, so that nothing of a run's surroundings gets into it.

use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::{Command, Stdio};

use bromo_cds::ListDumper;
use bromo_cds::class_list::{self, ClassList};
use bromo_engine::{ExecutionMode, Options, Vm};
use bromo_gc::{Epsilon, HeapOptions, RegionCollector};
use bromo_jdk::Jdk;
use bromo_jdk::archive::{self, ModuleOptions};
use bromo_layout::Bytes;
use bromo_runtime::{CodeTarget, DumpRequest, Dumper};

use super::{automatic, class_path_of, modules_of};
use crate::Environment;
use crate::command_line::Tool;
use crate::error::{Result, error};
use crate::installation::Installation;
use crate::module_file::library;
use crate::optimizer::optimizer;
use crate::options::VmOptions;
use crate::parts::Parts;
use crate::text::prefixed;

/// Tells that process from one that the user started. Its value has the root modules.
const MARK: &str = "BROMO_DUMPER";

/// The caller adds the class list.
pub(super) fn command(jdk: &Installation, class_path: &OsStr, modules: &ModuleOptions, archive: &Path) -> Command {
    let mut dumper = match library() {
        Some(library) => stock_launcher(jdk, library),
        None if Tool::run_as(&Environment::of_process()).is_some() => Command::new(jdk.home.join("bin/java")),
        None => Command::new("/proc/self/exe"),
    };
    dumper
        .args([prefixed("-XX:SharedArchiveFile=", archive), prefixed("-Djava.class.path=", class_path)])
        .arg("-Xshare:dump")
        .args(modules.path.iter().map(|path| prefixed("--module-path=", path)))
        .env_clear()
        .envs([("JAVA_HOME", jdk.home.as_os_str()), (MARK, &modules.roots)])
        .stdin(Stdio::null());
    dumper
}

/// The JDK's own `java`, with `library` for its VM.
pub(crate) fn stock_launcher(jdk: &Installation, library: &Path) -> Command {
    let mut java = Command::new(jdk.base().join("bin/java"));
    java.env_clear().arg(prefixed("-XXaltjvm=", library.parent().unwrap_or(library)));
    java.arg(prefixed("-Djava.home=", &jdk.home));
    java
}

pub(crate) fn run(dumper: &mut Command) -> Result<()> {
    let output = dumper.output().map_err(|cause| error!("Cannot start the dump: {cause}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    match complaint.trim().strip_prefix("Error: ") {
        _ if output.status.success() => Ok(()),
        Some(message) => Err(error!("{message}")),
        None => Err(error!("The dump failed, with {}. {complaint}", output.status)),
    }
}

/// Makes the archive, if this is the process for that.
pub(super) fn serve(jdk: &Installation, options: &VmOptions) -> Option<Result<()>> {
    let modules = ModuleOptions { roots: std::env::var_os(MARK)?, ..modules_of(options) };
    let archive = Path::new(&options.flags.shared_archive_file);
    let dump = |text: &str| {
        let dumper = ListDumper { list: ClassList::parse(text) };
        dump_here(jdk, &dumper, class_path_of(options), &modules, archive)
    };
    Some(match options.flags.shared_class_list_file.as_str() {
        _ if options.flags.auto_create_shared_archive => automatic::refresh(jdk, archive, dump),
        "" => dump(class_list::default_for(jdk.feature_release)),
        list => class_list::read(list.as_ref())
            .map_err(|cause| error!("Cannot read the class list {list}: {cause}"))
            .and_then(|text| dump(&text)),
    })
}

/// Has `dumper` make an archive for the class path and the modules in `options`, and writes it to `path`.
///
/// This starts the process's only VM, which cannot run a program afterwards. So call it in a process of its own, with no
/// environment but `JAVA_HOME` and no terminal. The archive can be used only by the executable that has made it.
pub fn dump_with(dumper: &dyn Dumper, jdk: &Installation, options: &VmOptions, path: &Path) -> Result<()> {
    dump_here(jdk, dumper, class_path_of(options), &modules_of(options), path)
}

/// The class library takes its encodings from the locale and the terminal, and an archive would keep them.
fn check_surroundings() -> Result<()> {
    let names_locale = |name: &OsStr| name == "LANG" || name.as_encoded_bytes().starts_with(b"LC_");
    if std::env::vars_os().any(|(name, _)| names_locale(&name)) {
        return Err(error!("A dump cannot run with LANG or an LC_ variable set"));
    }
    if io::stdin().is_terminal() || io::stdout().is_terminal() || io::stderr().is_terminal() {
        return Err(error!("A dump cannot run on a terminal"));
    }
    Ok(())
}

fn dump_here(
    jdk: &Installation,
    dumper: &dyn Dumper,
    class_path: &OsStr,
    modules: &ModuleOptions,
    path: &Path,
) -> Result<()> {
    check_surroundings()?;
    let heap = HeapOptions::new(Bytes::mib(2048), 1);
    let mut thread = Vm::start(Parts {
        options: Options { mode: ExecutionMode::Interpret, is_dumping: true, ..Options::default() },
        library: Jdk::open(archive::dump_settings(jdk.home.clone(), jdk.feature_release))
            .map_err(|cause| error!("{cause}"))?,
        collector: Box::new(Epsilon::new(heap).map_err(|cause| error!("Could not reserve the heap: {cause}"))?),
        compiler: None,
        archive: None,
    })
    .map_err(|cause| error!("{cause}"))?;
    let compiler = optimizer(&VmOptions::default());
    let request = DumpRequest {
        class_path,
        module_path: modules.path.as_deref(),
        root_modules: &modules.roots,
        code_target: Some(CodeTarget { compiler: &compiler, fast_paths: RegionCollector::FAST_PATHS }),
    };
    let sections =
        thread.run_dumper(dumper, &request).map_err(|cause| error!("The heap cannot be archived: {cause}"))?;
    bromo_cds::write(path, &super::identity(jdk), &sections)
        .map_err(|cause| error!("Cannot write {}: {cause}", path.display()))
}
