//! Objects that are held outside any scope.

use bromo_layout::{Cell, Strength};

use crate::handle::{Handle, HandleScope, JavaResult};

/// An object that any thread can use, held by a root cell until it is freed. Dropping it frees nothing.
#[derive(Debug, PartialEq, Eq)]
pub struct Global(Cell);

impl Global {
    pub fn new<'s>(scope: &mut impl HandleScope<'s>, object: Option<Handle>, strength: Strength) -> JavaResult<Self> {
        let cell = scope.new_cell(object, strength);
        scope.metadata(cell).map(Self)
    }

    /// # Safety
    /// The caller owns the cell, and gives it up.
    pub unsafe fn from_cell(cell: Cell) -> Self {
        Self(cell)
    }

    /// The caller then owns the cell.
    pub fn into_cell(self) -> Cell {
        self.0
    }

    /// `None` if it was null, or is weak and has been cleared.
    pub fn get<'s>(&self, scope: &impl HandleScope<'s>) -> Option<Handle<'s>> {
        scope.load_cell(self.0)
    }

    pub fn set<'s>(&self, scope: &impl HandleScope<'s>, object: Option<Handle>) {
        // SAFETY: the cell is this one's own, and is a root.
        unsafe { self.0.slot() }.store(object.map(|object| object.object(scope)));
        self.0.note_store();
    }

    pub fn free(self) {
        // SAFETY: the cell is this one's own, and nothing else names it.
        unsafe { self.0.free() };
    }
}
