//! Which loaded file an address belongs to.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::{Address, Bytes};

/// A place in the executable or in a shared library.
pub struct Location {
    /// As it was named to the dynamic linker.
    pub file: PathBuf,
    /// From the start of the file's mapping.
    pub offset: Bytes,
    /// The exported function or variable that holds the address, if any does.
    pub symbol: Option<String>,
}

/// `None` if no loaded file holds the address.
///
/// # Safety
/// No thread unloads that file meanwhile.
pub unsafe fn locate(address: Address) -> Option<Location> {
    // SAFETY: the record holds only pointers, which may be null.
    let mut found: libc::Dl_info = unsafe { std::mem::zeroed() };
    // SAFETY: the call only compares the address, and fills the record.
    if unsafe { libc::dladdr(address.as_ptr(), &mut found) } == 0 {
        return None;
    }
    // SAFETY: each name is null, or a C string that lasts as long as the file is loaded.
    let text = |name: *const std::ffi::c_char| (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
    Some(Location {
        file: OsStr::from_bytes(text(found.dli_fname)?.to_bytes()).into(),
        offset: address - Address::of(found.dli_fbase),
        symbol: text(found.dli_sname).map(|name| name.to_string_lossy().into_owned()),
    })
}
