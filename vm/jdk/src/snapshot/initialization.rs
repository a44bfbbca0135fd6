//! Which classes a dump initialises, beyond those that booting does.

use bromo_engine::classes;
use bromo_engine::{JavaResult, Thread};
use bromo_layout::{ClassId, ClassState, LoaderId};

/// The starts of the names of classes whose initialisers only build tables and constants, or read properties that the
/// audit then notes. None reads the locale, the clock, the file system or the number of processors.
const SELF_CONTAINED: &[&str] = &[
    "java/io/FileCleanable",
    "java/lang/Character",
    "java/lang/ClassValue",
    "java/lang/Runtime$Version",
    "java/lang/Shutdown",
    "java/lang/Thread$State",
    "java/lang/invoke/DirectMethodHandle",
    "java/lang/invoke/MethodHandleImpl",
    "java/lang/invoke/VarForm",
    "java/lang/invoke/VarHandle",
    "java/lang/runtime/",
    "java/math/",
    "java/nio/ByteBufferAs",
    "java/nio/CharBuffer",
    "java/nio/HeapCharBuffer",
    "java/nio/LongBuffer",
    "java/nio/charset/CharsetDecoder",
    "java/nio/file/LinkOption",
    "java/nio/file/StandardOpenOption",
    "java/nio/file/attribute/",
    "java/nio/file/spi/",
    "java/security/Permissions",
    "java/security/BasicPermissionCollection",
    "java/security/SecureClassLoader",
    "java/time/Duration",
    "java/time/Instant",
    "java/time/LocalDate",
    "java/time/LocalTime",
    "java/time/Month",
    "java/time/Period",
    "java/time/temporal/Chrono",
    "java/time/temporal/IsoFields",
    "java/time/temporal/JulianFields",
    "java/time/temporal/TemporalQueries",
    "java/util/Collections",
    "java/util/ComparableTimSort",
    "java/util/Enum",
    "java/util/Formatter",
    "java/util/IdentityHashMap",
    "java/util/ImmutableCollections",
    "java/util/Optional",
    "java/util/Spliterators",
    "java/util/TimSort",
    "java/util/concurrent/TimeUnit",
    "java/util/concurrent/atomic/Atomic",
    "java/util/concurrent/locks/",
    "java/util/jar/Attributes",
    "java/util/jar/JarFile",
    "java/util/regex/",
    "java/util/stream/Collector",
    "java/util/stream/FindOps",
    "java/util/stream/Nodes",
    "java/util/stream/Stream",
    "java/util/zip/ZipCoder",
    "java/util/zip/ZipUtils",
    "jdk/internal/math/",
    "jdk/internal/misc/TerminatingThreadLocal",
    "jdk/internal/org/objectweb/asm/",
    "sun/invoke/util/",
    "sun/nio/cs/Stream",
    "sun/nio/fs/NativeBuffers",
    "sun/security/util/Debug",
    "sun/util/locale/BaseLocale",
];

/// Those among them that read the locale, the time zone or whether previews are on.
const EXCEPTIONS: &[&str] = &["java/lang/runtime/SwitchBootstraps", "java/time/MonthDay", "sun/security/util/Debug$"];

fn linked_classes(thread: &Thread) -> impl Iterator<Item = ClassId> + use<> {
    thread.loaded_classes().into_iter().filter(|class| class.state() == ClassState::Linked)
}

/// Whether initialising the class would run any code.
pub(super) fn runs_code(class: ClassId) -> bool {
    let has_initializer =
        |class: ClassId| !class.is_initialized() && class.methods.iter().any(|method| method.name.is("<clinit>"));
    class.ancestry().chain(class.all_interfaces.iter().copied()).any(has_initializer)
}

pub(super) fn run_self_contained(thread: &mut Thread) -> JavaResult<()> {
    let is_listed = |class: &ClassId| {
        let is_in = |starts: &[&str]| starts.iter().any(|start| class.name.bytes().starts_with(start.as_bytes()));
        // A parallel task sizes itself by the common pool.
        let is_task = || class.ancestry().any(|class| class.name.is("java/util/concurrent/ForkJoinTask"));
        let is_excepted = || is_in(EXCEPTIONS) || is_in(crate::release().not_self_contained) || is_task();
        class.loader == LoaderId::BOOT && is_in(SELF_CONTAINED) && !is_excepted()
    };
    linked_classes(thread).filter(is_listed).try_for_each(|class| classes::initialize(thread, class))
}

/// Initialises the classes for which no program could tell.
pub(super) fn run_trivial(thread: &mut Thread) -> JavaResult<()> {
    linked_classes(thread).filter(|&class| !runs_code(class)).try_for_each(|class| classes::initialize(thread, class))
}
