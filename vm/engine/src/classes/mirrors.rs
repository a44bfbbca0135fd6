//! The `java.lang.Class` objects, which also hold statics.

use bromo_layout::object::{ALIGNMENT, mirror};
use bromo_layout::{BasicType, Bytes, ClassId, FieldOffset, LoaderId, Slot, object};
use bromo_objects::{Field, Reference, Root};

use super::constraints;
use super::groups::Owner;
use crate::{Handle, HandleScope, JavaResult, Thread};

/// The statics of one class.
#[derive(Clone, Copy, Default)]
pub(crate) struct Statics {
    pub references: u32,
    /// Where they end in the mirror, or zero if there are none.
    pub end: FieldOffset,
}

impl Statics {
    pub fn of(class: ClassId) -> Self {
        let mut statics = Self::default();
        for field in class.fields.iter().filter(|field| field.flags.is_static()) {
            statics.references += u32::from(field.basic_type == BasicType::Reference);
            statics.end = statics.end.max(FieldOffset(field.offset.0 + (1 << object::size_shift(field.basic_type))));
        }
        statics
    }
}

/// A mirror that stands for no class yet. `None` until `java.lang.Class` is loaded.
pub(super) fn allocate<'s>(thread: &mut Thread<'s>, statics: Statics) -> JavaResult<Option<Handle<'s>>> {
    let Some(&class) = thread.vm.classes.mirror_class.get() else { return Ok(None) };
    let size = statics.end.bytes().max(Bytes(class.instance_size as usize)).align_up(ALIGNMENT);
    let object = thread.allocate(class, size)?;
    // SAFETY: every mirror has these words, and this one has that size.
    unsafe {
        object.set_at(thread, mirror::SIZE, size.0 as u32);
        object.set_at(thread, mirror::STATIC_REFERENCES, statics.references);
    }
    Ok(Some(object))
}

/// Makes `object` stand for `class`. Until `java.base` is defined, there is no module to record.
pub(super) fn attach(thread: &Thread, class: ClassId, object: Handle) {
    // SAFETY: the object is a mirror, and the cell is a root that only this fills.
    unsafe {
        object.set_at(thread, mirror::CLASS, class.bits());
        Root::of(class.mirror.slot()).set(thread, object);
    }
    class.mirror.note_store();
    if let Some(known) = thread.vm.known.get() {
        object.set_object(thread, known.fields.class_loader, thread.loader_object(class.loader));
        object.set_object(thread, known.fields.class_module, thread.module_object(class));
        let component = class.component.map(|component| thread.mirror(component));
        object.set_object(thread, known.fields.class_component_type, component);
        record_traits(thread, class);
    }
}

/// Later libraries read these from the mirror, where earlier ones ask the VM.
pub(super) fn record_traits(thread: &Thread, class: ClassId) {
    if let Some((modifiers, is_primitive)) = thread.vm.known().fields.mirror_traits {
        let object = thread.mirror(class);
        object.set(thread, modifiers, class.modifiers);
        object.set(thread, is_primitive, class.is_primitive());
    }
}

/// Gives a mirror to `java.lang.Class` or one of its supertypes.
pub(super) fn attach_late(thread: &mut Thread, class: ClassId) -> JavaResult<()> {
    if let Some(object) = allocate(thread, Statics::of(class))? {
        attach(thread, class, object);
    }
    Ok(())
}

/// The anchor of a [`Version`](bromo_layout::Version) is an `Object[]` with these elements.
pub(crate) mod anchor {
    /// The list of what the version's links keep alive.
    pub const KEPT: usize = 0;
    pub const MIRROR: usize = 1;
    /// An `Object[]` that the class keeps, whose only element is the anchor of its latest version.
    pub const LATEST: usize = 2;
    pub const LENGTH: usize = 3;
}

impl<'s> Thread<'s> {
    #[inline]
    pub fn mirror(&self, class: ClassId) -> Handle<'s> {
        self.load_cell(class.mirror).expect("a class that is in use is loaded")
    }

    /// Keeps `object` alive for as long as a class, or one version of it, is loaded.
    pub fn keep_with_class(&mut self, owner: impl Into<Owner>, object: Handle) -> JavaResult<()> {
        const KEPT: FieldOffset = FieldOffset(object::ARRAY_ELEMENTS.0 + (anchor::KEPT * size_of::<Slot>()) as u32);
        let Owner { class, version } = owner.into();
        let node = self.new_kept_node(object)?;
        match version.and_then(|version| self.load_cell(version.anchor)) {
            // SAFETY: an anchor is an array of objects that has this element.
            Some(anchor) => unsafe { self.push_kept_at(anchor, KEPT, node) },
            None => self.push_kept(self.mirror(class), self.vm.known().fields.class_keep_alive, node),
        }
        Ok(())
    }

    /// As [`constraints::record`]. If `class` is recorded, it stays loaded for as long as `loader` is alive.
    pub(super) fn record_with_loader(&mut self, loader: LoaderId, class: ClassId) -> JavaResult<ClassId> {
        let node = class.is_unloadable.then(|| self.new_kept_node(self.mirror(class))).transpose()?;
        let recorded = constraints::record(self, loader, class)?;
        if let Some(node) = node.filter(|_| recorded == class)
            && let Some(owner) = self.loader_object(loader)
        {
            self.push_kept(owner, self.vm.known().fields.loader_keep_alive, node);
        }
        Ok(recorded)
    }

    pub(super) fn keep_object_with_loader(&mut self, loader: LoaderId, object: Handle) -> JavaResult<()> {
        if let Some(owner) = self.loader_object(loader) {
            let node = self.new_kept_node(object)?;
            self.push_kept(owner, self.vm.known().fields.loader_keep_alive, node);
        }
        Ok(())
    }

    fn new_kept_node(&mut self, object: Handle) -> JavaResult<Handle<'s>> {
        let node = self.new_array(self.vm.known().array_of(BasicType::Reference), 2)?;
        node.set_element(self, 0, object);
        Ok(node)
    }

    /// Adds to a linked list in the heap, so that what a class or loader keeps cannot in turn keep it loaded.
    fn push_kept(&self, owner: Handle, list: Field<Reference>, node: Handle) {
        assert!(owner.has_field(self, list.id()));
        // SAFETY: the owner has the field, and the VM declares its lists as `Object`.
        unsafe { self.push_kept_at(owner, list.offset(), node) };
    }

    /// # Safety
    /// `owner` has a reference at `list` that takes any object.
    unsafe fn push_kept_at(&self, owner: Handle, list: FieldOffset, node: Handle) {
        let mut rest = None;
        // SAFETY: the caller's contract.
        while let (false, found) = unsafe { owner.exchange_at(self, list, rest, Some(node)) } {
            rest = found;
            node.set_element(self, 1, rest);
        }
    }
}
