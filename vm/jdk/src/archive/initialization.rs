//! Which classes a dump can initialise, beyond those that booting does.

use bromo_classfile::bytecode::{self, Instruction, op};
use bromo_layout::{Body, ClassId, LoaderId};

/// The starts of the names of classes whose initialisers only build tables and constants, or read properties that the
/// audit then notes. None reads the locale, the clock, the file system or the number of processors.
const SELF_CONTAINED: &[&str] = &[
    "java/io/FileCleanable",
    "java/lang/Character",
    "java/lang/ClassValue",
    "java/lang/Long$LongCache",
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
    "java/nio/file/Files",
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
    "java/util/zip/Checksum",
    "java/util/zip/ZipCoder",
    "java/util/zip/ZipUtils",
    "jdk/internal/loader/NativeLibraries$NativeLibraryContext",
    "jdk/internal/loader/URLClassPath$JarLoader",
    "jdk/internal/math/",
    "jdk/internal/misc/Blocker",
    "jdk/internal/misc/MethodFinder",
    "jdk/internal/misc/TerminatingThreadLocal",
    "jdk/internal/org/objectweb/asm/",
    "jdk/internal/ref/Cleaner",
    "sun/invoke/util/",
    "sun/launcher/LauncherHelper",
    "sun/nio/cs/Stream",
    "sun/nio/fs/LinuxFileSystemProvider",
    "sun/nio/fs/NativeBuffer",
    "sun/nio/fs/UnixFileSystemProvider",
    "sun/nio/fs/UnixPath",
    "sun/security/util/Debug",
    "sun/util/locale/BaseLocale",
];

/// Those among them that read the locale, the time zone, services, the processors or whether previews are on.
const EXCEPTIONS: &[&str] = &[
    "java/lang/runtime/SwitchBootstraps",
    "java/nio/file/Files$",
    "java/time/MonthDay",
    "jdk/internal/misc/Blocker$",
    "sun/launcher/LauncherHelper$",
    "sun/security/util/Debug$",
];

/// Whether it is the initialiser that javac writes for `assert`. In the JDK those are off whenever an archive is used.
fn only_asks_about_assertions(body: &Body) -> bool {
    const SHAPE: [u8; 6] = [op::IFNE, op::ICONST_1, op::GOTO, op::ICONST_0, op::PUTSTATIC, op::RETURN];
    let mut instructions = bytecode::instructions(&body.code);
    let asks = |index| body.pool.member(index).name.is("desiredAssertionStatus");
    let root = body.class.name.bytes().split(|&byte| byte == b'/').next();
    body.class.loader == LoaderId::BOOT
        && super::OWN_ROOTS.iter().any(|own| root == Some(own.as_bytes()))
        && matches!(instructions.next(), Some((_, Instruction::Ldc(_))))
        && matches!(instructions.next(), Some((_, Instruction::Invoke(_, index))) if asks(index))
        && instructions.map(|(bci, _)| body.code[bci as usize]).eq(SHAPE)
}

/// Whether initialising the class would run any code that a program could notice.
pub(super) fn is_observable(class: ClassId) -> bool {
    let has_initializer = |class: ClassId| {
        let mut initializers = class.methods.iter().filter(|method| method.name.is("<clinit>"));
        !class.is_initialized() && initializers.any(|method| !only_asks_about_assertions(&method.body()))
    };
    class.ancestry().chain(class.all_interfaces.iter().copied()).any(has_initializer)
}

pub(super) fn is_self_contained(class: ClassId) -> bool {
    let is_in = |prefixes: &[&str]| prefixes.iter().any(|prefix| class.name.bytes().starts_with(prefix.as_bytes()));
    // A parallel task sizes itself by the common pool.
    let is_task = || class.ancestry().any(|class| class.name.is("java/util/concurrent/ForkJoinTask"));
    let is_excepted = || is_in(EXCEPTIONS) || is_in(crate::release().not_self_contained) || is_task();
    class.loader == LoaderId::BOOT && is_in(SELF_CONTAINED) && !is_excepted()
}
