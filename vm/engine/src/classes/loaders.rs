//! What the VM keeps for each class loader.

use std::sync::atomic::{Ordering, fence};

use bromo_layout::{Arena, Cell, Class, ClassId, GroupId, LoaderId, OutOfMetadata, Strength, Symbol};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::id_table::{IdTable, SavedTable};
use crate::{Handle, HandleScope, JavaResult, Thread, Vm};

#[derive(Clone, Copy, Default)]
pub(super) struct Identity {
    /// The `ClassLoader`. `None` for the boot loader.
    pub object: Option<Cell>,
    pub group: GroupId,
    /// The boot, platform and application loaders, which are never unloaded.
    pub is_built_in: bool,
}

#[derive(Default)]
pub(super) struct Loader {
    identity: Mutex<Identity>,
    /// The classes that it has defined or initiated, but for arrays.
    classes: IdTable<Class>,
}

impl Loader {
    fn hash(name: Symbol) -> u32 {
        name.0.bits().wrapping_mul(0x9e37_79b1).rotate_left(15)
    }

    pub fn identity(&self) -> Identity {
        *self.identity.lock()
    }

    pub fn find(&self, name: Symbol) -> Option<ClassId> {
        self.classes.find(Self::hash(name), |class| class.name == name)
    }

    /// The caller holds the lock of the constraints.
    pub fn add(&self, class: ClassId) {
        self.classes.insert(Self::hash(class.name), class);
    }
}

pub(super) struct Loaders {
    all: boxcar::Vec<Loader>,
    /// Its lock is held while a loader is given its id.
    free: Mutex<Vec<LoaderId>>,
}

impl Default for Loaders {
    fn default() -> Self {
        let boot = Loader::default();
        boot.identity.lock().is_built_in = true;
        Self { all: boxcar::vec![boot], free: Mutex::default() }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedLoader {
    object: Option<Cell>,
    group: GroupId,
    classes: SavedTable,
}

impl Loaders {
    #[inline]
    pub fn get(&self, id: LoaderId) -> &Loader {
        &self.all[id.0 as usize]
    }

    /// With those that are free.
    pub fn ids(&self) -> impl Iterator<Item = LoaderId> {
        self.all.iter().map(|(index, _)| LoaderId(index as u32))
    }

    /// They are all built in.
    pub fn save(&self, arena: &mut Arena) -> Result<Vec<SavedLoader>, OutOfMetadata> {
        let mut saved = Vec::new();
        for (_, loader) in &self.all {
            let Identity { object, group, .. } = loader.identity();
            saved.push(SavedLoader { object, group, classes: loader.classes.freeze(arena)?.into() });
        }
        Ok(saved)
    }

    /// # Safety
    /// `saved` is from the dump whose metadata is mapped.
    pub unsafe fn restore(&self, saved: Vec<SavedLoader>) {
        for SavedLoader { object, group, classes } in saved {
            let loader = &self.all[object.map_or(0, |_| self.all.push(Loader::default()))];
            *loader.identity.lock() = Identity { object, group, is_built_in: true };
            // SAFETY: the caller's contract.
            loader.classes.adopt(unsafe { classes.get() });
        }
    }

    pub fn retain_archived(&self, is_kept: impl Fn(ClassId) -> bool) {
        self.all.iter().for_each(|(_, loader)| loader.classes.retain_archived(&is_kept));
    }

    /// Forgets the loaders that a collection found dead, and returns their ids.
    pub fn take_dead(&self) -> Vec<LoaderId> {
        let is_dead = |loader: &Loader| loader.identity().object.is_some_and(|cell| cell.is_empty());
        let mut dead = Vec::new();
        for (index, loader) in self.all.iter().filter(|(_, loader)| is_dead(loader)) {
            if let Some(cell) = std::mem::take(&mut *loader.identity.lock()).object {
                // SAFETY: only the record had the cell.
                unsafe { cell.free() };
            }
            loader.classes.clear();
            dead.push(LoaderId(index as u32));
        }
        self.free.lock().extend(&dead);
        dead
    }
}

/// Whether the loader is the boot, platform or application loader.
pub fn is_built_in(loader: LoaderId) -> bool {
    loader == LoaderId::BOOT || Vm::get().classes.loaders.get(loader).identity().is_built_in
}

/// Whether the class is that of the platform or application loader.
pub(super) fn is_class_of_built_in(class: ClassId) -> bool {
    let prefix = Vm::get().library.names().built_in_loader_prefix;
    class.loader == LoaderId::BOOT && class.name.bytes().starts_with(prefix.as_bytes())
}

impl<'s> Thread<'s> {
    /// The id of a `ClassLoader`, or of the boot loader for null. It is good while the object is alive.
    pub fn loader_id(&mut self, loader: Option<Handle>) -> JavaResult<LoaderId> {
        let Some(loader) = loader else { return Ok(LoaderId::BOOT) };
        let (classes, id_field) = (&self.vm.classes, self.vm.known().fields.loader_id);
        let known = || Some(LoaderId(loader.get(self, id_field))).filter(|&id| id != LoaderId::BOOT);
        if let Some(id) = known() {
            fence(Ordering::Acquire);
            return Ok(id);
        }
        let mut free = classes.loaders.free.lock();
        if let Some(id) = known() {
            return Ok(id);
        }
        let is_built_in = is_class_of_built_in(loader.class(self));
        let cell = self.new_cell(Some(loader), if is_built_in { Strength::Strong } else { Strength::Unloadable });
        let id = cell.map(|cell| {
            let id = free.pop().unwrap_or_else(|| LoaderId(classes.loaders.all.push(Loader::default()) as u32));
            let group = classes.groups.create((!is_built_in).then_some(cell));
            *classes.loaders.get(id).identity.lock() = Identity { object: Some(cell), group, is_built_in };
            fence(Ordering::Release);
            loader.set(self, id_field, id.0);
            id
        });
        drop(free);
        self.metadata(id)
    }

    /// The `ClassLoader`, or `None` for the boot loader.
    pub fn loader_object(&self, loader: LoaderId) -> Option<Handle<'s>> {
        self.load_cell(self.vm.classes.loaders.get(loader).identity().object?)
    }

    /// How error messages name a loader: `'app'`, or `MyLoader @1b2c`.
    pub fn describe_loader(&self, loader: LoaderId) -> String {
        self.describe_loader_object(self.loader_object(loader))
    }

    pub(super) fn describe_loader_object(&self, object: Option<Handle>) -> String {
        let Some(object) = object else { return "'bootstrap'".into() };
        let name = object.get_object(self, self.vm.known().fields.loader_name_and_id);
        name.map_or_else(|| object.class(self).to_string(), |name| name.to_text(self))
    }

    /// Whether the class is one that reflection generated, which is neither verified nor subject to access checks.
    pub fn is_reflection_loader(&self, loader: LoaderId) -> bool {
        let is_delegating =
            |class: ClassId| class.loader == LoaderId::BOOT && class.name.is(self.vm.library.names().reflection_loader);
        self.loader_object(loader).is_some_and(|object| is_delegating(object.class(self)))
    }
}

/// The classes that the loader has defined or initiated. They stay loaded for as long as it does.
pub fn initiated_by(loader: LoaderId) -> Vec<ClassId> {
    crate::Vm::get().classes.loaders.get(loader).classes.all()
}
