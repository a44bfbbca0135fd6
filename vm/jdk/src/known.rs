//! The classes and fields of the library that the VM relies on.

use bromo_engine::{InjectedField, JavaResult, Thread};
use bromo_layout::{ClassId, FieldOffset, LoaderId};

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

/// Declares a struct of offsets of fields, with a `find` that looks them up in a struct of `known_classes!`.
macro_rules! known_fields {
    (
        $(#[$doc:meta])*
        $visibility:vis struct $name:ident in $classes:ty { $($offset:ident: $class:ident.$field:ident,)* }
    ) => {
        $(#[$doc])*
        $visibility struct $name {
            $(pub $offset: FieldOffset,)*
        }

        impl $name {
            pub fn find(classes: &$classes) -> Self {
                Self { $($offset: bromo_engine::classes::Known::offset(classes.$class, stringify!($field)),)* }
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
    pub(crate) struct Offsets in Classes {
        class_name: class.name,
        class_signers: class.signers,
        loader_name: class_loader.name,
        system_loader: class_loader.scl,
        module_name: module.name,
        thread_data: thread.eetop,
        thread_id: thread.tid,
        thread_park_blocker: thread.parkBlocker,
        thread_status: thread_holder.threadStatus,
        thread_priority: thread_holder.priority,
        thread_daemon: thread_holder.daemon,
        thread_group: thread_holder.group,
        thread_stack_size: thread_holder.stackSize,
        backtrace: throwable.backtrace,
        backtrace_depth: throwable.depth,
        stack_trace: throwable.stackTrace,
        element_class: stack_trace_element.declaringClassObject,
        element_loader: stack_trace_element.classLoaderName,
        element_module: stack_trace_element.moduleName,
        element_version: stack_trace_element.moduleVersion,
        element_class_name: stack_trace_element.declaringClass,
        element_method: stack_trace_element.methodName,
        element_file: stack_trace_element.fileName,
        element_line: stack_trace_element.lineNumber,
        field_class: field.clazz,
        field_slot: field.slot,
        field_name: field.name,
        field_type: field.type,
        field_modifiers: field.modifiers,
        field_is_trusted: field.trustedFinal,
        field_signature: field.signature,
        field_annotations: field.annotations,
        method_name: method.name,
        method_return_type: method.returnType,
        method_annotation_default: method.annotationDefault,
        member_class: member_name.clazz,
        member_name: member_name.name,
        member_type: member_name.type,
        return_type: method_type.rtype,
        parameter_types: method_type.ptypes,
    }
}

pub(crate) struct Known {
    pub classes: Classes,
    pub fields: Offsets,
    /// These fields are not in every release.
    pub thread_holder: Option<FieldOffset>,
    pub thread_is_stillborn: Option<FieldOffset>,
    pub scoped_value_bindings: Option<FieldOffset>,
    pub security_manager: Option<FieldOffset>,
    pub method: crate::reflection::ExecutableOffsets,
    pub constructor: crate::reflection::ExecutableOffsets,
}

impl Known {
    pub fn load(thread: &mut Thread) -> JavaResult<Self> {
        let classes = Classes::load(thread)?;
        let [method, constructor] =
            [classes.method, classes.constructor].map(crate::reflection::ExecutableOffsets::find);
        let optional = |class: ClassId, name| class.field_named(name).map(|field| field.offset);
        Ok(Self {
            fields: Offsets::find(&classes),
            thread_holder: optional(classes.thread, "holder"),
            thread_is_stillborn: optional(classes.thread, "stillborn"),
            scoped_value_bindings: optional(classes.thread, "scopedValueBindings"),
            security_manager: optional(classes.system, "security"),
            classes,
            method,
            constructor,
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
    class.loader == LoaderId::BOOT && (name.starts_with(b"java/") || name.starts_with(b"jdk/internal/"))
}

fn field_of(thread: &Thread, object: bromo_engine::Handle, name: &str) -> bromo_layout::FieldId {
    let class = object.class(thread);
    let found = class.ancestry().filter(|&class| is_in_library(class)).find_map(|class| class.field_named(name));
    found.unwrap_or_else(|| bromo_engine::fatal(format_args!("this JDK is not supported: {class} has no field {name}")))
}

impl NamedFields for bromo_engine::Handle<'_> {
    fn read<'s>(self, thread: &Thread<'s>, name: &str) -> bromo_engine::Value<'s> {
        let field = field_of(thread, self, name);
        self.get_value(thread, field.offset, field.basic_type)
    }

    fn write<'v>(self, thread: &Thread, name: &str, value: impl Into<bromo_engine::Value<'v>>) {
        let field = field_of(thread, self, name);
        self.set_value(thread, field.offset, field.basic_type, value.into());
    }
}
