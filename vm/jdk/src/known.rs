//! The classes and fields of the library that the VM relies on.

use std::sync::OnceLock;

use bromo_engine::{InjectedField, JavaResult, Thread};
use bromo_layout::{ClassId, LoaderId};
use bromo_objects::{Field, Reference};

/// Declares a struct of boot classes, with a `load` that finds them all.
macro_rules! known_classes {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident { $($field:ident: $class:expr,)* }) => {
        $(#[$doc])*
        $visibility struct $name {
            $(pub $field: ClassId,)*
        }

        impl $name {
            pub fn load(thread: &mut Thread) -> JavaResult<Self> {
                Ok(Self { $($field: thread.boot_class($class)?,)* })
            }
        }
    };
}

/// Declares a struct of fields, with a `find` that looks them up in a struct of `known_classes!`.
macro_rules! known_fields {
    (
        $(#[$doc:meta])*
        $visibility:vis struct $name:ident in $classes:ty { $($member:ident: $type:ty = $class:ident.$field:ident,)* }
    ) => {
        $(#[$doc])*
        $visibility struct $name {
            $(pub $member: Field<$type>,)*
        }

        impl $name {
            pub fn find(classes: &$classes) -> Self {
                Self { $($member: bromo_engine::classes::Known::field(classes.$class, stringify!($field)),)* }
            }
        }
    };
}

const OBJECT: &str = "Ljava/lang/Object;";

pub(crate) const INJECTED_FIELDS: &[InjectedField] = &[
    InjectedField { class: "java/lang/Class", name: "protectionDomain", descriptor: OBJECT },
    InjectedField { class: "java/lang/Class", name: "keepAlive", descriptor: OBJECT },
    InjectedField { class: "java/lang/ClassLoader", name: "loaderId", descriptor: "I" },
    InjectedField { class: "java/lang/ClassLoader", name: "keepAlive", descriptor: OBJECT },
    InjectedField { class: "java/lang/Module", name: "moduleId", descriptor: "I" },
    InjectedField { class: "java/lang/invoke/MemberName", name: "vmtarget", descriptor: "I" },
    InjectedField { class: "java/lang/invoke/MemberName", name: "vmindex", descriptor: "I" },
    InjectedField { class: "java/lang/Class", name: "signers", descriptor: "[Ljava/lang/Object;" },
    InjectedField { class: "java/lang/StackFrameInfo", name: "vmanchor", descriptor: OBJECT },
    InjectedField { class: "java/lang/StackFrameInfo", name: "vmbci", descriptor: "I" },
    InjectedField { class: "java/lang/StackFrameInfo", name: "vmtarget", descriptor: "I" },
    InjectedField { class: "java/lang/VirtualThread", name: "awaited", descriptor: OBJECT },
    InjectedField { class: "java/lang/VirtualThread", name: "isQueued", descriptor: "Z" },
    InjectedField { class: "jdk/internal/vm/StackChunk", name: "words", descriptor: "[J" },
    InjectedField { class: "jdk/internal/vm/StackChunk", name: "references", descriptor: "[Ljava/lang/Object;" },
];

known_classes! {
    pub(crate) struct Classes {
        class: "java/lang/Class",
        class_loader: "java/lang/ClassLoader",
        module: "java/lang/Module",
        system: "java/lang/System",
        thread: "java/lang/Thread",
        thread_holder: crate::release().thread_holder,
        thread_group: "java/lang/ThreadGroup",
        throwable: "java/lang/Throwable",
        stack_trace_element: "java/lang/StackTraceElement",
        field: "java/lang/reflect/Field",
        method: "java/lang/reflect/Method",
        constructor: "java/lang/reflect/Constructor",
        member_name: "java/lang/invoke/MemberName",
        method_type: "java/lang/invoke/MethodType",
        method_handle_natives: "java/lang/invoke/MethodHandleNatives",
    }
}

known_fields! {
    pub(crate) struct Fields in Classes {
        class_name: Reference = class.name,
        class_signers: Reference = class.signers,
        loader_name: Reference = class_loader.name,
        system_loader: Reference = class_loader.scl,
        module_name: Reference = module.name,
        thread_data: u64 = thread.eetop,
        thread_id: i64 = thread.tid,
        thread_park_blocker: Reference = thread.parkBlocker,
        thread_status: i32 = thread_holder.threadStatus,
        thread_priority: i32 = thread_holder.priority,
        thread_daemon: bool = thread_holder.daemon,
        thread_group: Reference = thread_holder.group,
        thread_stack_size: i64 = thread_holder.stackSize,
        backtrace: Reference = throwable.backtrace,
        backtrace_depth: i32 = throwable.depth,
        stack_trace: Reference = throwable.stackTrace,
        element_class: Reference = stack_trace_element.declaringClassObject,
        element_loader: Reference = stack_trace_element.classLoaderName,
        element_module: Reference = stack_trace_element.moduleName,
        element_version: Reference = stack_trace_element.moduleVersion,
        element_class_name: Reference = stack_trace_element.declaringClass,
        element_method: Reference = stack_trace_element.methodName,
        element_file: Reference = stack_trace_element.fileName,
        element_line: i32 = stack_trace_element.lineNumber,
        field_class: Reference = field.clazz,
        field_slot: i32 = field.slot,
        field_name: Reference = field.name,
        field_type: Reference = field.type,
        field_modifiers: i32 = field.modifiers,
        field_is_trusted: bool = field.trustedFinal,
        field_signature: Reference = field.signature,
        field_annotations: Reference = field.annotations,
        method_name: Reference = method.name,
        method_return_type: Reference = method.returnType,
        method_annotation_default: Reference = method.annotationDefault,
        member_class: Reference = member_name.clazz,
        member_name: Reference = member_name.name,
        member_type: Reference = member_name.type,
        return_type: Reference = method_type.rtype,
        parameter_types: Reference = method_type.ptypes,
    }
}

pub(crate) struct Known {
    pub classes: Classes,
    pub fields: Fields,
    /// These fields are not in every release.
    pub thread_holder: Option<Field<Reference>>,
    pub thread_is_stillborn: Option<Field<bool>>,
    pub scoped_value_bindings: Option<Field<Reference>>,
    pub security_manager: Option<Field<Reference>>,
}

static KNOWN: OnceLock<Known> = OnceLock::new();

pub(crate) fn load(thread: &mut Thread) -> JavaResult<()> {
    let loaded = Known::load(thread)?;
    KNOWN.get_or_init(|| loaded);
    Ok(())
}

/// `None` early in the boot.
pub(crate) fn try_known() -> Option<&'static Known> {
    KNOWN.get()
}

#[inline]
pub(crate) fn known() -> &'static Known {
    KNOWN.get().expect("the library's classes are found before Java code runs")
}

