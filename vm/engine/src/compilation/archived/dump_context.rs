//! How a compilation in a dump differs from one in the run that will use its code.
//!
//! No code of the application runs in a dump, so most classes are not initialised and their statics are not known. The
//! code tests for the one and loads the other, which makes it *provisional*: right, but worth replacing if it is hot.

use std::cell::{self, RefCell};

use bromo_layout::{Annotations, Cell, FieldId, Strength};
use bromo_runtime::{FastPaths, ObjectConstant};

use crate::{Handle, HandleScope, Map, Set, Thread};

pub(in crate::compilation) struct DumpContext {
    pub fast_paths: FastPaths,
    /// The statics that each start sets again.
    remade: Set<FieldId>,
    /// All archived code shares one cell for each object. Nothing moves in a dump.
    cells: RefCell<Map<u32, Cell>>,
    /// Those that were made for the compiler, and that no code has used so far.
    unused: RefCell<Set<Cell>>,
    is_provisional: cell::Cell<bool>,
}

impl DumpContext {
    pub(super) fn new(thread: &Thread, fast_paths: FastPaths, remade: &[FieldId]) -> Self {
        let mirrors = thread.loaded_classes().into_iter().map(|class| (class.mirror.contents(), class.mirror));
        Self {
            fast_paths,
            remade: remade.iter().copied().collect(),
            cells: RefCell::new(mirrors.collect()),
            unused: RefCell::default(),
            is_provisional: cell::Cell::new(false),
        }
    }

    pub fn constant(&self, thread: &Thread, object: Handle) -> ObjectConstant {
        ObjectConstant(*self.cells.borrow_mut().entry(object.bits(thread)).or_insert_with(|| {
            let cell =
                thread.new_cell(Some(object), Strength::Strong).unwrap_or_else(|_| crate::fatal("too many constants"));
            self.unused.borrow_mut().insert(cell);
            cell
        }))
    }

    /// Whether a field that is constant within a run may have another value in a later one.
    pub fn may_differ(&self, field: FieldId, is_set: bool) -> bool {
        // A stable field that is not set yet may well be by the time that the code runs. A start fills in some fields of
        // mirrors, such as the protection domain.
        let may_be_set_later = field.annotations.has(Annotations::STABLE) || field.class.name.is("java/lang/Class");
        self.remade.contains(&field) || !is_set && may_be_set_later
    }

    /// Notes that the current compilation lacks something that a run will know.
    pub fn mark_provisional(&self) {
        self.is_provisional.set(true);
    }

    /// Ends a compilation whose code uses these constants. Tells whether the code is provisional.
    pub(super) fn end_compilation(&self, used: impl Iterator<Item = ObjectConstant>) -> bool {
        for constant in used {
            self.unused.borrow_mut().remove(&constant.0);
        }
        self.is_provisional.take()
    }
}

impl Drop for DumpContext {
    fn drop(&mut self) {
        for cell in self.unused.take() {
            // SAFETY: no code has used it.
            unsafe { cell.free() };
        }
    }
}
