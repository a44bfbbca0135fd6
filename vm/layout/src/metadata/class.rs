//! Classes, interfaces, array classes and primitive types.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, Ordering};

use bromo_classfile::{EnclosingMethod, InnerClass};
use serde::{Deserialize, Serialize};

use crate::{
    AccessFlags, Address, AtomicMeta, BasicType, Bytes, Cell, ClassCache, Field, FieldId, FieldOffset, Meta, Method,
    MethodId, Pool, Reflective, Slice, Symbol, Version,
};

pub type ClassId = Meta<Class>;

/// A class loader, as the engine numbers them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[repr(transparent)]
pub struct LoaderId(pub u32);

impl LoaderId {
    pub const BOOT: Self = Self(0);
}

/// Classes that share an arena and are unloaded together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(transparent)]
pub struct GroupId(pub u32);

/// How instances are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ClassKind {
    Instance,
    /// `java.lang.Class`, whose instances also hold statics.
    Mirror,
    /// A primitive type or `void`, which has no instances.
    Primitive,
    /// This and the next are the array kinds.
    ObjectArray,
    PrimitiveArray,
}

/// The subclass of `java.lang.ref.Reference` that a class descends from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ReferenceKind {
    Soft,
    Weak,
    Final,
    Phantom,
}

/// The stages of JVMS 5.3 to 5.5.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum ClassState {
    Loaded,
    Linked,
    BeingInitialized,
    Erroneous,
    Initialized,
}

/// What allocation, collection and type checks read comes first, in one cache line. The vtable follows the record.
#[repr(C)]
pub struct Class {
    pub kind: ClassKind,
    pub reference_kind: Option<ReferenceKind>,
    /// For arrays, [`size_shift`](crate::object::size_shift) of the element type.
    pub element_shift: u8,
    /// This class's index in the `display` of its subtypes, or [`Class::NOT_IN_DISPLAY`].
    pub depth: u8,
    /// In bytes, header included.
    pub instance_size: u32,
    /// Every reference field of an instance, inherited ones too, except `Reference.referent`.
    pub reference_offsets: Slice<FieldOffset>,
    pub cache: ClassCache,
    /// For arrays, the class of the elements.
    pub component: Option<ClassId>,
    /// `instance_size` once generated code may allocate inline: initialised, concrete, and not finalizable. Else zero.
    pub allocation_size: AtomicU32,
    /// The supertypes that have a depth, this class included, from `Object` down.
    pub display: [Option<ClassId>; Class::DISPLAY_SIZE],

    /// The cell that holds the `java.lang.Class`.
    pub mirror: Cell,
    pub array_class: AtomicMeta<Class>,
    /// The internal name, such as `java/lang/String` or `[I`.
    pub name: Symbol,
    pub super_class: Option<ClassId>,
    pub interfaces: Slice<ClassId>,
    /// Direct and indirect superinterfaces, each once.
    pub all_interfaces: Slice<ClassId>,
    pub fields: Slice<Field>,
    /// This and the next two are as the class was first defined.
    pub methods: Slice<Method>,
    pub pool: Option<Meta<Pool>>,
    pub attributes: Option<Meta<ClassAttributes>>,
    /// Its latest redefinition, which is good until the next safepoint.
    pub version: AtomicMeta<Version>,
    pub nest_host: AtomicMeta<Class>,
    pub loader: LoaderId,
    pub group: GroupId,
    /// The internal name of the package, of the element type for arrays. `None` in the unnamed package.
    pub package: Option<Symbol>,
    /// Where the instance fields end, before alignment. Subclasses go on from here.
    pub fields_end: u32,
    pub vtable_length: u32,
    pub flags: AccessFlags,
    /// What `Class.getModifiers` returns.
    pub modifiers: u16,
    /// For a primitive type, itself; for arrays, the type of the elements; else `Reference`.
    pub element_type: BasicType,
    state: AtomicU8,
    pub is_hidden: bool,
    /// Whether it can be unloaded. If so, a collection that unloads must mark its mirror for each live instance.
    pub is_unloadable: bool,
    pub has_finalizer: bool,
    pub is_cloneable: bool,
    /// Whether a dump has resolved any of its references.
    pub has_archived_links: AtomicBool,
}

