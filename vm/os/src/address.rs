//! Addresses, sizes and ranges.

use std::fmt;
use std::ops::{Add, AddAssign, Sub, SubAssign};

/// A size in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Bytes(pub usize);

impl Bytes {
    pub const ZERO: Self = Self(0);

    pub const fn kib(count: usize) -> Self {
        Self(count << 10)
    }

    pub const fn mib(count: usize) -> Self {
        Self(count << 20)
    }

    #[inline]
    pub const fn align_up(self, alignment: Bytes) -> Self {
        Self(self.0.next_multiple_of(alignment.0))
    }
}

/// A place in the process's memory.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Address(pub usize);

impl Address {
    pub const NULL: Self = Self(0);

    #[inline]
    pub fn of<T>(pointer: *const T) -> Self {
        Self(pointer.expose_provenance())
    }

    #[inline]
    pub fn as_ptr<T>(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0)
    }

    #[inline]
    pub const fn offset(self, bytes: isize) -> Self {
        Self(self.0.wrapping_add_signed(bytes))
    }

    #[inline]
    pub const fn align_up(self, alignment: Bytes) -> Self {
        Self(self.0.next_multiple_of(alignment.0))
    }
}

/// The addresses from `start` up to `end`, which is not one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub start: Address,
    pub end: Address,
}

impl Range {
    #[inline]
    pub const fn between(start: usize, end: usize) -> Self {
        Self { start: Address(start), end: Address(end) }
    }

    #[inline]
    pub const fn new(start: Address, size: Bytes) -> Self {
        Self::between(start.0, start.0 + size.0)
    }

    pub const fn size(self) -> Bytes {
        Bytes(self.end.0 - self.start.0)
    }

    #[inline]
    pub fn contains(self, address: Address) -> bool {
        self.start <= address && address < self.end
    }
}

macro_rules! arithmetic {
    ($($type:ident)*) => {$(
        impl Add<Bytes> for $type {
            type Output = Self;

            #[inline]
            fn add(self, bytes: Bytes) -> Self {
                Self(self.0 + bytes.0)
            }
        }

        impl Sub<Bytes> for $type {
            type Output = Self;

            #[inline]
            fn sub(self, bytes: Bytes) -> Self {
                Self(self.0 - bytes.0)
            }
        }

        impl AddAssign<Bytes> for $type {
            #[inline]
            fn add_assign(&mut self, bytes: Bytes) {
                self.0 += bytes.0;
            }
        }

        impl SubAssign<Bytes> for $type {
            #[inline]
            fn sub_assign(&mut self, bytes: Bytes) {
                self.0 -= bytes.0;
            }
        }
    )*};
}

arithmetic!(Address Bytes);

impl Sub for Address {
    type Output = Bytes;

    #[inline]
    fn sub(self, start: Address) -> Bytes {
        Bytes(self.0 - start.0)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}
