//! How a compilation in a dump differs from one in the run that will use its code.
//!
//! No code of the application runs in a dump, so most classes are not initialised and their statics are not known. The
//! code tests for the one and loads the other, which makes it *provisional*: right, but worth replacing if it is hot.

use std::cell::{Cell as Flag, RefCell};

use bromo_layout::{Cell, ClassId, FieldId, Strength};
use bromo_runtime::{FastPaths, ObjectConstant};

use crate::{Handle, HandleScope, Map, Set, Thread};

pub(in crate::compilation) struct Foresight {
    pub fast_paths: FastPaths,
    /// The statics that each start sets again.
    remade: Set<FieldId>,
    /// All archived code shares one cell for each object. Nothing moves in a dump.
    cells: RefCell<Map<u32, Cell>>,
    /// Those that were made for the compiler, which some code may not use after all.
    spare: RefCell<Set<Cell>>,
    is_provisional: Flag<bool>,
}

impl Foresight {
    pub(super) fn new(thread: &Thread, fast_paths: FastPaths, remade: &[FieldId]) -> Self {
        let mirrors = thread.loaded_classes().into_iter().map(|class| (class.mirror.contents(), class.mirror));
        Self {
            fast_paths,
            remade: remade.iter().copied().collect(),
            cells: RefCell::new(mirrors.collect()),
            spare: RefCell::default(),
            is_provisional: Flag::new(false),
        }
    }

    pub fn constant(&self, thread: &Thread, object: Handle) -> ObjectConstant {
        ObjectConstant(*self.cells.borrow_mut().entry(object.bits(thread)).or_insert_with(|| {
            let cell =
                thread.new_cell(Some(object), Strength::Strong).unwrap_or_else(|_| crate::fatal("too many constants"));
            self.spare.borrow_mut().insert(cell);
            cell
        }))
    }

    pub fn must_test_initialization(&self, class: ClassId) -> bool {
        self.withholds(!class.is_initialized())
    }

    /// Whether a field that is constant within a run may have another value than it has now.
    pub fn may_differ(&self, field: FieldId, is_set: bool) -> bool {
        // A start fills in some fields of mirrors, such as the protection domain.
        self.withholds(self.remade.contains(&field) || !is_set && field.class.name.is("java/lang/Class"))
    }

    pub fn withholds(&self, does: bool) -> bool {
        self.is_provisional.set(self.is_provisional.get() || does);
        does
    }

    /// Ends a compilation whose code uses these constants. Tells whether the code is provisional.
    pub(super) fn conclude(&self, used: impl Iterator<Item = ObjectConstant>) -> bool {
        used.for_each(|constant| _ = self.spare.borrow_mut().remove(&constant.0));
        self.is_provisional.take()
    }
}

impl Drop for Foresight {
    fn drop(&mut self) {
        for cell in self.spare.take() {
            // SAFETY: no code has used it.
            unsafe { cell.free() };
        }
    }
}
