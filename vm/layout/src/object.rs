//! The shape of objects.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

pub use crate::reference::{ObjectRef, REFERENCE_SHIFT, Slot};
use crate::{BasicType, Bytes, ClassId, ClassKind, FieldOffset, Header, Meta};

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

impl ObjectRef {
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
