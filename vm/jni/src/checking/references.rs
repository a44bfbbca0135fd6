//! Telling references from other pointers, without following one that is not.

use bromo_engine::execution::natives;
use bromo_engine::{Handle, Thread};
use bromo_layout::{Address, Cell, Strength};

use super::Checked;
use crate::references::local_from_bits;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Local,
    Global,
    Weak,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Global => "global",
            Self::Weak => "weak global",
        }
    }
}

/// `None` for null.
pub(super) fn kind(thread: &Thread, bits: usize) -> Checked<Option<Kind>> {
    let root = Address(bits);
    match Cell::from_address(root).filter(|cell| cell.has_been_used()) {
        Some(cell) if cell.has_strength(Strength::Strong) => Ok(Some(Kind::Global)),
        Some(cell) if cell.has_strength(Strength::Weak) => Ok(Some(Kind::Weak)),
        Some(_) => Err("a global reference has been deleted".into()),
        None if root == Address::NULL => Ok(None),
        None if thread.local_handles().holds(root) || natives::is_argument(thread, root) => Ok(Some(Kind::Local)),
        None => Err(format!("{bits:#x} is no reference, or a local one that has ended or is another thread's")),
    }
}

/// `None` for null, and for a weak reference that has been cleared.
pub(super) fn object_or_null<'s>(thread: &mut Thread<'s>, bits: usize) -> Checked<Option<Handle<'s>>> {
    kind(thread, bits)?;
    // SAFETY: it has just been found to be a reference.
    Ok(unsafe { local_from_bits(thread, bits as u64) })
}

pub(super) fn object<'s>(thread: &mut Thread<'s>, bits: usize) -> Checked<Handle<'s>> {
    object_or_null(thread, bits)?.ok_or_else(|| "a reference is null where an object is needed".into())
}
