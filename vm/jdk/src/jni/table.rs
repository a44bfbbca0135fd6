//! The table of functions that a `JNIEnv*` leads to.

use std::sync::LazyLock;

use bromo_layout::Address;
use jni_sys::JNINativeInterface__24;

use super::{arrays, buffers, calls, classes, exceptions, fields, invocation, members, objects, references, strings};

const LENGTH: usize = size_of::<JNINativeInterface__24>() / size_of::<Address>();

#[derive(Clone, Copy)]
pub(super) struct Slot(usize);

impl Slot {
    pub const fn at_offset(offset: usize) -> Self {
        Self(offset / size_of::<Address>())
    }
}

#[repr(transparent)]
pub(super) struct Table([Address; LENGTH]);

impl Table {
    fn new() -> Self {
        let mut table = Self([Address::NULL; LENGTH]);
        arrays::install(&mut table);
        buffers::install(&mut table);
        calls::install(&mut table);
        classes::install(&mut table);
        exceptions::install(&mut table);
        fields::install(&mut table);
        invocation::install(&mut table);
        members::install(&mut table);
        objects::install(&mut table);
        references::install(&mut table);
        strings::install(&mut table);
        table
    }

    /// Fills the slots from `first` on. A family of functions lies in one run, in the order of its types.
    pub fn fill(&mut self, first: Slot, functions: impl IntoIterator<Item = *const ()>) {
        for (slot, function) in self.0[first.0..].iter_mut().zip(functions) {
            debug_assert!(*slot == Address::NULL, "two functions claim one slot");
            *slot = Address::of(function);
        }
    }
}

pub(crate) fn functions() -> Address {
    static TABLE: LazyLock<Table> = LazyLock::new(Table::new);
    Address::of(&*TABLE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_reserved_slots_are_empty() {
        let table = Table::new();
        let empty: Vec<_> = (0..LENGTH).filter(|&index| table.0[index] == Address::NULL).collect();
        assert_eq!(empty, [0, 1, 2, 3]);
    }
}