impl crate::Jdk {
    /// The application's class loader; or the boot loader, until there is one.
    pub fn system_loader(&self, thread: &mut Thread) -> JavaResult<LoaderId> {
        let loaders = thread.mirror(thread.vm.known().classes.class_loader);
        thread.loader_id(loaders.get_object(thread, known().fields.system_loader))
    }
}

impl Known {
    fn load(thread: &mut Thread) -> JavaResult<Self> {
        let classes = Classes::load(thread)?;
        Ok(Self {
            fields: Fields::find(&classes),
            thread_holder: Field::find(classes.thread, "holder"),
            thread_is_stillborn: Field::find(classes.thread, "stillborn"),
            scoped_value_bindings: Field::find(classes.thread, "scopedValueBindings"),
            security_manager: Field::find(classes.system, "security"),
            classes,
        })
    }
}

/// Fields of the library's classes that are used too seldom to be loaded at the start, by name. The object may be of a
/// program's subclass, whose own fields never count.
pub(crate) trait NamedFields: Copy {
    fn read<'s>(self, thread: &Thread<'s>, name: &str) -> bromo_engine::Value<'s>;

    fn write<'v>(self, thread: &Thread, name: &str, value: impl Into<bromo_engine::Value<'v>>);
}

/// The loader alone does not tell, since agents add classes to the boot class path.
fn is_in_library(class: ClassId) -> bool {
    let name = class.name.bytes();
    class.loader == LoaderId::BOOT
        && ["java/", "jdk/internal/", "jdk/jfr/"].iter().any(|it| name.starts_with(it.as_bytes()))
}

fn field_of(thread: &Thread, object: bromo_engine::Handle, name: &str) -> bromo_layout::FieldId {
    let class = object.class(thread);
    let found = class.ancestry().filter(|&class| is_in_library(class)).find_map(|class| class.field_named(name));
    found.unwrap_or_else(|| bromo_engine::fatal(format_args!("this JDK is not supported: {class} has no field {name}")))
}

impl NamedFields for bromo_engine::Handle<'_> {
    fn read<'s>(self, thread: &Thread<'s>, name: &str) -> bromo_engine::Value<'s> {
        let field = field_of(thread, self, name);
        self.get_value(thread, field)
    }

    fn write<'v>(self, thread: &Thread, name: &str, value: impl Into<bromo_engine::Value<'v>>) {
        let field = field_of(thread, self, name);
        self.set_value(thread, field, value.into());
    }
}
