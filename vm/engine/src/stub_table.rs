//! The table through which generated code finds stubs, slow paths and leaf functions.

use std::sync::atomic::{AtomicU64, Ordering};

use bromo_layout::{Address, CodeAddress};
use bromo_runtime::{SlowPath, Stub};

/// A cell of the stub table.
#[inline]
pub(crate) fn table_cell(address: u32) -> &'static AtomicU64 {
    debug_assert!(bromo_layout::address_space::stub_table().contains(Address(address as usize)));
    // SAFETY: the table is mapped before the VM starts, and for good.
    unsafe { &*Address(address as usize).as_ptr() }
}

#[inline]
pub(crate) fn stub_address(stub: Stub) -> CodeAddress {
    CodeAddress(table_cell(stub.cell()).load(Ordering::Relaxed) as u32)
}

#[inline]
pub(crate) fn slow_path_address(path: SlowPath) -> CodeAddress {
    CodeAddress(table_cell(path.cell()).load(Ordering::Relaxed) as u32)
}
