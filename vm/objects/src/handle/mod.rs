//! References that survive a safepoint.

mod scope;

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};

use bromo_layout::{Address, Bytes, ClassId, FieldOffset, Header, ObjectRef, Slot};
pub use scope::{HandleScope, JavaResult, Mutator, Thrown};

/// An object, held through a root. Java's null is `None`, and an `Option<Handle>` is the same as JNI's `jobject`.
///
/// `'s` is the scope that it was made in, which it cannot outlive. Each call from Java code is a scope.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle<'s>(NonNull<Slot>, PhantomData<&'s Slot>);

impl<'h> Handle<'h> {
    /// # Safety
    /// For as long as the handle is used, `slot` is a root. If it becomes null, most uses panic.
    #[inline]
    pub unsafe fn of_root(slot: &Slot) -> Self {
        Self(NonNull::from(slot), PhantomData)
    }

    #[inline]
    fn slot(self) -> &'h Slot {
        // SAFETY: the contract of `of_root`.
        unsafe { self.0.as_ref() }
    }

    /// Where the root lies. Native code knows the handle by this.
    #[inline]
    pub fn root_address(self) -> Address {
        self.slot().address()
    }

    /// A local handle to the same object. `None` for a JNI reference that has been deleted, or is weak and cleared.
    #[inline]
    pub fn upgrade<'s>(self, scope: &impl HandleScope<'s>) -> Option<Handle<'s>> {
        scope.load_weak(self.slot())
    }

    /// Whether it is a JNI reference that has been deleted, or is weak and cleared.
    #[inline]
    pub fn is_cleared(self) -> bool {
        self.slot().load().is_none()
    }

    /// This crate has no safepoints, so it may keep the result for as long as it borrows the scope.
    #[inline]
    pub(crate) fn object<'s>(self, _running: &impl HandleScope<'s>) -> ObjectRef {
        self.slot().load().expect("a handle is not used after it is deleted")
    }

    /// The reference as generated code has it. It is stale after the next safepoint.
    #[inline]
    pub fn bits<'s>(self, scope: &impl HandleScope<'s>) -> u32 {
        self.object(scope).bits()
    }

    /// Where the object is now. It is stale after the next safepoint, unless the object is pinned.
    #[inline]
    pub fn address<'s>(self, scope: &impl HandleScope<'s>) -> Address {
        self.object(scope).address()
    }

    /// Keeps the object alive and in its place, until it has been unpinned as often.
    pub fn pin<'s>(self, scope: &impl HandleScope<'s>) {
        scope.mutator().collector.pin(self.object(scope));
    }

    /// # Safety
    /// The caller has pinned it, and no longer uses its address.
    pub unsafe fn unpin<'s>(self, scope: &impl HandleScope<'s>) {
        scope.mutator().collector.unpin(self.object(scope));
    }

    /// It stays loaded for as long as the handle lasts.
    #[inline]
    pub fn class<'s>(self, scope: &impl HandleScope<'s>) -> ClassId {
        self.object(scope).class()
    }

    #[inline]
    pub fn is_instance_of<'s>(self, scope: &impl HandleScope<'s>, class: ClassId) -> bool {
        self.class(scope).is_subtype_of(class)
    }

    /// Java's `==`.
    #[inline]
    pub fn is_same<'s>(self, scope: &impl HandleScope<'s>, other: Handle) -> bool {
        self.object(scope) == other.object(scope)
    }

    /// What the object takes in the heap.
    pub fn size<'s>(self, scope: &impl HandleScope<'s>) -> Bytes {
        self.object(scope).size()
    }

    /// The class that a `java.lang.Class` stands for.
    #[inline]
    pub fn mirrored_class<'s>(self, scope: &impl HandleScope<'s>) -> Option<ClassId> {
        self.object(scope).mirrored_class()
    }

    /// Whether any thread owns its monitor at this moment.
    #[inline]
    pub fn is_locked<'s>(self, scope: &impl HandleScope<'s>) -> bool {
        self.object(scope).header().has(Header::LOCKED)
    }

    /// Whether any thread is parked on its monitor at this moment.
    pub fn is_contended<'s>(self, scope: &impl HandleScope<'s>) -> bool {
        self.object(scope).header().has(Header::PARKED)
    }

    fn hash_word<'a, 's>(self, scope: &'a impl HandleScope<'s>) -> &'a AtomicU32 {
        // SAFETY: the high half of the header is the hash.
        unsafe { self.object(scope).field(FieldOffset(Header::HASH_OFFSET as u32)) }
    }

    /// The identity hash, if one has been drawn.
    pub fn existing_hash<'s>(self, scope: &impl HandleScope<'s>) -> Option<i32> {
        Some(self.hash_word(scope).load(Ordering::Relaxed) as i32).filter(|&hash| hash != 0)
    }

    /// 31 bits, not all zero, drawn when first asked for.
    pub fn identity_hash<'s>(self, scope: &impl HandleScope<'s>) -> i32 {
        loop {
            if let Some(hash) = self.existing_hash(scope) {
                return hash;
            }
            let drawn = scope.mutator().next_hash();
            let _ = self.hash_word(scope).compare_exchange(0, drawn, Ordering::SeqCst, Ordering::Relaxed);
        }
    }
}
