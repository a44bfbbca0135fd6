//! The shape of objects, and raw references to them.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use crate::{Address, BasicType, Bytes, ClassId, ClassKind, FieldOffset, Header, Meta};

/// A reference is an address shifted right by this much. It stays in that form in registers and frames too.
pub const REFERENCE_SHIFT: u32 = 3;
pub const ALIGNMENT: Bytes = Bytes(1 << REFERENCE_SHIFT);
pub const HEADER_SIZE: Bytes = Bytes(8);
pub const ARRAY_LENGTH: FieldOffset = FieldOffset(8);
pub const ARRAY_ELEMENTS: FieldOffset = FieldOffset(16);
/// The longest array, as on HotSpot.
pub const MAX_ARRAY_LENGTH: i32 = i32::MAX - 2;

/// Fields that the VM adds to `java.lang.Class`. The statics follow the declared fields, references first.
pub mod mirror {
    use crate::FieldOffset;

    /// The [`ClassId`](crate::ClassId) that the mirror stands for. Primitive types have one too.
    pub const CLASS: FieldOffset = FieldOffset(8);
    /// The size of this mirror in bytes.
    pub const SIZE: FieldOffset = FieldOffset(12);
    /// How many static references it holds.
    pub const STATIC_REFERENCES: FieldOffset = FieldOffset(16);
    pub const FIXED_END: FieldOffset = FieldOffset(20);
}

/// The base-two logarithm of the bytes that a field or element takes.
#[inline]
pub const fn size_shift(element: BasicType) -> u8 {
    match element {
        BasicType::Void | BasicType::Boolean | BasicType::Byte => 0,
        BasicType::Char | BasicType::Short => 1,
        BasicType::Int | BasicType::Float | BasicType::Reference => 2,
        BasicType::Long | BasicType::Double => 3,
    }
}

#[inline]
pub const fn array_size(element_shift: u8, length: usize) -> Bytes {
    Bytes(ARRAY_ELEMENTS.0 as usize + (length << element_shift)).align_up(ALIGNMENT)
}

/// A reference that is not null. It is good until the next safepoint: the engine wraps it in types that enforce this.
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

    #[inline]
    pub fn header_word<'a>(self) -> &'a AtomicU64 {
        // SAFETY: every object starts with a header.
        unsafe { self.field(FieldOffset(0)) }
    }

    #[inline]
    pub fn header(self) -> Header {
        Header(self.header_word().load(Ordering::Relaxed))
    }

    #[inline]
    pub fn class(self) -> ClassId {
        // SAFETY: an object keeps its class loaded.
        unsafe { self.header().class() }
    }

    /// Reads one of the VM's own words. The caller has checked the object's kind.
    #[inline]
    fn word(self, offset: FieldOffset) -> u32 {
        // SAFETY: objects of that kind have this word.
        unsafe { self.field::<AtomicU32>(offset) }.load(Ordering::Relaxed)
    }

    /// The length of an array, and zero for any other object.
    #[inline]
    pub fn length(self) -> usize {
        if self.class().is_array() { self.word(ARRAY_LENGTH) as usize } else { 0 }
    }

    /// The class that a `java.lang.Class` stands for.
    #[inline]
    pub fn mirrored_class(self) -> Option<ClassId> {
        let bits = if self.class().kind == ClassKind::Mirror { self.word(mirror::CLASS) } else { 0 };
        // SAFETY: a mirror keeps its class loaded.
        unsafe { Meta::from_bits(bits) }
    }

    #[inline]
    pub fn size(self) -> Bytes {
        let class = self.class();
        match class.kind {
            ClassKind::ObjectArray | ClassKind::PrimitiveArray => {
                array_size(class.element_shift, self.word(ARRAY_LENGTH) as usize)
            }
            ClassKind::Mirror => Bytes(self.word(mirror::SIZE) as usize),
            _ => Bytes(class.instance_size as usize),
        }
    }

    /// The references that lie side by side: an array's elements, or a mirror's statics.
    #[inline]
    pub fn packed_slots<'a>(self) -> &'a [Slot] {
        let class = self.class();
        let (start, count) = match class.kind {
            ClassKind::ObjectArray => (ARRAY_ELEMENTS.0, self.word(ARRAY_LENGTH)),
            ClassKind::Mirror => (class.instance_size, self.word(mirror::STATIC_REFERENCES)),
            _ => return &[],
        };
        // SAFETY: objects of these kinds hold `count` references from `start`.
        unsafe { std::slice::from_raw_parts((self.address() + Bytes(start as usize)).as_ptr(), count as usize) }
    }

    /// Visits every reference in the object, except the referent of a `java.lang.ref.Reference`.
    #[inline]
    pub fn for_each_slot<'a>(self, mut visit: impl FnMut(&'a Slot)) {
        for &offset in self.class().reference_offsets.items() {
            // SAFETY: the class lists the offsets of its reference fields.
            visit(unsafe { self.field(offset) });
        }
        self.packed_slots().iter().for_each(visit);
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
