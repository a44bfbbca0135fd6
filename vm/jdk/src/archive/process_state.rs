//! The ways in which the class library comes to depend on its process, for the audit of a dump.

use std::sync::OnceLock;

use bromo_engine::stack::stack_trace::Part;
use bromo_engine::{Handle, Thread};
use bromo_layout::{BasicType, FieldId, MethodId};
use bromo_runtime::ArchivedObject;

use crate::{known, threads};

/// Natives that set up a C library's own state. Each start calls them again.
const INITIALIZERS: [&str; 3] = ["registerNatives", "initIDs", "initialize"];

/// Natives, by class and the start of their name, that leave nothing outside the heap and the metadata, and learn nothing
/// of the environment but what a start repairs.
const HARMLESS: &[(&str, &[&str])] = &[
    ("java/lang/Object", &["getClass", "hashCode", "clone", "notify"]),
    ("java/lang/Class", &[""]),
    ("java/lang/ClassLoader", &["defineClass", "find"]),
    ("java/lang/Module", &[""]),
    ("java/lang/String", &[""]),
    ("java/lang/StringUTF16", &[""]),
    ("java/lang/Float", &[""]),
    ("java/lang/Double", &[""]),
    ("java/lang/StrictMath", &[""]),
    ("java/lang/Throwable", &[""]),
    ("java/lang/System", &["arraycopy", "identityHashCode", "set"]),
    ("java/lang/Runtime", &["availableProcessors", "maxMemory"]),
    ("java/lang/Thread", &["current", "setPriority", "start", "holdsLock", "getNextThreadIdOffset"]),
    ("java/lang/ref/Finalizer", &["isFinalizationEnabled"]),
    ("java/lang/ref/Reference", &["refersTo", "clear"]),
    ("java/lang/ref/PhantomReference", &["refersTo", "clear"]),
    ("java/lang/reflect/Array", &[""]),
    ("java/lang/invoke/MethodHandleNatives", &[""]),
    ("java/security/AccessController", &[""]),
    ("java/io/FileDescriptor", &["get"]),
    ("java/io/UnixFileSystem", &["canonicalize", "getBooleanAttributes"]),
    ("java/util/concurrent/atomic/AtomicLong", &[""]),
    ("jdk/internal/loader/BootLoader", &["setBootLoaderUnnamedModule"]),
    ("jdk/internal/misc/CDS", &[""]),
    ("jdk/internal/misc/PreviewFeatures", &[""]),
    ("jdk/internal/misc/Signal", &["findSignal", "handle"]),
    (
        "jdk/internal/misc/Unsafe",
        &[
            "get",
            "put",
            "compareAnd",
            "array",
            "objectField",
            "staticField",
            "shouldBe",
            "ensure",
            "allocateInstance",
            "load",
            "store",
            "full",
        ],
    ),
    ("jdk/internal/reflect/Reflection", &[""]),
    ("jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor", &[""]),
    ("jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor", &[""]),
    ("jdk/internal/vm/ContinuationSupport", &[""]),
    ("jdk/internal/reflect/NativeConstructorAccessorImpl", &[""]),
    ("jdk/internal/reflect/NativeMethodAccessorImpl", &[""]),
    ("jdk/internal/util/SystemProps$Raw", &[""]),
];

pub(super) fn called_natives(thread: &Thread) -> impl Iterator<Item = MethodId> {
    let methods = thread.loaded_classes().into_iter().flat_map(|class| class.methods.ids());
    methods.filter(|&method| method.flags().is_native() && thread.has_called(method))
}

fn is_initializer(method: MethodId) -> bool {
    method.flags().is_static() && method.descriptor.is("()V") && INITIALIZERS.iter().any(|name| method.name.is(name))
}

pub(super) fn native_initializers(thread: &Thread) -> Vec<MethodId> {
    called_natives(thread).filter(|&method| is_initializer(method)).collect()
}

/// The first code to ask for the number of processors that a start would not run again, with the initialisers around it.
static PROCESSOR_QUERY: OnceLock<String> = OnceLock::new();

pub(crate) fn note_processor_query(thread: &Thread) {
    let stack = thread.activations_of(thread.as_stopped(), Part::All);
    if stack.get(1).is_some_and(|caller| !caller.body.class.name.is(super::repair::HASH_MAP)) {
        let initializers = stack.iter().filter(|activation| activation.body.method.name.is("<clinit>"));
        let names: Vec<_> = stack[1..2].iter().chain(initializers).map(|it| it.body.to_string()).collect();
        PROCESSOR_QUERY.get_or_init(|| names.join(", for "));
    }
}

pub(super) fn processor_count_reader() -> Option<String> {
    PROCESSOR_QUERY.get().cloned()
}

pub(super) fn is_harmless(method: MethodId) -> bool {
    let of_class = HARMLESS.iter().filter(|(class, _)| method.class().name.is(class));
    let mut prefixes = of_class.flat_map(|(_, prefixes)| *prefixes);
    is_initializer(method) || prefixes.any(|prefix| method.name.bytes().starts_with(prefix.as_bytes()))
}

/// The names of the properties that code may have read so far. It does so through a literal, which is then interned.
/// The switch for previews counts as one.
pub(super) fn consulted_properties(thread: &Thread) -> Vec<String> {
    let could_name_a_property = |text: &String| {
        text.contains('.') && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    };
    let mut names: Vec<_> = thread.interned_strings().into_iter().filter(could_name_a_property).collect();
    if called_natives(thread).any(|method| method.name.is("isPreviewEnabled")) {
        names.push(super::PREVIEW.into());
    }
    names.sort();
    names
}

pub(super) fn describe_object(thread: &Thread, object: Handle) -> ArchivedObject {
    let class = object.class(thread);
    let declared = object.mirrored_class(thread).into_iter().flat_map(|class| class.fields.ids());
    let fields = class.instance_fields().chain(declared.filter(|field| field.flags.is_static()));
    let number = |field: FieldId| match field.basic_type {
        BasicType::Int => Some((field, object.get_value(thread, field).int().into())),
        BasicType::Long => Some((field, object.get_value(thread, field).long())),
        _ => None,
    };
    ArchivedObject {
        text: (class == thread.vm.known().classes.string).then(|| object.to_text(thread)),
        is_running_thread: class.is_subtype_of(known().classes.thread) && threads::data_of(thread, object).is_some(),
        numbers: fields.filter(|field| field.constant_value == 0).filter_map(number).collect(),
    }
}
