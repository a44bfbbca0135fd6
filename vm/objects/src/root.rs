//! The references that a thread's record holds.

use bromo_layout::Slot;

use crate::handle::{Handle, HandleScope};

/// A slot outside the heap that every collection visits.
#[repr(transparent)]
pub struct Root(Slot);

impl Root {
    /// # Safety
    /// Every collection visits its [`slot`](Self::slot) for as long as that is not null.
    pub unsafe fn new() -> Self {
        Self(Slot::default())
    }

    /// # Safety
    /// As for [`new`](Self::new).
    #[inline]
    pub unsafe fn of(slot: &Slot) -> &Self {
        // SAFETY: `Root` is a transparent wrapper.
        unsafe { &*std::ptr::from_ref(slot).cast() }
    }

    /// For the collector to visit.
    #[inline]
    pub fn slot(&self) -> &Slot {
        &self.0
    }

    #[inline]
    pub fn get<'s>(&self, scope: &impl HandleScope<'s>) -> Option<Handle<'s>> {
        scope.load(&self.0)
    }

    #[inline]
    pub fn set<'s, 'v>(&self, scope: &impl HandleScope<'s>, object: impl Into<Option<Handle<'v>>>) {
        self.0.store(object.into().map(|object| object.object(scope)));
    }

    #[inline]
    pub fn clear(&self) {
        self.0.store(None);
    }

    #[inline]
    pub fn is_set(&self) -> bool {
        self.0.load().is_some()
    }

    /// Whether it holds this very object. It makes no handle.
    #[inline]
    pub fn holds<'s>(&self, scope: &impl HandleScope<'s>, object: Handle) -> bool {
        self.0.load() == Some(object.object(scope))
    }
}
