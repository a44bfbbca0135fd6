//! What can be set about the class library's side of the VM.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use bromo_layout::Bytes;

use crate::FlagSource;

#[derive(Clone, Debug)]
pub struct Settings {
    /// `java.home`
    pub home: PathBuf,
    /// One of [`SUPPORTED_RELEASES`](crate::SUPPORTED_RELEASES).
    pub release: u32,
    /// The JDK's full version. Libraries expect the VM to have the same.
    pub version: String,
    /// System properties, which take precedence over the VM's own.
    pub properties: Vec<(String, OsString)>,
    /// What `RuntimeMXBean.getInputArguments` reports.
    pub input_arguments: Vec<OsString>,
    /// How many there are at the start.
    pub processors: usize,
    /// Tells how many there are now, if that can change.
    pub count_processors: Option<fn() -> usize>,
    /// Whether the library reports the limits of control groups.
    pub follows_container: bool,
    pub assertions: Assertions,
    /// Folders and jars that the boot loader searches for classes outside its modules.
    pub boot_class_path_append: Vec<PathBuf>,
    /// For a module, folders and jars that come before its own classes.
    pub patched_modules: Vec<(String, Vec<PathBuf>)>,
    /// Leaves `SIGHUP`, `SIGINT`, `SIGQUIT` and `SIGTERM` alone, and calls no Java handler of any signal.
    pub reduce_signal_usage: bool,
    pub disable_explicit_gc: bool,
    pub is_explicit_gc_concurrent: bool,
    /// Whether a `NullPointerException` says what was null.
    pub explain_null_pointers: bool,
    pub shows_hidden_frames: bool,
    /// The most frames in an exception's stack trace.
    pub max_trace_depth: usize,
    pub on_out_of_memory: OutOfMemoryActions,
    pub full_collection_dumps: FullCollectionDumps,
    /// For the heap dumps that no tool has asked for. 0 is no compression.
    pub heap_dump_gzip_level: u32,
    pub on_quit: QuitReport,
    /// Whether thread dumps and notices of heap dumps go to standard error, and not standard output.
    pub prints_to_stderr: bool,
    /// The time after which the process exits, whatever it is doing.
    pub lifetime: Option<Duration>,
    /// Whether tools such as `jcmd` can reach the process.
    pub allows_attach: bool,
    /// Whether it listens for them before one asks.
    pub listens_from_start: bool,
    /// Whether the JDK's management agent starts even if no property asks for it.
    pub starts_management_agent: bool,
    pub agents: Vec<Agent>,
    /// Off under `-XX:-FlightRecorder`.
    pub allows_recording: bool,
    /// The options of each `-XX:StartFlightRecording`.
    pub recordings: Vec<String>,
    /// `-XX:FlightRecorderOptions`
    pub recorder_options: String,
    /// Whether a tool may load one into the running program.
    pub allows_late_agents: bool,
    /// Whether tools such as `jps` can find it.
    pub publishes_counters: bool,
    pub memory_tracking: MemoryTracking,
    /// Whether the summary of native memory is printed when the program ends.
    pub prints_native_memory: bool,
    /// `-Xcheck:jni`
    pub checks_jni: bool,
    pub flags: FlagSource,
    /// Without it, the beans and `jcmd` cannot change what is logged.
    pub verbosity: Option<Verbosity>,
    pub initial_heap: InitialHeap,
    pub uses_archive: bool,
    /// The archive's jars that are no longer as they were, by index.
    pub changed_jars: Vec<usize>,
    /// See [`dump_settings`](crate::archive::dump_settings).
    pub is_dumping: bool,
}

impl Settings {
    /// Empty if it is not given.
    pub fn property(&self, name: &str) -> &std::ffi::OsStr {
        let found = self.properties.iter().rfind(|(given, _)| given == name);
        found.map(|(_, value)| value.as_os_str()).unwrap_or_default()
    }

    pub fn class_path(&self) -> &std::ffi::OsStr {
        self.property("java.class.path")
    }

    /// The main class or jar, and the program's arguments.
    pub fn java_command(&self) -> String {
        self.property("sun.java.command").to_string_lossy().into_owned()
    }

    /// The options that the VM was given, on one line.
    pub fn vm_arguments(&self) -> String {
        let all: Vec<_> = self.input_arguments.iter().map(|argument| argument.to_string_lossy()).collect();
        all.join(" ")
    }

    pub fn new(home: PathBuf, release: u32) -> Self {
        Self::with_processors(home, release, std::thread::available_parallelism().map_or(1, usize::from))
    }

    pub fn with_processors(home: PathBuf, release: u32, processors: usize) -> Self {
        Self {
            home,
            release,
            version: release.to_string(),
            properties: Vec::new(),
            input_arguments: Vec::new(),
            processors,
            count_processors: None,
            follows_container: true,
            assertions: Assertions::default(),
            boot_class_path_append: Vec::new(),
            patched_modules: Vec::new(),
            reduce_signal_usage: false,
            disable_explicit_gc: false,
            is_explicit_gc_concurrent: false,
            explain_null_pointers: true,
            shows_hidden_frames: false,
            max_trace_depth: 1024,
            on_out_of_memory: OutOfMemoryActions::default(),
            full_collection_dumps: FullCollectionDumps::default(),
            heap_dump_gzip_level: 0,
            on_quit: QuitReport { heap: true, ..QuitReport::default() },
            prints_to_stderr: false,
            lifetime: None,
            allows_attach: true,
            listens_from_start: false,
            starts_management_agent: false,
            agents: Vec::new(),
            allows_recording: true,
            recordings: Vec::new(),
            recorder_options: String::new(),
            allows_late_agents: true,
            publishes_counters: true,
            memory_tracking: MemoryTracking::Off,
            prints_native_memory: false,
            checks_jni: false,
            flags: FlagSource::new((), |()| Vec::new()),
            verbosity: None,
            initial_heap: InitialHeap::default(),
            uses_archive: false,
            changed_jars: Vec::new(),
            is_dumping: false,
        }
    }
}

