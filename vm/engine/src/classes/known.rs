//! The classes and fields that the engine itself uses.

use bromo_layout::{BasicType, Cell, ClassId, FieldOffset, LoaderId, Strength};

use super::{arrays, mirrors, resolve_name, symbol};
use crate::archive::words::{Reader, Writer};
use crate::{InjectedField, JavaResult, Thread};

/// Declares a struct of boot classes, with a `load` that finds them all.
#[macro_export]
macro_rules! known_classes {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident { $($field:ident: $class:expr,)* }) => {
        $(#[$doc])*
        $visibility struct $name {
            $(pub $field: bromo_layout::ClassId,)*
        }

        impl $name {
            pub fn load(thread: &mut $crate::Thread) -> $crate::JavaResult<Self> {
                Ok(Self { $($field: thread.boot_class($class)?,)* })
            }
        }
    };
}

/// Declares a struct of offsets of fields, with a `find` that looks them up in a struct of [`known_classes`].
#[macro_export]
macro_rules! known_fields {
    (
        $(#[$doc:meta])*
        $visibility:vis struct $name:ident in $classes:ty { $($offset:ident: $class:ident.$field:ident,)* }
    ) => {
        $(#[$doc])*
        $visibility struct $name {
            $(pub $offset: bromo_layout::FieldOffset,)*
        }

        impl $name {
            pub fn find(classes: &$classes) -> Self {
                Self { $($offset: $crate::classes::Known::offset(classes.$class, stringify!($field)),)* }
            }
        }
    };
}

known_classes! {
    pub struct KnownClasses {
        object: "java/lang/Object",
        class: "java/lang/Class",
        string: "java/lang/String",
        cloneable: "java/lang/Cloneable",
        serializable: "java/io/Serializable",
        class_loader: "java/lang/ClassLoader",
        module: "java/lang/Module",
        thread: "java/lang/Thread",
        throwable: "java/lang/Throwable",
        error: "java/lang/Error",
        linkage_error: "java/lang/LinkageError",
        out_of_memory_error: "java/lang/OutOfMemoryError",
        stack_overflow_error: "java/lang/StackOverflowError",
        reference: "java/lang/ref/Reference",
        soft_reference: "java/lang/ref/SoftReference",
        finalizer: "java/lang/ref/Finalizer",
        method_handle: "java/lang/invoke/MethodHandle",
        lambda_form: "java/lang/invoke/LambdaForm",
        member_name: "java/lang/invoke/MemberName",
        call_site: "java/lang/invoke/CallSite",
    }
}

known_fields! {
    pub struct KnownOffsets in KnownClasses {
        class_loader: class.classLoader,
        class_module: class.module,
        class_component_type: class.componentType,
        class_data: class.classData,
        class_protection_domain: class.protectionDomain,
        class_keep_alive: class.keepAlive,
        string_value: string.value,
        string_coder: string.coder,
        loader_id: class_loader.loaderId,
        loader_keep_alive: class_loader.keepAlive,
        loader_parent: class_loader.parent,
        loader_name_and_id: class_loader.nameAndId,
        loader_parallel_locks: class_loader.parallelLockMap,
        loader_unnamed_module: class_loader.unnamedModule,
        module_id: module.moduleId,
        module_loader: module.loader,
        thread_name: thread.name,
        thread_interrupted: thread.interrupted,
        throwable_message: throwable.detailMessage,
        throwable_cause: throwable.cause,
        reference_referent: reference.referent,
        reference_next: reference.next,
        reference_discovered: reference.discovered,
        soft_timestamp: soft_reference.timestamp,
        soft_clock: soft_reference.clock,
        handle_form: method_handle.form,
        form_entry: lambda_form.vmentry,
        member_target: member_name.vmtarget,
        member_index: member_name.vmindex,
        member_flags: member_name.flags,
        call_site_target: call_site.target,
    }
}

const OBJECT: &str = "Ljava/lang/Object;";

pub(super) const INJECTED_FIELDS: &[InjectedField] = &[
    InjectedField { class: "java/lang/Class", name: "protectionDomain", descriptor: OBJECT },
    InjectedField { class: "java/lang/Class", name: "keepAlive", descriptor: OBJECT },
    InjectedField { class: "java/lang/ClassLoader", name: "loaderId", descriptor: "I" },
    InjectedField { class: "java/lang/ClassLoader", name: "keepAlive", descriptor: OBJECT },
    InjectedField { class: "java/lang/Module", name: "moduleId", descriptor: "I" },
    InjectedField { class: "java/lang/invoke/MemberName", name: "vmtarget", descriptor: "I" },
    InjectedField { class: "java/lang/invoke/MemberName", name: "vmindex", descriptor: "I" },
];

pub struct Known {
    pub classes: KnownClasses,
    pub fields: KnownOffsets,
    /// `Class.modifiers` and `Class.primitive`, in a library that has them.
    pub(super) mirror_traits: Option<[FieldOffset; 2]>,
    /// By [`BasicType`]. That of a reference is `Object`.
    types: [ClassId; 13],
    /// An `OutOfMemoryError` for when there is no room to make one.
    pub(crate) spare_error: Cell,
}

impl Known {
    fn new(classes: KnownClasses, types: [ClassId; 13], spare_error: Cell) -> Self {
        let offset = |name| classes.class.field_named(name).map(|field| field.offset);
        let mirror_traits = offset("modifiers").zip(offset("primitive")).map(Into::into);
        Self { fields: KnownOffsets::find(&classes), classes, mirror_traits, types, spare_error }
    }

    /// The class of a primitive type or `void`, and `Object` for a reference.
    pub fn class_of(&self, basic_type: BasicType) -> ClassId {
        self.types[basic_type as usize]
    }

    /// The class of arrays of a primitive type, or of `Object`.
    #[inline]
    pub fn array_of(&self, element: BasicType) -> ClassId {
        self.class_of(element).array_class.load().expect("every type but void has an array class from the start")
    }

    pub(crate) fn save(&self, tables: &mut Writer) {
        self.types.iter().for_each(|&class| tables.id(class));
        tables.cell(Some(self.spare_error));
    }

    pub(crate) fn restore(thread: &mut Thread, tables: &mut Reader<'_>) -> JavaResult<()> {
        let (classes, types) = (KnownClasses::load(thread)?, std::array::from_fn(|_| tables.id()));
        let spare_error = tables.cell().expect("there is a spare error");
        thread.vm.classes.mirror_class.get_or_init(|| classes.class);
        thread.vm.known.get_or_init(|| Self::new(classes, types, spare_error));
        Ok(())
    }

    /// Where a field that the VM relies on lies. Without it, this is no JDK that the VM can run.
    pub fn offset(class: ClassId, name: &str) -> FieldOffset {
        let missing = || crate::fatal(format_args!("this JDK is not supported: {class} has no field {name}"));
        class.field_named(name).map_or_else(missing, |field| field.offset)
    }
}

impl Thread<'_> {
    /// Loads a class of the boot loader, or throws `NoClassDefFoundError`.
    pub fn boot_class(&mut self, name: &str) -> JavaResult<ClassId> {
        resolve_name(self, LoaderId::BOOT, symbol(name))
    }
}

pub(crate) fn load_core(thread: &mut Thread) -> JavaResult<()> {
    let vm = thread.vm;
    let mirror_class = thread.boot_class("java/lang/Class")?;
    vm.classes.mirror_class.get_or_init(|| mirror_class);
    for class in thread.loaded_classes() {
        mirrors::attach_late(thread, class)?;
    }
    let classes = KnownClasses::load(thread)?;
    let mut types = [classes.object; 13];
    for basic_type in BasicType::PRIMITIVES.into_iter().chain([BasicType::Void]) {
        types[basic_type as usize] = arrays::define_primitive(thread, basic_type)?;
    }
    let spare_error = thread.metadata(Cell::new(None, Strength::Strong))?;
    let known = vm.known.get_or_init(|| Known::new(classes, types, spare_error));
    thread.loaded_classes().into_iter().chain(types).for_each(|class| mirrors::record_traits(thread, class));
    for basic_type in BasicType::PRIMITIVES.into_iter().chain([BasicType::Reference]) {
        super::array_of(thread, known.class_of(basic_type))?;
    }
    thread.prepare_spare_error()
}
