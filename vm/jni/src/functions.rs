//! Puts all of JNI's functions in their table.

use std::sync::LazyLock;

use bromo_layout::Address;

use super::table::Table;
use super::{arrays, buffers, calls, classes, exceptions, fields, invocation, members, objects, references, strings};

fn full_table() -> Table {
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

/// The address of the table that a `JNIEnv*` leads to.
pub fn functions() -> Address {
    static TABLE: LazyLock<Table> = LazyLock::new(full_table);
    Address::of(&*TABLE)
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