/// The rarely read attributes of a class file. Classes are named by pool index.
#[derive(Default)]
#[repr(C)]
pub struct ClassAttributes {
    pub source_file: Option<Symbol>,
    pub source_debug_extension: Slice<u8>,
    pub reflective: Reflective,
    pub inner_classes: Slice<InnerClass>,
    /// One entry, or none.
    pub enclosing_method: Slice<EnclosingMethod>,
    pub nest_members: Slice<u16>,
    pub permitted_subclasses: Slice<u16>,
    pub record_components: Slice<RecordComponent>,
    pub nest_host: u16,
    pub major_version: u16,
    pub minor_version: u16,
    pub is_sealed: bool,
    pub has_record_attribute: bool,
}

#[repr(C)]
pub struct RecordComponent {
    pub name: Symbol,
    pub descriptor: Symbol,
    pub reflective: Reflective,
}

impl Class {
    pub const ALIGNMENT: usize = 256;
    pub const DISPLAY_SIZE: usize = 8;
    /// The depth of interfaces, arrays of them, and very deep classes. Checks against these use the [`ClassCache`].
    pub const NOT_IN_DISPLAY: u8 = u8::MAX;
    /// Where the vtable starts, as an array of [`MethodId`].
    pub const VTABLE_OFFSET: usize = size_of::<Self>();

    /// Where the byte with the [`ClassState`] lies.
    pub const STATE_OFFSET: usize = std::mem::offset_of!(Self, state);

    /// An empty class, to be filled in and given to [`Arena::class`](crate::Arena::class).
    pub fn new(name: Symbol, kind: ClassKind, mirror: Cell) -> Self {
        Self {
            kind,
            reference_kind: None,
            element_shift: 0,
            depth: Self::NOT_IN_DISPLAY,
            instance_size: 0,
            reference_offsets: Slice::EMPTY,
            cache: ClassCache::default(),
            component: None,
            allocation_size: AtomicU32::new(0),
            display: [None; Self::DISPLAY_SIZE],
            mirror,
            array_class: AtomicMeta::default(),
            name,
            super_class: None,
            interfaces: Slice::EMPTY,
            all_interfaces: Slice::EMPTY,
            fields: Slice::EMPTY,
            methods: Slice::EMPTY,
            pool: None,
            attributes: None,
            version: AtomicMeta::default(),
            nest_host: AtomicMeta::default(),
            loader: LoaderId::BOOT,
            group: GroupId::default(),
            package: None,
            fields_end: 0,
            vtable_length: 0,
            flags: AccessFlags::default(),
            modifiers: 0,
            element_type: BasicType::Reference,
            state: AtomicU8::new(ClassState::Loaded as u8),
            is_hidden: false,
            is_unloadable: false,
            has_finalizer: false,
            is_cloneable: false,
            has_archived_links: AtomicBool::new(false),
        }
    }

    /// Takes the display from `parent`, one level deeper. A class that never calls this stays out of all displays.
    pub fn descend_from(&mut self, parent: Option<ClassId>) {
        self.display = parent.map_or(self.display, |parent| parent.display);
        let depth = parent.map_or(0, |parent| usize::from(parent.depth) + 1);
        self.depth = if depth < Self::DISPLAY_SIZE { depth as u8 } else { Self::NOT_IN_DISPLAY };
    }

    pub(crate) fn finish(&mut self, id: ClassId, vtable_length: usize) {
        self.vtable_length = vtable_length as u32;
        if let Some(own) = self.display.get_mut(usize::from(self.depth)) {
            *own = Some(id);
        }
    }

    #[inline]
    pub fn state(&self) -> ClassState {
        use ClassState::*;
        [Loaded, Linked, BeingInitialized, Erroneous, Initialized][usize::from(self.state.load(Ordering::Acquire))]
    }

