//! The elements of arrays.

use std::marker::PhantomData;
use std::ops::Range;

use bromo_layout::object::ARRAY_ELEMENTS;
use bromo_layout::{Address, Bytes, ClassKind, Slot};

use crate::handle::{Handle, HandleScope};
use crate::primitive::Primitive;

/// Elements of a primitive array, until the next safepoint. Java threads may be changing them, so they are copied in and
/// out, and never lent as a slice.
#[derive(Clone, Copy)]
pub struct Elements<'a, T> {
    start: Address,
    len: usize,
    array: PhantomData<&'a *mut T>,
}

impl<'a, T: Primitive> Elements<'a, T> {
    pub fn len(self) -> usize {
        self.len
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The part in `range`, which must lie within it.
    #[inline]
    pub fn part(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len, "{range:?} lies outside {} elements", self.len);
        Self { start: self.start + Bytes(range.start * size_of::<T>()), len: range.len(), ..self }
    }

    /// The index must be in range.
    #[inline]
    pub fn get(self, index: usize) -> T {
        // SAFETY: the element lies in the array.
        unsafe { T::load(self.part(index..index + 1).start) }
    }

    /// The index must be in range.
    #[inline]
    pub fn set(self, index: usize, value: T) {
        // SAFETY: the element lies in the array, which holds no references.
        unsafe { value.store(self.part(index..index + 1).start) }
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = T> + DoubleEndedIterator + Clone + use<'a, T> {
        (0..self.len).map(move |index| self.get(index))
    }

    /// Where the first lies, for native code to copy from or to.
    #[inline]
    pub fn as_ptr(self) -> *mut T {
        self.start.as_ptr()
    }

    /// # Safety
    /// Nothing changes the elements while the slice lives, as is so for those of a string.
    #[inline]
    pub unsafe fn as_slice(self) -> &'a [T] {
        // SAFETY: the caller's contract.
        unsafe { std::slice::from_raw_parts(self.as_ptr(), self.len) }
    }

    pub fn to_vec(self) -> Vec<T> {
        let mut items = vec![T::default(); self.len];
        // SAFETY: both have that many items. A race with Java code can only mix values, and any bits are valid.
        unsafe { self.as_ptr().copy_to_nonoverlapping(items.as_mut_ptr(), self.len) };
        items
    }

    /// Stores `items` from the start, as many as fit.
    #[inline]
    pub fn copy_from(self, items: &[T]) {
        // SAFETY: both have that many items, and the array holds no references.
        unsafe { self.as_ptr().copy_from(items.as_ptr(), items.len().min(self.len)) };
    }
}

impl Handle<'_> {
    /// The length of an array, and zero for any other object.
    #[inline]
    pub fn length<'s>(self, scope: &impl HandleScope<'s>) -> usize {
        self.object(scope).length()
    }

    /// The contents of a primitive array, as items of type `T`. Empty for any other object.
    #[inline]
    pub fn elements<'a, 's, T: Primitive>(self, scope: &'a impl HandleScope<'s>) -> Elements<'a, T> {
        let class = self.class(scope);
        let bytes = if class.kind == ClassKind::PrimitiveArray { self.length(scope) << class.element_shift } else { 0 };
        Elements {
            start: self.address(scope) + ARRAY_ELEMENTS.bytes(),
            len: bytes / size_of::<T>(),
            array: PhantomData,
        }
    }

    #[inline]
    #[track_caller]
    fn element_offset<'s>(self, scope: &impl HandleScope<'s>, index: usize) -> Bytes {
        let class = self.class(scope);
        assert!(
            class.kind == ClassKind::ObjectArray && index < self.length(scope),
            "{class} has no reference at {index}"
        );
        ARRAY_ELEMENTS.bytes() + Bytes(index << class.element_shift)
    }

    #[inline]
    #[track_caller]
    fn element_slot<'a, 's>(self, scope: &'a impl HandleScope<'s>, index: usize) -> &'a Slot {
        // SAFETY: the array has that element, and stays in place while the scope is borrowed.
        unsafe { &*(self.address(scope) + self.element_offset(scope, index)).as_ptr() }
    }

    /// An element of an array of references. The index must be in range.
    #[inline]
    #[track_caller]
    pub fn element<'s>(self, scope: &impl HandleScope<'s>, index: usize) -> Option<Handle<'s>> {
        scope.load(self.element_slot(scope, index))
    }

    /// Whether this is an array of references that can hold `value`.
    #[inline]
    pub fn can_hold<'s>(self, scope: &impl HandleScope<'s>, value: Option<Handle>) -> bool {
        let component = self.class(scope).component.filter(|component| !component.is_primitive());
        component.is_some_and(|component| value.is_none_or(|value| value.is_instance_of(scope, component)))
    }

    /// The index must be in range, and the array [able to hold](Self::can_hold) the value.
    #[inline]
    #[track_caller]
    pub fn set_element<'s, 'v>(self, scope: &impl HandleScope<'s>, index: usize, value: impl Into<Option<Handle<'v>>>) {
        let (slot, value) = (self.element_slot(scope, index), value.into());
        assert!(self.can_hold(scope, value), "{} does not take such an element", self.class(scope));
        // SAFETY: the slot is an element, and the value has been checked.
        unsafe { scope.store(slot, value.map(|value| value.object(scope))) };
    }
}
