//! The classes that find and load a main class.

/// The starts of their names.
const PREFIXES: &[&str] = &[
    "java/io/File",
    "java/io/RandomAccessFile",
    "java/lang/Named",
    "java/lang/PublicMethods",
    "java/lang/Runtime",
    "java/lang/Shutdown",
    "java/lang/ThreadLocal",
    "java/net/URL",
    "java/nio/ByteBufferAs",
    "java/nio/CharBuffer",
    "java/nio/HeapCharBuffer",
    "java/nio/LongBuffer",
    "java/nio/file/",
    "java/security/",
    "java/util/ArrayDeque",
    "java/util/IdentityHashMap",
    "java/util/Locale",
    "java/util/concurrent/ConcurrentHashMap",
    "java/util/concurrent/TimeUnit",
    "java/util/jar/",
    "java/util/zip/",
    "jdk/internal/loader/",
    "jdk/internal/misc/",
    "jdk/internal/perf/",
    "jdk/internal/util/",
    "sun/launcher/",
    "sun/net/",
    "sun/nio/cs/",
    "sun/nio/fs/",
    "sun/security/",
    "sun/util/locale/BaseLocale",
    "sun/util/locale/LocaleUtils",
];

pub(super) fn contains(name: &str) -> bool {
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}
