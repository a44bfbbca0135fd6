//! What differs between the releases of the JDK. No other module asks which release it is.

use bromo_engine::continuations::VirtualThreadStates;
use bromo_jfr::TypeFormat;
use jni_sys::{JNI_VERSION_10, JNI_VERSION_21, JNI_VERSION_24};

/// The feature releases whose class libraries the VM can run.
pub const SUPPORTED_RELEASES: &[u32] = &[17, 21, 25];

/// How a library tells the launcher what sort of `main` it has found.
#[derive(Clone, Copy)]
pub enum MainReport {
    /// It is always static, and takes the arguments.
    None,
    /// In `mainType`: 1 for a method without parameters, and 2 for an instance method.
    Bits,
    /// In `isStaticMain` and `noArgMain`.
    Switches,
}

/// How `StackWalker` asks for frames.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StackWalks {
    /// It gives a count of frames, and is told where they end. A frame is a `Class`, or has a `MemberName`.
    Plain,
    /// The same, of a continuation too.
    WithContinuations,
    /// It gives the size of its buffer, and is told the count. Each frame is a `ClassFrameInfo`.
    WithClassFrames,
}

/// What `jdk.jfr` is like.
#[derive(Clone, Copy)]
pub struct FlightRecorder {
    pub types: TypeFormat,
    pub writer: &'static str,
    /// The name and descriptor of the static field that each event class gets.
    pub configuration: (&'static str, &'static str),
    /// The booleans that `onRetransform` takes, as its descriptor has them.
    pub unused_flags: &'static str,
    pub help_method: &'static str,
    /// Whether it has `JFR.view`.
    pub has_views: bool,
    /// Whether that is the last thing that `JFR.configure` takes, in place of whether to sample threads.
    pub can_preserve_repository: bool,
    /// Whether `MetadataRepository` keeps the VM's events in maps, and not in lists.
    pub maps_events_by_name: bool,
    /// Whether an event type must be told that it has neither.
    pub assumes_duration_and_stack_trace: bool,
}

/// What the Vector API is like.
#[derive(Clone, Copy)]
pub struct VectorApi {
    /// Whether it has that operator, which moves the numbers of the later ones.
    pub has_unsigned_casts: bool,
    /// Whether a shuffle has bytes, and not integers of the size of its vector's lanes.
    pub shuffles_bytes: bool,
    /// Whether programs have always had the lanes of a float vector added up from the first to the last.
    pub orders_sums: bool,
}

pub struct Release {
    pub vectors: VectorApi,
    pub recorder: FlightRecorder,
    pub jni_version: i32,
    /// The length of JNI's table of functions.
    pub jni_functions: usize,
    pub has_virtual_threads: bool,
    /// Whether JVMTI counts a thread in `Object.wait` among those that contend for the monitor.
    pub waiters_contend: bool,
    /// The version of the table of management functions.
    pub management_version: i32,
    /// Whether the pauses of marking cycles have a collector's bean of their own.
    pub has_concurrent_collector_bean: bool,
    /// Whether a thread dump gives the kernel's id of a thread in decimal, and also after its Java id.
    pub dumps_decimal_ids: bool,
    pub source_launcher: &'static str,
    pub main_report: MainReport,
    pub stack_walks: StackWalks,
    /// The class that has a platform thread's group, priority and status. If it is not `Thread`, that has a `holder`.
    pub thread_holder: &'static str,
    /// Whether a group lists its threads, so that one which the VM attaches has to be added.
    pub groups_list_threads: bool,
    /// The main thread's id, if the library takes those of later threads from a counter in the VM.
    pub first_thread_id: Option<u64>,
    /// Whether the first phase starts the Reference Handler and the Finalizer. Otherwise class initialisers do.
    pub first_phase_starts_threads: bool,
    /// Whether `JVM_Sleep` is given nanoseconds, and not milliseconds.
    pub sleeps_in_nanoseconds: bool,
    /// Whether stack trace elements are filled in from a backtrace, and not from its throwable.
    pub passes_backtraces: bool,
    /// Whether the upcalls that link call sites and dynamic constants take the index in the pool.
    pub links_with_pool_index: bool,
    /// See [`ClassLibrary::awaits_other_loads`](bromo_engine::ClassLibrary::awaits_other_loads).
    pub awaits_other_loads: bool,
    /// Whether `Method.invoke` and its like call through method handles.
    pub reflects_through_handles: bool,
    /// Whether `ClassLoader.findNative` is told the class and the method, to check that they may use native code.
    pub restricts_native_methods: bool,
    /// If virtual threads leave their carriers while they hold or await monitors, their states for that.
    pub monitor_states: Option<VirtualThreadStates>,
    /// Whether the constructor of `DirectByteBuffer` that is for the VM takes the capacity as a long.
    pub has_long_capacities: bool,
    /// Statics beyond those of every release that the first phase sets, or that depend on what it finds.
    pub remade_statics: &'static [(&'static str, &'static str)],
    /// The starts of the names of classes whose initialisers depend on the process, though their neighbours' do not.
    pub not_self_contained: &'static [&'static str],
    /// The descriptor of `ModuleBootstrap.addExtraExportsAndOpens`.
    pub extra_exports: &'static str,
}

