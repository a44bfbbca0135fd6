//! The table of `-XX` options. It gives their fields, defaults, help and documentation.

use bromo_engine::Contention;
use bromo_jdk::MemoryTracking;
use bromo_jit::{BenefitPolicy, InlineLimits};

use super::flag_value::{Commands, FlagValue, Ratio, Repeated, Setting, no_limit, within};

/// What the table says about one option.
pub(super) struct Flag {
    pub name: &'static str,
    help: &'static str,
    kind: &'static str,
    /// The error says what the option expects.
    pub set: fn(&mut Flags, Setting) -> Result<(), String>,
    pub show: fn(&Flags) -> String,
}

macro_rules! flags {
    ($($(#[doc = $help:literal])+ $name:ident => $field:ident: $type:ty = $default:expr $(, $range:expr)?;)*) => {
        /// The values of all `-XX` options. `None` leaves the choice to the VM.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Flags {
            $($(#[doc = $help])+ pub $field: $type,)*
        }

        impl Default for Flags {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        pub(super) const TABLE: &[Flag] = &[$(Flag {
            name: stringify!($name),
            help: concat!($($help),+).trim_ascii(),
            kind: <$type>::KIND,
            set: |flags, setting| {
                flags.$field.set(setting)?;
                flags!(@check $($range)?)(flags.$field.number())
            },
            show: |flags| flags.$field.show(),
        }),*];
    };
    (@check) => { no_limit };
    (@check $range:expr) => { within($range) };
}

const K: u64 = 1 << 10;
const M: u64 = 1 << 20;

pub(super) const MAX_STACK_KB: u64 = K * K;
pub(super) const DEFAULT_STACK_KB: u64 = K;
const INLINING: InlineLimits = InlineLimits::DEFAULT;

flags! {
    /// Use bromo's generational, region-based collector. It is on unless another is chosen.
    UseG1GC => use_g1_gc: bool = false;
    /// Use the collector that never collects.
    UseEpsilonGC => use_epsilon_gc: bool = false;
    /// The largest size of the heap in bytes, as `-Xmx`. Unset, `MaxRAMPercentage` decides.
    MaxHeapSize => max_heap_size: Option<u64> = None;
    /// The initial size of the heap in bytes, as `-Xms`.
    InitialHeapSize => initial_heap_size: Option<u64> = None;
    /// The heap does not shrink below this many bytes, or below its initial size if that is more.
    MinHeapSize => min_heap_size: Option<u64> = None;
    /// After a full collection or marking, grow the heap until this percentage is free. Unset, the collector decides.
    MinHeapFreeRatio => min_heap_free_ratio: Option<u32> = None, 0..=100;
    /// After a full collection or marking, shrink the heap until at most this percentage is free.
    MaxHeapFreeRatio => max_heap_free_ratio: Option<u32> = None, 0..=100;
    /// The largest size of the young generation in bytes, as `-Xmn`.
    MaxNewSize => max_new_size: Option<u64> = None;
    /// The maximum heap size, as a percentage of the machine's or the container's memory.
    MaxRAMPercentage => max_ram_percentage: f64 = 25.0;
    /// Replaces `MaxRAMPercentage` where that gives less than 125 MiB. The heap is then at most 125 MiB.
    MinRAMPercentage => min_ram_percentage: f64 = 50.0;
    /// The initial heap size, as a percentage of the machine's or the container's memory. Unset, it starts small.
    InitialRAMPercentage => initial_ram_percentage: Option<f64> = None;
    /// The older form of `MaxRAMPercentage`: a value of N means 1/N of the memory.
    MaxRAMFraction => max_ram_fraction: Option<u32> = None, 1..=u32::MAX as u64;
    /// The older form of `MinRAMPercentage`.
    MinRAMFraction => min_ram_fraction: Option<u32> = None, 1..=u32::MAX as u64;
    /// The older form of `InitialRAMPercentage`.
    InitialRAMFraction => initial_ram_fraction: Option<u32> = None, 1..=u32::MAX as u64;
    /// The bytes of memory to assume, in place of the machine's or the container's.
    MaxRAM => max_ram: Option<u64> = None;
    /// An upper limit in bytes on the default maximum heap size. 0 is no limit.
    ErgoHeapSizeLimit => ergo_heap_size_limit: u64 = 0;
    /// Follow a container's (cgroup) limits on memory and processors.
    UseContainerSupport => use_container_support: bool = true;
    /// Raise the limit on open files as far as the system allows.
    MaxFDLimit => max_fd_limit: bool = true;
    /// The largest number whose `Integer` is cached.
    AutoBoxCacheMax => auto_box_cache_max: Option<u32> = None;
    /// Pad the fields and classes that are marked `@Contended`.
    EnableContended => enable_contended: bool = true;
    /// Honour `@Contended` only in the JDK's classes.
    RestrictContended => restrict_contended: bool = Contention::DEFAULT.is_restricted;
    /// The bytes of padding for `@Contended`.
    ContendedPaddingWidth => contended_padding_width: u32 = Contention::DEFAULT.padding, 0..=8192;
    /// The size of a thread's stack in KiB, as `-Xss`. 0 means the default.
    ThreadStackSize => thread_stack_size_kb: u64 = DEFAULT_STACK_KB, 0..=MAX_STACK_KB;
    /// The most bytes that direct buffers may hold. Unset, it is the largest size of the heap.
    MaxDirectMemorySize => max_direct_memory_size: Option<u64> = None;
    /// The most bytes that class metadata may take, not counting classes from an archive.
    MaxMetaspaceSize => max_metaspace_size: Option<u64> = None, 128 * K..=u64::MAX;
    /// The most bytes that generated code may take. More than the default has no effect.
    ReservedCodeCacheSize => reserved_code_cache_size: u64 = 240 * M, 512 * K..=2048 * M;
    /// The number of processors to assume. 0 or less means the number that the process may use.
    ActiveProcessorCount => active_processor_count: Option<u32> = None, 0..=i32::MAX as u64;
    /// Make `System.gc()` do nothing.
    DisableExplicitGC => disable_explicit_gc: bool = false;
    /// Make `System.gc()` run a concurrent cycle and wait for it, in place of a full collection.
    ExplicitGCInvokesConcurrent => explicit_gc_invokes_concurrent: bool = false;
    /// Touch every page of the initial heap at start-up, so that the program takes no page faults there.
    AlwaysPreTouch => always_pre_touch: bool = false;
    /// The goal for the longest GC pause, in milliseconds.
    MaxGCPauseMillis => max_gc_pause_millis: u32 = 10, 1..=u32::MAX as u64;
    /// Ask for the shortest pauses: a goal of 2 ms, unless `MaxGCPauseMillis` is given.
    UseZGC => use_zgc: bool = false;
    /// The same.
    UseShenandoahGC => use_shenandoah_gc: bool = false;
    /// Ask for throughput: a goal of 200 ms, unless `MaxGCPauseMillis` is given.
    UseParallelGC => use_parallel_gc: bool = false;
    /// The most threads that work in a pause. Unset, the number of processors decides.
    ParallelGCThreads => parallel_gc_threads: Option<u32> = None;
    /// The most threads that mark while the program runs. Unset, it is half of those in a pause.
    ConcGCThreads => concurrent_gc_threads: Option<u32> = None;
    /// Start a marking cycle if there has been none for this many milliseconds. 0 is off.
    G1PeriodicGCInterval => periodic_gc_interval: u32 = 0;
    /// The milliseconds, for each free mebibyte, that a soft reference is kept after its last use.
    SoftRefLRUPolicyMSPerMB => soft_reference_millis_per_mib: u32 = 1000;
    /// Log each collection, as `-Xlog:gc` does: to the file of `-Xloggc`, or else to standard output.
    PrintGC => print_gc: bool = false;
    /// Log each collection in detail, as `-Xlog:gc*` does.
    PrintGCDetails => print_gc_details: bool = false;
    /// Give each thread a thread-local allocation buffer (TLAB).
    UseTLAB => use_tlab: bool = true;
    /// Size each thread's TLAB by that thread's share of all allocation.
    ResizeTLAB => resize_tlab: bool = true;
    /// The initial size of a TLAB in bytes. 0 leaves it to the VM.
    TLABSize => tlab_size: u64 = 0;
    /// The minimum size of a TLAB in bytes.
    MinTLABSize => min_tlab_size: u64 = 2 * K, 1..=u64::MAX;
    /// The percentage of eden that may be unused in TLABs at a pause.
    TLABWasteTargetPercent => tlab_waste_target_percent: u32 = 1, 1..=100;
    /// The weight, in percent, of the time between the last two pauses in a thread's average share of allocation.
    TLABAllocationWeight => tlab_allocation_weight: u32 = 35, 0..=100;
    /// A thread may discard its TLAB for a new one when at most 1/N of it is unused.
    TLABRefillWasteFraction => tlab_refill_waste_fraction: u32 = 64, 1..=u32::MAX as u64;
    /// Each allocation outside a TLAB raises the unused space that may be discarded by this many words.
    TLABWasteIncrement => tlab_waste_increment: u32 = 4;
    /// Make every Nth copy of an object fail, as if the heap were full. 0 is off.
    StressEvacuation => stress_evacuation: u32 = 0;
    /// Collect at every Nth allocation slow path or safepoint. 0 is off.
    StressGC => stress_gc: u32 = 0;
    /// Check the whole heap around each collection.
    VerifyHeap => verify_heap: bool = false;

    /// Compile hot methods with the optimiser. Off, the baseline compiler is the last tier.
    UseOptimizer => use_optimizer: bool = true;
    /// 0 only interprets, 1 to 3 make the optimiser do less work on each method, and 4 optimises fully.
    TieredStopAtLevel => tiered_stop_at_level: u32 = 4, 0..=4;
    /// How many calls and loop iterations make a method warm enough for the baseline compiler.
    BaselineThreshold => baseline_threshold: Option<u32> = None;
    /// How many calls and loop iterations make a method hot enough for the optimiser.
    CompileThreshold => compile_threshold: Option<u32> = None;
    /// Multiplies `BaselineThreshold` and `CompileThreshold`, which stay at least 1. 0 only interprets.
    CompileThresholdScaling => compile_threshold_scaling: Ratio = Ratio(1.0);
    /// Keep running a method while it is being optimised. `-Xbatch` turns this off.
    BackgroundCompilation => background_compilation: bool = true;
    /// The number of compiler threads.
    CICompilerCount => compiler_count: Option<u32> = None;
    /// Compile only the methods that match one of these `pkg.Class::method` patterns.
    CompileOnly => compile_only: Vec<String> = Vec::new();
    /// Never compile the methods that match one of these `pkg.Class::method` patterns.
    CompileExclude => compile_exclude: Vec<String> = Vec::new();
    /// A command for some methods, such as `dontinline,pkg.Class::method`. It can be given several times.
    CompileCommand => compile_command: Repeated = Repeated::default();
    /// A file with one `CompileCommand` on each line.
    CompileCommandFile => compile_command_file: String = String::new();
    /// The most instructions in the optimiser's graph. A method that needs more stays in the baseline tier.
    MaxNodeLimit => max_node_limit: u32 = bromo_jit::Options::DEFAULT_MAX_NODES;
    /// Inline calls. Off, only what an annotation or a command demands is inlined.
    Inline => inline: bool = INLINING.inline;
    /// Inline the calls that gain most, within `InlineBudget`. Off, calls are decided one by one, as in C2.
    UseBenefitInliner => use_benefit_inliner: bool = true;
    /// How many bytes of bytecode `UseBenefitInliner` aims to inline into one method. Only code that has run counts.
    InlineBudget => inline_budget: u32 = BenefitPolicy::DEFAULT_BUDGET;
    /// The size in bytes of bytecode up to which a method is inlined however rare the call.
    MaxTrivialSize => max_trivial_size: u32 = INLINING.max_trivial_size;
    /// The size up to which a method is inlined where the call is not hot.
    MaxInlineSize => max_inline_size: u32 = INLINING.max_inline_size;
    /// The size up to which a method is inlined where the call is hot.
    FreqInlineSize => freq_inline_size: u32 = INLINING.freq_inline_size;
    /// The maximum depth of inlining.
    MaxInlineLevel => max_inline_level: u32 = INLINING.max_inline_level;
    /// How often a method may be inlined within itself.
    MaxRecursiveInlineLevel => max_recursive_inline_level: u32 = INLINING.max_recursive_inline_level;
    /// A call is hot if it is made at least this many times for each invocation of its caller.
    InlineFrequencyRatio => inline_frequency_ratio: Ratio = Ratio(INLINING.inline_frequency_ratio);
    /// A call is too rare to inline if it is made less often than this. 0 is no limit.
    MinInlineFrequencyRatio => min_inline_frequency_ratio: Ratio = Ratio(INLINING.min_inline_frequency_ratio);
    /// At a call with many receiver classes, one with this percentage of the calls gets a test and a direct call.
    TypeProfileMajorReceiverPercent => major_receiver_percent: u32 = INLINING.major_receiver_percent, 0..=100;
    /// Deoptimise at every Nth place where compiled code can. 0 is off.
    StressDeopt => stress_deopt: u32 = 0;
    /// Print a line for each compilation.
    PrintCompilation => print_compilation: bool = false;
    /// Print the inline tree of each compilation, with a reason and its numbers at each call.
    PrintInlining => print_inlining: bool = false;
    /// Print the optimiser's intermediate representation.
    PrintIR => print_ir: bool = false;
    /// Print the optimiser's machine code.
    PrintAssembly => print_assembly: bool = false;
    /// Check the intermediate representation after each pass.
    VerifyIR => verify_ir: bool = false;
    /// Write `/tmp/perf-PID.map`, from which `perf` takes the names of generated code.
    PerfMap => perf_map: bool = false;

    /// Say what was null in the message of a `NullPointerException`.
    ShowCodeDetailsInExceptionMessages => show_code_details_in_exception_messages: bool = true;
    /// Leave out the message and stack trace where a check in optimised code has failed thousands of times.
    OmitStackTraceInFastThrow => omit_stack_trace_in_fast_throw: bool = true;
    /// Let the optimiser and intrinsics use the instructions that only some processors have.
    UseCPUFeatures => use_cpu_features: bool = true;
    /// The most bytes in a vector of optimised code and intrinsics. Below 32, loops are not vectorised.
    MaxVectorSize => max_vector_size: u32 = 64;
    /// Record a stack trace in each exception.
    StackTraceInThrowable => stack_trace_in_throwable: bool = true;
    /// Show the frames of lambdas' classes and method handles in stack traces.
    ShowHiddenFrames => show_hidden_frames: bool = false;
    /// The most frames in an exception's stack trace. 0 means all.
    MaxJavaStackTraceDepth => max_java_stack_trace_depth: u32 = 1024;

    /// Write a heap dump at the first `OutOfMemoryError` that the VM throws.
    HeapDumpOnOutOfMemoryError => heap_dump_on_out_of_memory_error: bool = false;
    /// Write a heap dump before each full collection.
    HeapDumpBeforeFullGC => heap_dump_before_full_gc: bool = false;
    /// Write a heap dump after each full collection.
    HeapDumpAfterFullGC => heap_dump_after_full_gc: bool = false;
    /// The most dumps that `HeapDumpBeforeFullGC` and `HeapDumpAfterFullGC` write. 0 is no limit.
    FullGCHeapDumpLimit => full_gc_heap_dump_limit: u32 = 0;
    /// The file or folder for heap dumps, in place of `java_pid<pid>.hprof`.
    HeapDumpPath => heap_dump_path: String = String::new();
    /// Compress heap dumps with gzip, at a level from 1 to 9. 0 is off.
    HeapDumpGzipLevel => heap_dump_gzip_level: u32 = 0, 0..=9;
    /// Shell commands to run at the first `OutOfMemoryError`. `%p` stands for the process's id.
    OnOutOfMemoryError => on_out_of_memory_error: Commands = Commands::default();
    /// Write a crash report and abort at the first `OutOfMemoryError`.
    CrashOnOutOfMemoryError => crash_on_out_of_memory_error: bool = false;
    /// Exit with status 3 at the first `OutOfMemoryError`.
    ExitOnOutOfMemoryError => exit_on_out_of_memory_error: bool = false;
    /// The file for a crash report, in place of `hs_err_pid%p.log`.
    ErrorFile => error_file: String = String::new();
    /// Write the crash report to standard output instead.
    ErrorFileToStdout => error_file_to_stdout: bool = false;
    /// Write the crash report to standard error instead.
    ErrorFileToStderr => error_file_to_stderr: bool = false;
    /// Write no crash report, and run no commands at a crash.
    SuppressFatalErrorMessage => suppress_fatal_error_message: bool = false;
    /// Shell commands to run after a crash report. `%p` stands for the process's id.
    OnError => on_error: Commands = Commands::default();
    /// End a crash with `SIGABRT`, for which the system may write a core dump. Off, the exit status is 1.
    CreateCoredumpOnCrash => create_coredump_on_crash: bool = true;
    /// Exit with status 255 after this many minutes. 0 is off.
    SelfDestructTimer => self_destruct_minutes: Ratio = Ratio(0.0);
    /// Add the locks of `java.util.concurrent` to the thread dump at `SIGQUIT`.
    PrintConcurrentLocks => print_concurrent_locks: bool = false;
    /// Add the bytes that each thread has allocated to the thread dump at `SIGQUIT`.
    PrintExtendedThreadInfo => print_extended_thread_info: bool = false;
    /// Add the usage of the memory pools to the thread dump at `SIGQUIT`.
    PrintHeapAtSIGBREAK => print_heap_at_quit: bool = true;
    /// Add a class histogram to the thread dump at `SIGQUIT`.
    PrintClassHistogram => print_class_histogram: bool = false;
    /// Print thread dumps, lists of flags and notices of heap dumps to standard error, and not standard output.
    DisplayVMOutputToStderr => display_vm_output_to_stderr: bool = false;
    /// Start the JDK's management agent, as a `com.sun.management` property does.
    ManagementServer => management_server: bool = false;
    /// Let the program and its tools make recordings with Flight Recorder.
    FlightRecorder => flight_recorder: bool = true;
    /// Settings of Flight Recorder as a whole, such as `stackdepth=128,repository=/var/jfr`.
    FlightRecorderOptions => flight_recorder_options: String = String::new();
    /// Listen for `jcmd` from the start, and not only when it asks.
    StartAttachListener => start_attach_listener: bool = false;
    /// Keep `jcmd`, `jstack` and `jmap` from reaching the process.
    DisableAttachMechanism => disable_attach_mechanism: bool = false;
    /// Let a tool load an agent into the running program.
    EnableDynamicAgentLoading => enable_dynamic_agent_loading: bool = true;
    /// Let an agent's redefinition add and delete private methods that are static or final.
    AllowRedefinitionToAddDeleteMethods => allow_redefinition_to_add_delete_methods: bool = false;
    /// Account for native memory, for `jcmd VM.native_memory`: `off`, `summary` or `detail`.
    NativeMemoryTracking => native_memory_tracking: MemoryTracking = MemoryTracking::Off;
    /// Print the report of `NativeMemoryTracking` when the program ends.
    PrintNMTStatistics => print_nmt_statistics: bool = false;
    /// Check each call of a JNI function for mistakes, as `-Xcheck:jni` does.
    CheckJNICalls => check_jni_calls: bool = false;
    /// Publish the counters that `jps` and `jstat` read.
    UsePerfData => use_perf_data: bool = true;
    /// Do not create the `hsperfdata` file, as if `UsePerfData` were off.
    PerfDisableSharedMem => perf_disable_shared_mem: bool = false;

    /// The archive to start from, or for `-Xshare:dump` to write, in place of the default one.
    SharedArchiveFile => shared_archive_file: String = String::new();
    /// The classes for `-Xshare:dump`, in place of the default list.
    SharedClassListFile => shared_class_list_file: String = String::new();
    /// When the program ends, write an archive of what it has used to this file.
    ArchiveClassesAtExit => archive_classes_at_exit: String = String::new();
    /// Keep an archive for this application up to date: `SharedArchiveFile`, or else one in the user's cache.
    AutoCreateSharedArchive => auto_create_shared_archive: bool = false;
    /// The most bytes that the archives of `AutoCreateSharedArchive` may take in the user's cache.
    SharedArchiveCacheSize => shared_archive_cache_size: u64 = 1024 * M;
    /// Write a class list with the classes, call sites and profiles of this run.
    DumpLoadedClassList => dump_loaded_class_list: String = String::new();
    /// JDK 25's name for `SharedArchiveFile`.
    AOTCache => aot_cache: String = String::new();
    /// JDK 25's name for `ArchiveClassesAtExit`.
    AOTCacheOutput => aot_cache_output: String = String::new();
    /// The class list that `AOTMode=record` writes and `AOTMode=create` reads.
    AOTConfiguration => aot_configuration: String = String::new();
    /// One of `off`, `auto`, `on`, `record` and `create`.
    AOTMode => aot_mode: String = String::new();

    /// Record collections, inline trees and deoptimisations in this file, for `bromo-report`.
    RecordRun => record_run: String = String::new();
    /// Print the values of these options, and of HotSpot's, at the start.
    PrintFlagsFinal => print_flags_final: bool = false;
    /// Print the defaults of all options, and exit.
    PrintFlagsInitial => print_flags_initial: bool = false;
    /// Print each `-XX` option that is given.
    PrintVMOptions => print_vm_options: bool = false;
    /// At start-up, print the options that were given or that the VM has chosen.
    PrintCommandLineFlags => print_command_line_flags: bool = false;
    /// Warn about options that are ignored.
    PrintWarnings => print_warnings: bool = true;
    /// Read more options from this file. Quotes group words, and a backslash is an ordinary character.
    VMOptionsFile => vm_options_file: String = String::new();
    /// Read more `-XX` options from this file, where they are written without the `-XX:`.
    Flags => flags_file: String = String::new();
    /// Skip unknown options instead of refusing them.
    IgnoreUnrecognizedVMOptions => ignore_unrecognized_vm_options: bool = false;
    /// List HotSpot's diagnostic flags too. They are accepted without it.
    UnlockDiagnosticVMOptions => unlock_diagnostic_vm_options: bool = false;
    /// List HotSpot's experimental flags too. They are accepted without it.
    UnlockExperimentalVMOptions => unlock_experimental_vm_options: bool = false;
}

impl Flag {
    /// The nearest of HotSpot's types.
    pub fn type_name(&self) -> &'static str {
        match self.kind {
            bool::KIND => "bool",
            u64::KIND => "uintx",
            f64::KIND | Ratio::KIND => "double",
            String::KIND | MemoryTracking::KIND => "ccstr",
            _ => "ccstrlist",
        }
    }

    pub fn syntax(&self) -> String {
        match self.kind {
            bool::KIND => format!("-XX:[+|-]{}", self.name),
            kind => format!("-XX:{}=<{kind}>", self.name),
        }
    }
}

impl Flags {
    /// The size of a thread's stack in bytes.
    pub fn thread_stack_size(&self) -> u64 {
        self.thread_stack_size_kb * K
    }

    pub(crate) fn contention(&self) -> Contention {
        let padding = if self.enable_contended { self.contended_padding_width } else { 0 };
        Contention { padding, is_restricted: self.restrict_contended }
    }

    pub(crate) fn help() -> String {
        lines("VM options:", |flag| format!("  {}\n          {}", flag.syntax(), flag.help))
    }

    #[cfg(test)]
    pub(crate) fn markdown() -> String {
        let defaults = Self::default().settled(&[]).expect("the defaults agree with each other");
        lines("| Option | Type | Default | Meaning |\n|---|---|---|---|", |flag| {
            format!("| `{}` | {} | {} | {} |", flag.name, flag.kind, (flag.show)(&defaults), flag.help)
        })
    }
}

fn lines(heading: &str, line: impl Fn(&Flag) -> String) -> String {
    TABLE.iter().fold(format!("{heading}\n"), |text, flag| text + line(flag).trim_end() + "\n")
}
