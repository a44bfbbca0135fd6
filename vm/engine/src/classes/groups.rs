//! Groups: classes that share an arena and are unloaded together. A version of a class is a group without classes.

use bromo_layout::saved::Saved;
use bromo_layout::{Arena, BodyId, Cell, Class, ClassId, GroupId, Meta, OutOfMetadata, Strength, Version};
use parking_lot::{Mutex, MutexGuard};

use super::Context;
use super::symbols::HeldSymbols;
use crate::{Handle, HandleScope, JavaResult, Thread};

#[derive(Default)]
pub(crate) struct Group {
    pub arena: Arena,
    pub classes: Vec<ClassId>,
    /// The cells that its classes' metadata names.
    pub cells: Vec<Cell>,
    /// The cell whose object keeps the group loaded: a loader, a hidden class's mirror, or a version's anchor.
    /// `None` if it stays for good.
    pub anchor: Option<Cell>,
    symbols: HeldSymbols,
}

impl Group {
    /// Holds the symbols until the group is unloaded.
    pub(crate) fn hold(&mut self, symbols: HeldSymbols) {
        if self.anchor.is_some() { self.symbols.append(symbols) } else { symbols.make_permanent() }
    }

    /// # Safety
    /// Nothing names its metadata or its cells any more.
    pub(super) unsafe fn free(self) {
        for cell in self.cells {
            // SAFETY: the caller's contract.
            unsafe { cell.free() };
        }
        // SAFETY: the caller's contract.
        unsafe { self.arena.free() };
    }
}

pub(crate) struct Groups {
    all: boxcar::Vec<Mutex<Group>>,
    free: Mutex<Vec<GroupId>>,
}

impl Default for Groups {
    /// Starts with the boot loader's group.
    fn default() -> Self {
        Self { all: boxcar::vec![Mutex::default()], free: Mutex::default() }
    }
}

impl Groups {
    pub(crate) fn create(&self, anchor: Option<Cell>) -> GroupId {
        let id = self.free.lock().pop().unwrap_or_else(|| GroupId(self.all.push(Mutex::default()) as u32));
        self.lock(id).anchor = anchor;
        id
    }

    pub fn lock(&self, id: GroupId) -> MutexGuard<'_, Group> {
        self.all[id.0 as usize].lock()
    }

    /// With those that are free.
    pub(super) fn ids(&self) -> impl Iterator<Item = GroupId> {
        self.all.iter().map(|(index, _)| GroupId(index as u32))
    }

    /// Every loaded class. They stay loaded until the next safepoint.
    pub fn classes(&self) -> Vec<ClassId> {
        self.all.iter().flat_map(|(_, group)| group.lock().classes.clone()).collect()
    }

    pub(super) fn save(&self) -> Result<Vec<Vec<Saved<Class>>>, String> {
        if self.all.iter().any(|(_, group)| group.lock().anchor.is_some()) {
            return Err("a class loader that is not built in has been used".into());
        }
        Ok(self.all.iter().map(|(_, group)| Saved::all(group.lock().classes.iter().copied())).collect())
    }

    /// # Safety
    /// `saved` is from the dump whose metadata is mapped.
    pub(super) unsafe fn restore(&self, saved: Vec<Vec<Saved<Class>>>) {
        for (index, classes) in saved.into_iter().enumerate() {
            let group = if index == 0 { GroupId::default() } else { self.create(None) };
            // SAFETY: the caller's contract.
            self.lock(group).classes = unsafe { Saved::get_all(classes) };
        }
    }

    pub(super) fn forget(&self, is_dropped: &dyn Fn(ClassId) -> bool) {
        self.all.iter().for_each(|(_, group)| group.lock().classes.retain(|&class| !is_dropped(class)));
    }

    /// Takes out a group that has no classes.
    pub(super) fn take(&self, id: GroupId) -> Group {
        let group = std::mem::take(&mut *self.lock(id));
        self.free.lock().push(id);
        group
    }

    /// Takes out the groups whose anchors a collection has cleared.
    pub(super) fn take_dead(&self) -> Vec<(GroupId, Group)> {
        let mut dead = Vec::new();
        for (index, group) in &self.all {
            let mut group = group.lock();
            if group.anchor.is_some_and(|anchor| anchor.is_empty()) {
                dead.push((GroupId(index as u32), std::mem::take(&mut *group)));
            }
        }
        self.free.lock().extend(dead.iter().map(|&(id, _)| id));
        dead
    }
}

/// What metadata belongs to: a class, or one of its versions.
#[derive(Clone, Copy)]
pub struct Owner {
    pub(super) class: ClassId,
    pub(super) version: Option<Meta<Version>>,
}

impl Owner {
    pub fn group(self) -> GroupId {
        self.version.map_or(self.class.group, |version| version.group)
    }
}

impl From<ClassId> for Owner {
    fn from(class: ClassId) -> Self {
        Self { class, version: None }
    }
}

impl From<BodyId> for Owner {
    fn from(body: BodyId) -> Self {
        Self { class: body.class, version: body.version() }
    }
}

impl From<Context> for Owner {
    fn from(Context { class, pool }: Context) -> Self {
        Self { class, version: pool.version.load() }
    }
}

impl Thread<'_> {
    /// Allocates metadata that lives as long as `owner`.
    pub fn in_arena_of<T>(
        &mut self,
        owner: impl Into<Owner>,
        allocate: impl FnOnce(&mut Arena) -> Result<T, OutOfMetadata>,
    ) -> JavaResult<T> {
        let result = allocate(&mut self.vm.classes.groups.lock(owner.into().group()).arena);
        self.metadata(result)
    }

    /// A cell that holds `object` for as long as `owner` is loaded, without keeping it loaded.
    pub fn cell_of(&mut self, owner: impl Into<Owner>, object: Option<Handle>) -> JavaResult<Cell> {
        let owner = owner.into();
        let is_unloadable = owner.class.is_unloadable || owner.version.is_some();
        if let Some(object) = object.filter(|_| is_unloadable) {
            self.keep_with_class(owner, object)?;
        }
        let strength = if is_unloadable { Strength::Unloadable } else { Strength::Strong };
        let cell = self.new_cell(object, strength);
        let cell = self.metadata(cell)?;
        self.vm.classes.groups.lock(owner.group()).cells.push(cell);
        Ok(cell)
    }

    /// Every loaded class. They stay loaded until the next safepoint.
    pub fn loaded_classes(&self) -> Vec<ClassId> {
        self.vm.classes.groups.classes()
    }
}
