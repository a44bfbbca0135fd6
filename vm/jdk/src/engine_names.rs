//! The library's private classes and members that the engine works with.

use bromo_engine::classes::{Known, KnownClasses, KnownFields};
use bromo_engine::{JavaResult, LibraryNames, Thread};
use bromo_layout::{Annotations, ClassId, Polymorphic};
use bromo_objects::Field;

pub(crate) static NAMES: LibraryNames = LibraryNames {
    annotations: &[
        ("Ljdk/internal/vm/annotation/ForceInline;", Annotations::FORCE_INLINE),
        ("Ljdk/internal/vm/annotation/DontInline;", Annotations::DONT_INLINE),
        ("Ljdk/internal/vm/annotation/Stable;", Annotations::STABLE),
        ("Ljdk/internal/vm/annotation/Hidden;", Annotations::HIDDEN),
        ("Ljdk/internal/reflect/CallerSensitive;", Annotations::CALLER_SENSITIVE),
        ("Ljava/lang/invoke/LambdaForm$Compiled;", Annotations::COMPILED_LAMBDA_FORM),
        ("Ljdk/internal/vm/annotation/IntrinsicCandidate;", Annotations::INTRINSIC_CANDIDATE),
        ("Ljdk/internal/vm/annotation/ReservedStackAccess;", Annotations::RESERVED_STACK_ACCESS),
        ("Ljdk/internal/misc/ScopedMemoryAccess$Scoped;", Annotations::SCOPED),
        ("Ljdk/internal/vm/annotation/ChangesCurrentThread;", Annotations::CHANGES_CURRENT_THREAD),
    ],
    contended: "Ljdk/internal/vm/annotation/Contended;",
    built_in_loader_prefix: "jdk/internal/loader/ClassLoaders$",
    platform_loader: "jdk/internal/loader/ClassLoaders$PlatformClassLoader",
    built_in_loader_base: "jdk/internal/loader/BuiltinClassLoader",
    reflection_loader: "jdk/internal/reflect/DelegatingClassLoader",
    reflection_accessor: "jdk/internal/reflect/MagicAccessorImpl",
    final_reference: "java/lang/ref/FinalReference",
    referent: "referent",
    register_finalizer: "register",
    box_value: "value",
    linkers: &[
        ("invokeBasic", Polymorphic::InvokeBasic),
        ("linkToStatic", Polymorphic::LinkToStatic),
        ("linkToSpecial", Polymorphic::LinkToSpecial),
        ("linkToVirtual", Polymorphic::LinkToVirtual),
        ("linkToInterface", Polymorphic::LinkToInterface),
        ("linkToNative", Polymorphic::LinkToNative),
    ],
    native_entry_point: "jdk/internal/foreign/abi/NativeEntryPoint",
    downcall_stub: "downcallStubAddress",
};

pub(crate) fn known_classes(thread: &mut Thread) -> JavaResult<KnownClasses> {
    Ok(KnownClasses {
        object: thread.boot_class("java/lang/Object")?,
        class: thread.boot_class("java/lang/Class")?,
        string: thread.boot_class("java/lang/String")?,
        cloneable: thread.boot_class("java/lang/Cloneable")?,
        serializable: thread.boot_class("java/io/Serializable")?,
        class_loader: thread.boot_class("java/lang/ClassLoader")?,
        module: thread.boot_class("java/lang/Module")?,
        thread: thread.boot_class("java/lang/Thread")?,
        throwable: thread.boot_class("java/lang/Throwable")?,
        error: thread.boot_class("java/lang/Error")?,
        linkage_error: thread.boot_class("java/lang/LinkageError")?,
        out_of_memory_error: thread.boot_class("java/lang/OutOfMemoryError")?,
        stack_overflow_error: thread.boot_class("java/lang/StackOverflowError")?,
        reference: thread.boot_class("java/lang/ref/Reference")?,
        null_queue: thread.boot_class("java/lang/ref/ReferenceQueue$Null")?,
        soft_reference: thread.boot_class("java/lang/ref/SoftReference")?,
        finalizer: thread.boot_class("java/lang/ref/Finalizer")?,
        method_handle: thread.boot_class("java/lang/invoke/MethodHandle")?,
        lambda_form: thread.boot_class("java/lang/invoke/LambdaForm")?,
        member_name: thread.boot_class("java/lang/invoke/MemberName")?,
        call_site: thread.boot_class("java/lang/invoke/CallSite")?,
    })
}

