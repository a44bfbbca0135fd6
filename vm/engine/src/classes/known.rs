//! The classes and fields that the engine itself uses.

use bromo_layout::{BasicType, Cell, ClassId, FieldOffset, LoaderId, Strength};

use super::{arrays, mirrors, resolve_name, symbol};
use crate::archive::words::{Reader, Writer};
use crate::{JavaResult, Thread, Vm};

/// The classes that [`ClassLibrary::known_classes`](crate::ClassLibrary::known_classes) finds.
pub struct KnownClasses {
    pub object: ClassId,
    pub class: ClassId,
    pub string: ClassId,
    pub cloneable: ClassId,
    pub serializable: ClassId,
    pub class_loader: ClassId,
    pub module: ClassId,
    pub thread: ClassId,
    pub throwable: ClassId,
    pub error: ClassId,
    pub linkage_error: ClassId,
    pub out_of_memory_error: ClassId,
    pub stack_overflow_error: ClassId,
    pub reference: ClassId,
    pub soft_reference: ClassId,
    /// The class that keeps track of objects with finalizers.
    pub finalizer: ClassId,
    pub method_handle: ClassId,
    /// What a method handle runs.
    pub lambda_form: ClassId,
    /// The library's record of a resolved field or method.
    pub member_name: ClassId,
    pub call_site: ClassId,
}

/// Where their fields lie. Each name starts with a word for the class that declares the field.
pub struct KnownOffsets {
    pub class_loader: FieldOffset,
    pub class_module: FieldOffset,
    pub class_component_type: FieldOffset,
    /// What `Lookup.defineHiddenClassWithClassData` was given.
    pub class_data: FieldOffset,
    pub class_protection_domain: FieldOffset,
    /// An injected reference, from which hangs what the class keeps alive.
    pub class_keep_alive: FieldOffset,
    /// An int. The library drops what it has cached about a class when it changes.
    pub class_redefinition_count: FieldOffset,
    pub string_value: FieldOffset,
    /// A byte: 0 for Latin-1, and 1 for UTF-16.
    pub string_coder: FieldOffset,
    /// An injected int.
    pub loader_id: FieldOffset,
    /// An injected reference, from which hangs what the loader keeps alive.
    pub loader_keep_alive: FieldOffset,
    pub loader_parent: FieldOffset,
    /// How error messages name the loader.
    pub loader_name_and_id: FieldOffset,
    /// Null unless the loader is parallel capable.
    pub loader_parallel_locks: FieldOffset,
    pub loader_unnamed_module: FieldOffset,
    /// An injected int.
    pub module_id: FieldOffset,
    pub module_loader: FieldOffset,
    pub thread_name: FieldOffset,
    pub thread_interrupted: FieldOffset,
    pub throwable_message: FieldOffset,
    pub throwable_cause: FieldOffset,
    pub reference_referent: FieldOffset,
    pub reference_next: FieldOffset,
    pub reference_discovered: FieldOffset,
    pub soft_timestamp: FieldOffset,
    /// A static long.
    pub soft_clock: FieldOffset,
    pub handle_form: FieldOffset,
    pub form_entry: FieldOffset,
    /// An injected int; see [`KnownFields`](bromo_runtime::KnownFields).
    pub member_target: FieldOffset,
    /// Another.
    pub member_index: FieldOffset,
    pub member_flags: FieldOffset,
    pub call_site_target: FieldOffset,
    /// The class's modifiers and whether it is primitive, in a library that keeps those in the mirror.
    pub mirror_traits: Option<[FieldOffset; 2]>,
}

pub struct Known {
    pub classes: KnownClasses,
    pub fields: KnownOffsets,
    /// By [`BasicType`]. That of a reference is `Object`.
    types: [ClassId; 13],
    /// An `OutOfMemoryError` for when there is no room to make one.
    pub(crate) spare_error: Cell,
}

impl Known {
    fn new(classes: KnownClasses, types: [ClassId; 13], spare_error: Cell) -> Self {
        Self { fields: Vm::get().library.known_fields(&classes), classes, types, spare_error }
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
        let (classes, types) = (thread.vm.library.known_classes(thread)?, std::array::from_fn(|_| tables.id()));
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
    let classes = thread.vm.library.known_classes(thread)?;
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
