//! The transcendental functions on vectors that the JDK ships.

use std::ffi::CString;
use std::sync::LazyLock;

use bromo_layout::{Address, BasicType};

use crate::{jdk, libjava, x64};

/// `None` if the JDK has no such library, or that has no such function.
pub(crate) fn function(name: &str, lane: BasicType, count: u8) -> Option<Address> {
    static LIBRARY: LazyLock<Option<Address>> = LazyLock::new(|| {
        let path = libjava::library_in_jdk(&jdk().settings.home, x64::VECTOR_MATH_LIBRARY.as_bytes())?;
        libjava::open_library(&path, libc::RTLD_LAZY).ok()
    });
    let symbol = CString::new(x64::vector_function_symbol(name, lane, count)?).ok()?;
    libjava::find_in_library((*LIBRARY)?, &symbol)
}
