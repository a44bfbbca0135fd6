//! What can be set about the engine.

use bromo_layout::Bytes;
use bromo_runtime::{Budget, MethodSet};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ExecutionMode {
    /// `-Xint`
    Interpret,
    #[default]
    Mixed,
    /// `-Xcomp`: methods are compiled as soon as they are called.
    Compile,
}

/// Which classes are verified.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verification {
    None,
    /// All but the boot loader's.
    #[default]
    Remote,
    All,
}

/// What `@Contended` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contention {
    /// In bytes.
    pub padding: u32,
    /// Whether it counts only in the JDK's classes.
    pub is_restricted: bool,
}

impl Contention {
    /// Two cache lines, since processors fetch them in pairs.
    pub const DEFAULT: Self = Self { padding: 128, is_restricted: true };
}

/// Where the report of a crash goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CrashReport {
    #[default]
    File,
    Stdout,
    Stderr,
    /// There is none, and no command is run.
    None,
}

/// What is done at a crash, in this order.
#[derive(Clone, Debug, Default)]
pub struct CrashActions {
    pub report: CrashReport,
    /// For the shell, with `%p` for the process's id.
    pub commands: Vec<String>,
    /// Whether the process exits with status 1, in place of ending with `SIGABRT`.
    pub avoids_core_dump: bool,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub mode: ExecutionMode,
    pub verification: Verification,
    pub enable_preview: bool,
    pub contention: Contention,
    /// Whether `finalize` methods run.
    pub finalizes: bool,
    /// The room for Java frames on a thread that asks for no size of its own.
    pub stack_size: Bytes,
    /// Calls and loop trips before a method gets baseline code.
    pub baseline_threshold: u32,
    /// Calls in baseline code before a method is optimised. The thresholds for loops are multiples of it.
    pub compile_threshold: u32,
    pub budget: Budget,
    pub background_compilation: bool,
    pub compiler_threads: usize,
    /// If any are given, only these methods are optimised.
    pub compile_only: MethodSet,
    /// These are neither optimised nor inlined.
    pub compile_exclude: MethodSet,
    pub print_compilation: bool,
    pub perf_map: bool,
    /// If not zero, collect at every so many slow paths.
    pub stress_gc: u32,
    /// Whether a check that fails all the time comes to throw without a message or a stack trace.
    pub omits_hot_traces: bool,
    /// The most that the metadata of classes may take, apart from an archive's.
    pub metadata_limit: Option<Bytes>,
    /// The most that generated code may take.
    pub code_limit: Bytes,
    /// Where a crash report goes, with `%p` for the process's id. Empty for the usual place.
    pub error_file: String,
    pub on_crash: CrashActions,
    /// Whether a redefinition may add and delete private methods that are static or final.
    pub redefinition_adds_methods: bool,
    /// Whether the VM is to end in an archive. No class can be unloaded then.
    pub is_dumping: bool,
    /// Reads the memory of the process, for a heap that is to follow the limit of its container.
    pub process_memory: Option<fn() -> bromo_runtime::ProcessMemory>,
}

impl Options {
    pub const LARGEST_CODE_LIMIT: Bytes = Bytes::mib(240);
}

impl Default for Options {
    fn default() -> Self {
        Self {
            mode: ExecutionMode::Mixed,
            verification: Verification::Remote,
            enable_preview: false,
            contention: Contention::DEFAULT,
            finalizes: true,
            stack_size: Bytes::mib(1),
            baseline_threshold: 100,
            compile_threshold: 5000,
            budget: Budget::Full,
            background_compilation: true,
            compiler_threads: 1,
            compile_only: MethodSet::default(),
            compile_exclude: MethodSet::default(),
            print_compilation: false,
            perf_map: false,
            stress_gc: 0,
            omits_hot_traces: true,
            metadata_limit: None,
            code_limit: Self::LARGEST_CODE_LIMIT,
            error_file: String::new(),
            on_crash: CrashActions::default(),
            redefinition_adds_methods: false,
            is_dumping: false,
            process_memory: None,
        }
    }
}
