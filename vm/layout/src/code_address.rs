//! Addresses of generated code.

use bromo_os::Address;

/// A place in generated code, all of which lies below 2 GiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct CodeAddress(pub u32);

impl CodeAddress {
    pub const fn plus(self, offset: u32) -> Self {
        Self(self.0 + offset)
    }

    pub const fn address(self) -> Address {
        Address(self.0 as usize)
    }
}
