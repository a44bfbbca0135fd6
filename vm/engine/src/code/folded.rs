//! The references that optimised code has taken for constants.

use bromo_layout::{Cell, FieldOffset, ObjectRef, Slot};

/// A reference field or element that the compiler has read, and taken for a constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FoldedReference {
    pub holder: Cell,
    pub offset: FieldOffset,
    pub value: Cell,
}

impl FoldedReference {
    /// The world is stopped.
    pub fn is_current(&self) -> bool {
        // SAFETY: the world is stopped, and the compiler has read a reference there, from this very object.
        let field = unsafe { self.holder.slot().load().map(|holder| holder.field::<Slot>(self.offset)) };
        field.is_some_and(|field| field.load().map_or(0, ObjectRef::bits) == self.value.contents())
    }
}
