//! A class that has been built, and may yet be refused. Only the thread that is defining it can reach it.

use bromo_layout::object::mirror;
use bromo_layout::{Arena, Cell, ClassId, Extent, GroupId, Strength, Symbol};

use super::definition::Definition;
use super::symbols::HeldSymbols;
use super::{building, mirrors};
use crate::{HandleScope, JavaResult, Thread};

/// Where a new class belongs.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub mirror: Cell,
    pub group: GroupId,
    pub is_unloadable: bool,
}

/// All that a definition has taken.
struct Claims {
    placement: Placement,
    /// Whether the group is the class's own.
    stands_alone: bool,
    extent: Extent,
    symbols: HeldSymbols,
}

impl Claims {
    /// # Safety
    /// Nothing names what has been built.
    unsafe fn give_back(self, thread: &Thread) {
        let (groups, Placement { mirror, group, .. }) = (&thread.vm.classes.groups, self.placement);
        // SAFETY: the caller's contract, and the extent is of that group's arena.
        unsafe {
            if self.stands_alone {
                groups.take(group).free()
            } else {
                groups.lock(group).arena.free_extent(self.extent)
            }
            mirror.free();
        }
    }
}

#[must_use = "it is either kept or discarded"]
pub(super) struct Unpublished {
    pub class: ClassId,
    claims: Claims,
}

impl Unpublished {
    /// Makes the mirror, which is left in a local handle, and has `build` make the metadata.
    pub fn new(
        thread: &mut Thread,
        statics: mirrors::Statics,
        name: Symbol,
        definition: &Definition<'_>,
        build: impl FnOnce(&mut Arena, &mut HeldSymbols, Placement) -> Result<ClassId, building::Failure>,
    ) -> JavaResult<Self> {
        let classes = &thread.vm.classes;
        let owner = classes.loaders.get(definition.loader).identity();
        let stands_alone = definition.hidden.is_some_and(|hidden| !hidden.is_strong) && !thread.vm.options.is_dumping;
        let is_unloadable = stands_alone || !owner.is_built_in;
        let mirror = mirrors::allocate(thread, statics)?;
        let strength = if is_unloadable { Strength::Unloadable } else { Strength::Strong };
        let cell = thread.metadata(thread.new_cell(mirror, strength))?;
        let group = if stands_alone { classes.groups.create(Some(cell)) } else { owner.group };
        let (placement, mut symbols) = (Placement { mirror: cell, group, is_unloadable }, HeldSymbols::default());
        let (built, extent) =
            classes.groups.lock(group).arena.with_extent(|arena| build(arena, &mut symbols, placement));
        let claims = Claims { placement, stands_alone, extent, symbols };
        let class = match built {
            Ok(class) => class,
            Err(failure) => {
                // SAFETY: no id has come out of the building.
                unsafe { claims.give_back(thread) };
                return Err(failure.throw(thread, name));
            }
        };
        if let Some(mirror) = mirror {
            mirrors::attach(thread, class, mirror);
            if let Some(known) = thread.vm.known.get() {
                let class_data = definition.hidden.and_then(|hidden| hidden.class_data);
                mirror.set_object(thread, known.fields.class_protection_domain, definition.protection_domain);
                mirror.set_object(thread, known.fields.class_data, class_data);
            }
        }
        Ok(Self { class, claims })
    }

    /// Hands the class over to its group.
    pub fn keep(self, thread: &Thread) {
        let mut group = thread.vm.classes.groups.lock(self.class.group);
        group.classes.push(self.class);
        group.cells.push(self.class.mirror);
        group.hold(self.claims.symbols);
    }

    /// # Safety
    /// No loader has recorded the class, and its id is not used again.
    pub unsafe fn discard(self, thread: &Thread) {
        let classes = &thread.vm.classes;
        classes.unverified.lock().remove(&self.class);
        classes.initial_files.lock().remove(&self.class);
        classes.verification_constraints.lock().remove(&self.class);
        // A walk of the heap can still meet the mirror.
        if let Some(object) = thread.load_cell(self.class.mirror) {
            // SAFETY: every mirror has this word.
            unsafe { object.set_at(thread, mirror::CLASS, 0u32) };
        }
        // SAFETY: the caller's contract, and nothing else has had the id.
        unsafe { self.claims.give_back(thread) };
    }
}
