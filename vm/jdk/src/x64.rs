//! What the system has under another name for each processor.

use std::ffi::{c_char, c_int, c_void};

use bromo_layout::BasicType;

/// Where HotSpot looks for libraries: its own list, with the folders that Debian's build adds.
pub(crate) const LIBRARY_FOLDERS: &str = "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:\
    /usr/lib/x86_64-linux-gnu:/usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib";

pub(crate) const VECTOR_MATH_LIBRARY: &str = "libjsvml.so";

/// The name in that library of a function's most accurate version, for AVX2 or, at 64 bytes, for AVX-512.
/// The Vector API does without the narrower versions of `pow`.
pub(crate) fn vector_function_symbol(name: &str, lane: BasicType, count: u8) -> Option<String> {
    let (letter, count, is_widest) = match lane {
        BasicType::Float => ("f", count.max(4), count == 16),
        _ => ("", count, count == 8),
    };
    let level = if is_widest { "z0" } else { "l9" };
    (count > 1 && (is_widest || name != "pow")).then(|| format!("__jsvml_{name}{letter}{count}_ha_{level}"))
}

unsafe extern "C" {
    /// Profilers learn of new libraries by replacing the VM's import of `dlopen`. The launcher defines that function
    /// itself, so only a name with a version is still imported.
    #[link_name = "dlopen@GLIBC_2.2.5"]
    pub(crate) fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
}