/// What is done, in this order, at the first `OutOfMemoryError` that the VM throws.
#[derive(Clone, Debug, Default)]
pub struct OutOfMemoryActions {
    pub dumps_heap: bool,
    /// A file or a folder, also for the dumps at full collections. Empty for the working folder.
    pub dump_path: String,
    /// For the shell, with `%p` for the process's id.
    pub commands: Vec<String>,
    pub crashes: bool,
    pub exits: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct FullCollectionDumps {
    pub before: bool,
    pub after: bool,
    /// The most dumps. 0 is no limit.
    pub limit: u32,
}

/// What `SIGQUIT` prints beside the threads' stacks and monitors.
#[derive(Clone, Copy, Debug, Default)]
pub struct QuitReport {
    pub synchronizers: bool,
    pub allocation: bool,
    pub heap: bool,
    pub histogram: bool,
}

/// Asks and decides whether standard output gets the log's messages with some tags, such as `class+load`.
#[derive(Clone, Copy, Debug)]
pub struct Verbosity {
    pub is_on: fn(&str) -> bool,
    pub set: fn(&str, bool),
    /// Returns the answer for the user, or why nothing has been done. It may block.
    pub perform: fn(LogRequest<'_>) -> Result<String, String>,
}

/// What `jcmd VM.log` asks for.
#[derive(Clone, Copy, Debug)]
pub enum LogRequest<'a> {
    List,
    Rotate,
    Disable,
    /// The parts are those of `-Xlog`.
    Configure {
        selections: Option<&'a str>,
        output: Option<&'a str>,
        decorators: Option<&'a str>,
        options: Option<&'a str>,
        may_create_file: bool,
    },
}

/// `-XX:NativeMemoryTracking`. For any but `Off`, [`bromo_os::tracking`] must be enabled before the heap is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryTracking {
    Off,
    Summary,
    Detail,
}

/// The heap's size at the start, and eden's part of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct InitialHeap {
    pub total: Bytes,
    pub eden: Bytes,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assertions {
    /// The default for classes that have a class loader.
    pub user: bool,
    /// The default for the boot loader's classes.
    pub system: bool,
    /// In the order given. A class's rule beats a package's, a longer package a shorter, and a later rule an earlier.
    pub rules: Vec<AssertionRule>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssertionRule {
    /// With dots. It is empty for the unnamed package.
    pub name: String,
    /// Whether `name` is a package, with those below it, rather than a class.
    pub is_package: bool,
    pub enabled: bool,
}

impl AssertionRule {
    fn covers(&self, class: &str) -> bool {
        match class.strip_prefix(&self.name) {
            Some(rest) if !self.is_package => rest.is_empty(),
            Some(rest) if self.name.is_empty() => !rest.contains('.'),
            Some(rest) => rest.starts_with('.'),
            None => false,
        }
    }
}

impl Assertions {
    /// `class` shows as a name with dots.
    pub(crate) fn are_enabled(&self, class: impl std::fmt::Display, is_system: bool) -> bool {
        let name = std::cell::LazyCell::new(|| class.to_string());
        let rule = self.rules.iter().filter(|rule| rule.covers(&name)).max_by_key(|rule| rule.name.len());
        rule.map_or(if is_system { self.system } else { self.user }, |rule| rule.enabled)
    }
}

/// A library that uses JVMTI. A Java agent is the JDK's `instrument`, with the jar at the start of its options.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    pub library: OsString,
    /// Otherwise `library` is a name such as `jdwp`, for `libjdwp.so`.
    pub is_path: bool,
    pub options: Option<OsString>,
}

impl Agent {
    pub const FOR_JAVA: &str = "instrument";
    pub const DEBUGGER: &str = "jdwp";

    pub fn is_debugger(&self) -> bool {
        !self.is_path && self.library == Self::DEBUGGER
    }

    pub fn is_for_java(&self) -> bool {
        !self.is_path && self.library == Self::FOR_JAVA
    }
}

/// As the command line names it.
impl std::fmt::Display for Agent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.options {
            Some(jar) if self.is_for_java() => write!(f, "-javaagent:{}", jar.display()),
            _ => write!(f, "-agent{}:{}", if self.is_path { "path" } else { "lib" }, self.library.display()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_specific_rule_decides() {
        let rule = |name: &str, is_package, enabled| AssertionRule { name: name.into(), is_package, enabled };
        let rules =
            vec![rule("a.b.C", false, true), rule("a.b", true, false), rule("a", true, true), rule("", true, true)];
        let assertions = Assertions { user: false, system: false, rules };
        let enabled = ["a.b.C", "a.b.Cat", "a.bc.D", "ab.E", "F"].map(|class| assertions.are_enabled(class, false));
        assert_eq!(enabled, [true, false, true, false, true]);
    }
}
