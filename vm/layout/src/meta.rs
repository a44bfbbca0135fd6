//! 32-bit links between pieces of metadata.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};

/// The id, and address, of a `T` in an [`Arena`](crate::Arena). It compares by identity.
///
/// An arena is freed only once no frame, object, code or compilation can name what is in it. That is the engine's
/// duty, and is why following a `Meta` is safe.
#[repr(transparent)]
pub struct Meta<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T> Meta<T> {
    /// # Safety
    /// `bits` is zero, or came from [`Meta::bits`] of a `T` that is still loaded.
    #[inline]
    pub unsafe fn from_bits(bits: u32) -> Option<Self> {
        NonZeroU32::new(bits).map(|bits| Self(bits, PhantomData))
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.0.get()
    }

    /// The record, for as long as it stays loaded.
    #[inline]
    pub fn get<'a>(self) -> &'a T {
        // SAFETY: a `Meta` names an initialised `T` in a live arena.
        unsafe { &*std::ptr::with_exposed_provenance(self.bits() as usize) }
    }
}

impl<T> Deref for Meta<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.get()
    }
}

impl<T> Clone for Meta<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Meta<T> {}

impl<T> PartialEq for Meta<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Meta<T> {}

impl<T> Hash for Meta<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T: fmt::Display> fmt::Display for Meta<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

impl<T: fmt::Display> fmt::Debug for Meta<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// An `Option<Meta<T>>` that threads share.
#[repr(transparent)]
pub struct AtomicMeta<T>(AtomicU32, PhantomData<fn() -> T>);

impl<T> AtomicMeta<T> {
    #[inline]
    pub fn load(&self) -> Option<Meta<T>> {
        // SAFETY: only the bits of a `Meta<T>` are ever stored.
        unsafe { Meta::from_bits(self.0.load(Ordering::Acquire)) }
    }

    pub fn store(&self, value: Meta<T>) {
        self.0.store(value.bits(), Ordering::Release);
    }

    pub fn take(&self) -> Option<Meta<T>> {
        // SAFETY: only the bits of a `Meta<T>` are ever stored.
        unsafe { Meta::from_bits(self.0.swap(0, Ordering::AcqRel)) }
    }

    /// Stores `value` unless another thread came first, and returns the winner.
    pub fn publish(&self, value: Meta<T>) -> Meta<T> {
        let _ = self.0.compare_exchange(0, value.bits(), Ordering::AcqRel, Ordering::Acquire);
        self.load().unwrap_or(value)
    }
}

impl<T> Default for AtomicMeta<T> {
    fn default() -> Self {
        Self(AtomicU32::new(0), PhantomData)
    }
}

/// A run of `T` in an arena. The address comes first, for generated code.
#[repr(C)]
pub struct Slice<T> {
    address: u32,
    len: u32,
    item: PhantomData<fn() -> T>,
}

impl<T> Slice<T> {
    pub const EMPTY: Self = Self { address: align_of::<T>() as u32, len: 0, item: PhantomData };

    /// # Safety
    /// `len` initialised items lie at `address`, in an arena.
    pub(crate) unsafe fn from_parts(address: u32, len: u32) -> Self {
        Self { address, len, item: PhantomData }
    }

    #[inline]
    pub fn address(self) -> u32 {
        self.address
    }

    /// The items, for as long as they stay loaded.
    #[inline]
    pub fn items<'a>(self) -> &'a [T] {
        let start = std::ptr::with_exposed_provenance(self.address as usize);
        // SAFETY: the contract of `from_parts`; the address of an empty slice is aligned and not null.
        unsafe { std::slice::from_raw_parts(start, self.len as usize) }
    }

    #[inline]
    pub fn id(self, index: usize) -> Option<Meta<T>> {
        // SAFETY: the item lies in the slice.
        self.get(index).and_then(|_| unsafe { Meta::from_bits(self.address + (index * size_of::<T>()) as u32) })
    }

    #[inline]
    pub fn ids(self) -> impl DoubleEndedIterator<Item = Meta<T>> + Clone {
        (0..self.len as usize).filter_map(move |index| self.id(index))
    }

    /// The position of `item`, which must be one of this slice's.
    pub fn index_of(self, item: Meta<T>) -> usize {
        (item.bits() - self.address) as usize / size_of::<T>()
    }
}

impl<T> Deref for Slice<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.items()
    }
}

impl<T> Clone for Slice<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slice<T> {}

impl<T> Default for Slice<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}
