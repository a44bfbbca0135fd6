//! Puts all of JNI's functions in their table.

use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;

use bromo_layout::Address;

use super::table::{LENGTH, Table};
use super::{arrays, buffers, calls, classes, exceptions, fields, invocation, members, objects, references, strings};

pub(crate) fn full_table() -> Table {
    let mut table = Table::empty();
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

/// The table that a `JNIEnv*` leads to. An agent may put its own functions there.
pub fn function_table() -> &'static [AtomicUsize] {
    static TABLE: LazyLock<[AtomicUsize; LENGTH]> = LazyLock::new(|| full_table().0.map(|it| AtomicUsize::new(it.0)));
    &*TABLE
}

/// Its address.
pub fn functions() -> Address {
    Address::of(function_table().as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_reserved_slots_are_empty() {
        let table = full_table();
        let empty: Vec<_> = (0..table.0.len()).filter(|&index| table.0[index] == Address::NULL).collect();
        assert_eq!(empty, [0, 1, 2, 3]);
    }
}