pub(crate) fn known_fields(classes: &KnownClasses) -> KnownFields {
    KnownFields {
        class_loader: Known::field(classes.class, "classLoader"),
        class_module: Known::field(classes.class, "module"),
        class_component_type: Known::field(classes.class, "componentType"),
        class_data: Known::field(classes.class, "classData"),
        class_protection_domain: Known::field(classes.class, "protectionDomain"),
        class_keep_alive: Known::field(classes.class, "keepAlive"),
        class_redefinition_count: Known::field(classes.class, "classRedefinedCount"),
        string_value: Known::field(classes.string, "value"),
        string_coder: Known::field(classes.string, "coder"),
        loader_id: Known::field(classes.class_loader, "loaderId"),
        loader_keep_alive: Known::field(classes.class_loader, "keepAlive"),
        loader_parent: Known::field(classes.class_loader, "parent"),
        loader_name_and_id: Known::field(classes.class_loader, "nameAndId"),
        loader_parallel_locks: Known::field(classes.class_loader, "parallelLockMap"),
        loader_unnamed_module: Known::field(classes.class_loader, "unnamedModule"),
        module_id: Known::field(classes.module, "moduleId"),
        module_loader: Known::field(classes.module, "loader"),
        thread_name: Known::field(classes.thread, "name"),
        thread_interrupted: Known::field(classes.thread, "interrupted"),
        throwable_message: Known::field(classes.throwable, "detailMessage"),
        throwable_cause: Known::field(classes.throwable, "cause"),
        reference_referent: Known::field(classes.reference, "referent"),
        reference_next: Known::field(classes.reference, "next"),
        reference_queue: Known::field(classes.reference, "queue"),
        reference_discovered: Known::field(classes.reference, "discovered"),
        soft_timestamp: Known::field(classes.soft_reference, "timestamp"),
        soft_clock: Known::field(classes.soft_reference, "clock"),
        handle_form: Known::field(classes.method_handle, "form"),
        form_entry: Known::field(classes.lambda_form, "vmentry"),
        member_target: Known::field(classes.member_name, "vmtarget"),
        member_index: Known::field(classes.member_name, "vmindex"),
        member_flags: Known::field(classes.member_name, "flags"),
        call_site_target: Known::field(classes.call_site, "target"),
        mirror_traits: Field::find(classes.class, "modifiers").zip(Field::find(classes.class, "primitive")),
    }
}

const TRUSTED_IN_JAVA_LANG: [&str; 11] =
    ["Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double", "String", "Class", "ScopedValue"];
const TRUSTED_PREFIXES: [&str; 4] =
    ["java/lang/invoke/", "sun/invoke/", "jdk/internal/foreign/", "jdk/incubator/vector/"];

/// The classes of the boot loader whose finals the library never changes, and keeps from programs.
pub(crate) fn trusts_final_fields(class: ClassId) -> bool {
    let name = class.name.bytes();
    let is_value = name
        .strip_prefix(b"java/lang/")
        .is_some_and(|rest| TRUSTED_IN_JAVA_LANG.iter().any(|it| it.as_bytes() == rest));
    let is_updater = name.starts_with(b"java/util/concurrent/atomic/") && name.ends_with(b"Updater");
    let is_plumbing = TRUSTED_PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()));
    is_value || is_updater || is_plumbing
}
