//! The eight bytes at the start of every object.

use crate::{ClassId, Meta, ObjectRef};

/// ```text
///  63 62           32 31 30        8 7   4 3 2 1 0
/// | 0 | identity hash | 0 | class id | age |S|F|P|L|
/// ```
///
/// Classes are 256-aligned and lie below 2 GiB, so the low half without its low byte is the class's address.
/// `L`: locked. `P`: threads are parked on the lock. `S`: self-forwarded. `F`: forwarded; the new reference then stands
/// in place of the hash, and the old copy keeps its class and so its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Header(pub u64);

impl Header {
    pub const LOCKED: u32 = 1;
    pub const PARKED: u32 = 2;
    pub const FORWARDED: u32 = 4;
    pub const SELF_FORWARDED: u32 = 8;
    pub const CLASS_MASK: u32 = !0xff;
    /// Where the identity hash lies, as a 32-bit word that is zero until a hash is assigned.
    pub const HASH_OFFSET: i32 = 4;
    pub const MAX_AGE: u8 = 15;
    const AGE_SHIFT: u32 = 4;

    /// The header of every new object of `class`, on every allocation path: the class's id, zero-extended.
    #[inline]
    pub fn prototype(class: ClassId) -> Self {
        Self(class.bits().into())
    }

    /// # Safety
    /// The header was read from an object whose class is still loaded.
    #[inline]
    pub unsafe fn class(self) -> ClassId {
        // SAFETY: the caller's contract.
        unsafe { Meta::from_bits(self.0 as u32 & Self::CLASS_MASK).unwrap_unchecked() }
    }

    #[inline]
    pub fn has(self, flag: u32) -> bool {
        self.0 as u32 & flag != 0
    }

    #[inline]
    pub fn age(self) -> u8 {
        self.0 as u8 >> Self::AGE_SHIFT
    }

    #[inline]
    pub fn with_age(self, age: u8) -> Self {
        let mask = u64::from(Self::MAX_AGE) << Self::AGE_SHIFT;
        Self(self.0 & !mask | u64::from(age.min(Self::MAX_AGE)) << Self::AGE_SHIFT)
    }

    #[inline]
    pub fn forwarded_to(self, copy: ObjectRef) -> Self {
        Self(u64::from(self.0 as u32 | Self::FORWARDED) | u64::from(copy.bits()) << 32)
    }

    /// # Safety
    /// The header was read during the collection that wrote it.
    #[inline]
    pub unsafe fn forwardee(self) -> Option<ObjectRef> {
        // SAFETY: `forwarded_to` stored a reference to the copy.
        self.has(Self::FORWARDED).then(|| unsafe { ObjectRef::from_bits((self.0 >> 32) as u32) }).flatten()
    }
}