    pub fn set_state(&self, state: ClassState) {
        self.state.store(state as u8, Ordering::Release);
    }

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.state.load(Ordering::Acquire) == ClassState::Initialized as u8
    }

    /// Whether an instance needs nothing but its memory and header, once the class is initialised.
    pub fn allocates_plainly(&self) -> bool {
        self.kind == ClassKind::Instance && !self.flags.is_abstract() && !self.is_interface() && !self.has_finalizer
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        matches!(self.kind, ClassKind::ObjectArray | ClassKind::PrimitiveArray)
    }

    #[inline]
    pub fn is_primitive(&self) -> bool {
        self.kind == ClassKind::Primitive
    }

    #[inline]
    pub fn is_interface(&self) -> bool {
        self.flags.is_interface()
    }

    /// The type of a variable of this class.
    pub fn basic_type(&self) -> BasicType {
        if self.is_primitive() { self.element_type } else { BasicType::Reference }
    }

    pub fn major_version(&self) -> u16 {
        self.attributes.map_or(0, |attributes| attributes.major_version)
    }

    pub fn method(&self, name: Symbol, descriptor: Symbol) -> Option<MethodId> {
        let is_wanted = |method: &MethodId| method.name == name && method.descriptor == descriptor;
        match self.version.load() {
            None => self.methods.ids().find(is_wanted),
            Some(version) => version.methods.iter().copied().find(is_wanted),
        }
    }

    /// As a redefinition may have added or deleted them. The iterator is good until the next safepoint.
    pub fn declared_methods(&self) -> impl Iterator<Item = MethodId> + use<> {
        let (first, latest) =
            self.version.load().map_or((self.methods, Slice::EMPTY), |version| (Slice::EMPTY, version.methods));
        first.ids().chain(latest.items().iter().copied())
    }

    /// The field called `name` that this class declares or was given by the VM.
    pub fn field_named(&self, name: &str) -> Option<FieldId> {
        self.fields.ids().find(|field| field.name.is(name))
    }
}

impl Meta<Class> {
    #[inline]
    pub fn vtable<'a>(self) -> &'a [MethodId] {
        let start = Address(self.bits() as usize) + Bytes(Class::VTABLE_OFFSET);
        // SAFETY: `Arena::class` put the vtable there.
        unsafe { std::slice::from_raw_parts(start.as_ptr(), self.vtable_length as usize) }
    }

    /// Gives an archived class the things that only a run has.
    ///
    /// # Safety
    /// No other thread can reach the class, and there is no reference to its record.
    pub unsafe fn rehome(self, loader: LoaderId, group: GroupId, mirror: Cell) {
        let record = Address(self.bits() as usize).as_ptr::<Class>();
        // SAFETY: the caller's contract, and an archive's pages can be written to.
        unsafe { ((*record).loader, (*record).group, (*record).mirror) = (loader, group, mirror) };
        // Its only link is the one to itself, which has the mirror's cell.
        let links = self.pool.into_iter().flat_map(|pool| pool.links.items());
        let own = links.filter(|link| link.load(Ordering::Relaxed) != 0);
        own.for_each(|link| link.store(crate::ConstantLink::of_class(self).0, Ordering::Release));
    }

    /// This class, then its superclasses.
    pub fn ancestry(self) -> impl Iterator<Item = ClassId> + Clone {
        std::iter::successors(Some(self), |class| class.super_class)
    }

    /// The fields of an instance, inherited ones too.
    pub fn instance_fields(self) -> impl Iterator<Item = FieldId> {
        self.ancestry().flat_map(|class| class.fields.ids()).filter(|field| !field.flags.is_static())
    }

    /// The innermost element type of an array class; any other class itself.
    pub fn element(self) -> ClassId {
        self.component.map_or(self, Self::element)
    }

    /// Whether the class is its own only subtype, whatever is loaded later.
    pub fn has_no_subtypes(self) -> bool {
        let element = self.element();
        element.is_primitive() || element.flags.is_final()
    }

    /// Whether a value of this class can be assigned to `target` (JVMS 6.5, `checkcast`).
    #[inline]
    pub fn is_subtype_of(self, target: ClassId) -> bool {
        match self.display.get(usize::from(target.depth)) {
            Some(&ancestor) => ancestor == Some(target),
            None => self == target || self.is_distant_subtype_of(target),
        }
    }

    fn is_distant_subtype_of(self, target: ClassId) -> bool {
        match (self.component, target.component) {
            (Some(element), Some(wanted)) => element.is_subtype_of(wanted),
            _ if target.is_interface() => self.all_interfaces.contains(&target),
            _ => self.ancestry().any(|class| class == target),
        }
    }

    pub fn is_same_package(self, other: ClassId) -> bool {
        self.loader == other.loader && self.package == other.package
    }
}

/// Prints as `Class.getName` does.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut name = self.name.to_string().replace('/', ".");
        let is_hidden = self.component.map_or(self.is_hidden, |component| component.element().is_hidden);
        if let Some(suffix) = name.rfind('+').filter(|_| is_hidden) {
            name.replace_range(suffix..=suffix, "/");
        }
        f.pad(&name)
    }
}
