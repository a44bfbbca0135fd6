//! Checks that an archive holds nothing which would be wrong in another process.

use std::sync::OnceLock;

use bromo_engine::execution::stack_trace::Part;
use bromo_engine::{Handle, Thread};
use bromo_layout::{BasicType, FieldId, MethodId};

use super::dumping::{MARK, MARKED_PROCESSORS};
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

fn called_natives(thread: &Thread) -> impl Iterator<Item = MethodId> {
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

/// Clocks, files, native memory and libraries are all reached through natives.
pub(super) fn check_natives(thread: &Thread) -> Result<(), String> {
    if let Some(asker) = PROCESSOR_QUERY.get() {
        return Err(format!("the number of processors has been read by {asker}"));
    }
    let is_harmless = |method: MethodId| {
        let mut starts =
            HARMLESS.iter().filter(|(class, _)| method.class().name.is(class)).flat_map(|(_, starts)| *starts);
        is_initializer(method) || starts.any(|start| method.name.bytes().starts_with(start.as_bytes()))
    };
    let others: Vec<_> =
        called_natives(thread).filter(|&method| !is_harmless(method)).map(|method| method.to_string()).collect();
    if others.is_empty() { Ok(()) } else { Err(format!("its state may depend on calls of {}", others.join(", "))) }
}

/// The names of the properties that code may have read so far. It does so through a literal, which is then interned.
/// The switch for previews counts as one.
pub(super) fn consulted_properties(thread: &Thread) -> Vec<String> {
    let could_name_a_property = |text: &String| {
        text.contains('.') && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    };
    let mut names: Vec<_> = thread.interned_strings().into_iter().filter(could_name_a_property).collect();
    names
        .extend(called_natives(thread).any(|method| method.name.is("isPreviewEnabled")).then(|| super::PREVIEW.into()));
    names.sort();
    names
}

/// Objects to what came from the made-up environment, or belongs to a thread.
pub(super) fn inspect(thread: &Thread, object: Handle) -> Option<String> {
    let class = object.class(thread);
    if class == thread.vm.known().classes.string {
        let text = object.to_text(thread);
        return text.to_lowercase().contains(MARK).then(|| format!("{text:?} comes from the environment of the dump"));
    }
    if class.is_subtype_of(known().classes.thread) && threads::data_of(thread, object).is_some() {
        return Some("the thread is running".into());
    }
    let statics = object
        .mirrored_class(thread)
        .into_iter()
        .flat_map(|class| class.fields.ids())
        .filter(|it| it.flags.is_static());
    let objection = |field: FieldId| match field.basic_type {
        BasicType::Int if object.get::<u32>(thread, field.offset) as usize == MARKED_PROCESSORS => {
            Some(format!("{field} holds the number of processors"))
        }
        BasicType::Long if is_native_address(object.get(thread, field.offset)) => {
            Some(format!("{field} holds a native address"))
        }
        _ => None,
    };
    class.instance_fields().chain(statics).filter(|field| field.constant_value == 0).find_map(objection)
}

/// Whether the process has something mapped there, above the heap and so where libraries, stacks and `malloc` lie.
fn is_native_address(value: u64) -> bool {
    let address = bromo_layout::Address(value as usize);
    address >= bromo_layout::address_space::HEAP.end && address.is_mapped()
}
