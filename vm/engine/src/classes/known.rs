//! The classes and fields that the engine itself uses.

use bromo_layout::saved::Saved;
use bromo_layout::{BasicType, Cell, Class, ClassId, FieldId, LoaderId, Strength};
use bromo_objects::{Field, FieldType, Reference};
use serde::{Deserialize, Serialize};

use super::{arrays, mirrors, resolve_name, symbol};
use crate::{HandleScope, JavaResult, Thread, Vm};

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
    /// That of the queue of a reference that is registered with none, or has been enqueued.
    pub null_queue: ClassId,
    /// The class that keeps track of objects with finalizers.
    pub finalizer: ClassId,
    pub method_handle: ClassId,
    /// What a method handle runs.
    pub lambda_form: ClassId,
    /// The library's record of a resolved field or method.
    pub member_name: ClassId,
    pub call_site: ClassId,
}

/// Their fields. Each name starts with a word for the class that declares the field.
pub struct KnownFields {
    pub class_loader: Field<Reference>,
    pub class_module: Field<Reference>,
    pub class_component_type: Field<Reference>,
    /// What `Lookup.defineHiddenClassWithClassData` was given.
    pub class_data: Field<Reference>,
    pub class_protection_domain: Field<Reference>,
    /// Injected. From it hangs what the class keeps alive.
    pub class_keep_alive: Field<Reference>,
    /// The library drops what it has cached about a class when it changes.
    pub class_redefinition_count: Field<i32>,
    pub string_value: Field<Reference>,
    /// 0 for Latin-1, and 1 for UTF-16.
    pub string_coder: Field<i8>,
    /// Injected.
    pub loader_id: Field<u32>,
    /// Injected. From it hangs what the loader keeps alive.
    pub loader_keep_alive: Field<Reference>,
    pub loader_parent: Field<Reference>,
    /// How error messages name the loader.
    pub loader_name_and_id: Field<Reference>,
    /// Null unless the loader is parallel capable.
    pub loader_parallel_locks: Field<Reference>,
    pub loader_unnamed_module: Field<Reference>,
    /// Injected.
    pub module_id: Field<u32>,
    pub module_loader: Field<Reference>,
    pub thread_name: Field<Reference>,
    pub thread_interrupted: Field<bool>,
    pub throwable_message: Field<Reference>,
    pub throwable_cause: Field<Reference>,
    pub reference_referent: Field<Reference>,
    pub reference_next: Field<Reference>,
    pub reference_queue: Field<Reference>,
    pub reference_discovered: Field<Reference>,
    pub soft_timestamp: Field<i64>,
    /// A static.
    pub soft_clock: Field<i64>,
    pub handle_form: Field<Reference>,
    pub form_entry: Field<Reference>,
    /// Injected; see [`bromo_runtime::KnownFields`].
    pub member_target: Field<u32>,
    /// Another.
    pub member_index: Field<u32>,
    pub member_flags: Field<u32>,
    pub call_site_target: Field<Reference>,
    /// The class's modifiers and whether it is primitive, in a library that keeps those in the mirror.
    pub mirror_traits: Option<(Field<u16>, Field<bool>)>,
}

pub struct Known {
    pub classes: KnownClasses,
    pub fields: KnownFields,
    /// By [`BasicType`]. That of a reference is `Object`.
    types: [ClassId; 13],
    /// An `OutOfMemoryError` for when there is no room to make one.
    pub(crate) spare_error: Cell,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedKnown {
    types: [Saved<Class>; 13],
    spare_error: Cell,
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

    pub(crate) fn save(&self) -> SavedKnown {
        SavedKnown { types: self.types.map(Saved::from), spare_error: self.spare_error }
    }

    /// # Safety
    /// `saved` is from the dump whose metadata is mapped.
    pub(crate) unsafe fn restore(thread: &mut Thread, saved: SavedKnown) -> JavaResult<()> {
        let SavedKnown { types, spare_error } = saved;
        // SAFETY: the caller's contract.
        let types = types.map(|class| unsafe { class.get() });
        let classes = thread.vm.library.known_classes(thread)?;
        thread.vm.classes.mirror_class.get_or_init(|| classes.class);
        thread.vm.known.get_or_init(|| Self::new(classes, types, spare_error));
        Ok(())
    }

    /// A field that the VM relies on. Without it, this is no JDK that the VM can run.
    pub fn field<T: FieldType>(class: ClassId, name: &str) -> Field<T> {
        Field::new(Self::field_id(class, name)).unwrap_or_else(|| {
            crate::fatal(format_args!("this JDK is not supported: {class}.{name} is not of type {}", T::TYPE.name()))
        })
    }

    /// The same, whatever its type.
    pub fn field_id(class: ClassId, name: &str) -> FieldId {
        let missing = || crate::fatal(format_args!("this JDK is not supported: {class} has no field {name}"));
        class.field_named(name).unwrap_or_else(missing)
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