const JDK_17: Release = Release {
    vectors: VectorApi { has_unsigned_casts: false, shuffles_bytes: true, orders_sums: true },
    recorder: FlightRecorder {
        types: TypeFormat { has_internal_flag: false, has_level: false },
        writer: "jdk/jfr/internal/EventWriter",
        configuration: ("eventHandler", "Ljdk/jfr/internal/handlers/EventHandler;"),
        unused_flags: "Z",
        help_method: "printHelp",
        has_views: false,
        can_preserve_repository: false,
        maps_events_by_name: false,
        assumes_duration_and_stack_trace: true,
    },
    jni_version: JNI_VERSION_10,
    jni_functions: 234,
    has_virtual_threads: false,
    waiters_contend: true,
    management_version: 0x2003_0000,
    has_concurrent_collector_bean: false,
    dumps_decimal_ids: false,
    source_launcher: "jdk.compiler/com.sun.tools.javac.launcher.Main",
    main_report: MainReport::None,
    stack_walks: StackWalks::Plain,
    thread_holder: "java/lang/Thread",
    groups_list_threads: true,
    first_thread_id: None,
    first_phase_starts_threads: false,
    sleeps_in_nanoseconds: false,
    passes_backtraces: false,
    links_with_pool_index: true,
    awaits_other_loads: true,
    reflects_through_handles: false,
    restricts_native_methods: false,
    monitor_states: None,
    has_long_capacities: false,
    remade_statics: &[],
    not_self_contained: &[],
    extra_exports: "(Ljava/lang/ModuleLayer;)Z",
};

const JDK_21: Release = Release {
    vectors: VectorApi { has_unsigned_casts: true, ..JDK_17.vectors },
    recorder: FlightRecorder {
        types: TypeFormat { has_internal_flag: true, has_level: false },
        writer: "jdk/jfr/internal/event/EventWriter",
        configuration: ("eventConfiguration", "Ljdk/jfr/internal/event/EventConfiguration;"),
        unused_flags: "ZZ",
        has_views: true,
        can_preserve_repository: true,
        ..JDK_17.recorder
    },
    jni_version: JNI_VERSION_21,
    jni_functions: 235,
    has_virtual_threads: true,
    management_version: 0x2004_0000,
    has_concurrent_collector_bean: true,
    dumps_decimal_ids: true,
    main_report: MainReport::Bits,
    stack_walks: StackWalks::WithContinuations,
    thread_holder: "java/lang/Thread$FieldHolder",
    groups_list_threads: false,
    first_thread_id: Some(1),
    first_phase_starts_threads: true,
    sleeps_in_nanoseconds: true,
    passes_backtraces: true,
    links_with_pool_index: false,
    awaits_other_loads: false,
    reflects_through_handles: true,
    has_long_capacities: true,
    remade_statics: &[("java/lang/System", "initialIn"), ("jdk/internal/util/SystemProps", "customTmpdir")],
    ..JDK_17
};

const JDK_25: Release = Release {
    vectors: VectorApi { shuffles_bytes: false, orders_sums: false, ..JDK_21.vectors },
    recorder: FlightRecorder {
        types: TypeFormat { has_internal_flag: true, has_level: true },
        help_method: "getHelp",
        maps_events_by_name: true,
        assumes_duration_and_stack_trace: false,
        ..JDK_21.recorder
    },
    jni_version: JNI_VERSION_24,
    jni_functions: 236,
    waiters_contend: false,
    source_launcher: "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher",
    main_report: MainReport::Switches,
    stack_walks: StackWalks::WithClassFrames,
    first_thread_id: Some(3),
    restricts_native_methods: true,
    monitor_states: Some(VirtualThreadStates {
        running: 2,
        blocking: [12, 13],
        waiting: [15, 16],
        timed_waiting: [17, 18],
    }),
    remade_statics: &[
        ("java/lang/System", "initialIn"),
        ("java/lang/System", "initialErr"),
        ("jdk/internal/util/SystemProps", "customTmpdir"),
    ],
    not_self_contained: &["java/math/BigDecimal"],
    extra_exports: "(Ljava/lang/ModuleLayer;)V",
    ..JDK_21
};

impl Release {
    pub fn numbered(number: u32) -> Option<&'static Self> {
        match number {
            17 => Some(&JDK_17),
            21 => Some(&JDK_21),
            25 => Some(&JDK_25),
            _ => None,
        }
    }
}
