//! Raw references, and the places that hold them. [`object`](crate::object) says what they lead to.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Address, Bytes};

/// A reference is an address shifted right by this much. It stays in that form in registers and frames too.
pub const REFERENCE_SHIFT: u32 = 3;

/// Where a field lies in its object, or for a static in its class's mirror.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct FieldOffset(pub u32);

impl FieldOffset {
    #[inline]
    pub const fn bytes(self) -> Bytes {
        Bytes(self.0 as usize)
    }
}

/// A reference that is not null. It is good until the next safepoint, so only `unsafe` functions give out one, or a
/// [`Slot`] that holds one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct ObjectRef(NonZeroU32);

impl ObjectRef {
    /// # Safety
    /// `bits` is zero or refers to an object.
    #[inline]
    pub unsafe fn from_bits(bits: u32) -> Option<Self> {
        NonZeroU32::new(bits).map(Self)
    }

    /// # Safety
    /// An object starts at `address`, in the heap, or will before the result is used.
    #[inline]
    pub unsafe fn at(address: Address) -> Self {
        // SAFETY: the heap does not start at zero.
        Self(unsafe { NonZeroU32::new_unchecked((address.0 >> REFERENCE_SHIFT) as u32) })
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.0.get()
    }

    #[inline]
    pub fn address(self) -> Address {
        Address((self.bits() as usize) << REFERENCE_SHIFT)
    }

    /// # Safety
    /// The object has a `T` at `offset`.
    #[inline]
    pub unsafe fn field<'a, T>(self, offset: FieldOffset) -> &'a T {
        // SAFETY: the caller's contract.
        unsafe { &*(self.address() + offset.bytes()).as_ptr() }
    }
}

/// A place that holds a reference or null: a field, an element, a cell, a handle, or a word in a frame.
#[derive(Debug, Default)]
#[repr(transparent)]
pub struct Slot(AtomicU32);

impl Slot {
    #[inline]
    pub fn load(&self) -> Option<ObjectRef> {
        // SAFETY: a slot holds nothing else.
        unsafe { ObjectRef::from_bits(self.0.load(Ordering::Acquire)) }
    }

    /// Stores without any collector barrier.
    #[inline]
    pub fn store(&self, value: Option<ObjectRef>) {
        self.0.store(value.map_or(0, ObjectRef::bits), Ordering::Release);
    }

    /// Compares and exchanges without any collector barrier. Returns what was there.
    #[inline]
    pub fn exchange_if(&self, expected: Option<ObjectRef>, value: Option<ObjectRef>) -> Option<ObjectRef> {
        let [expected, value] = [expected, value].map(|object| object.map_or(0, ObjectRef::bits));
        let (Ok(found) | Err(found)) = self.0.compare_exchange(expected, value, Ordering::SeqCst, Ordering::SeqCst);
        // SAFETY: a slot holds nothing else.
        unsafe { ObjectRef::from_bits(found) }
    }

    #[inline]
    pub fn address(&self) -> Address {
        Address::of(self)
    }
}
