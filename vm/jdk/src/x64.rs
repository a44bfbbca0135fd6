//! What the system has under another name for each processor.

use std::ffi::{c_char, c_int, c_void};

/// Where HotSpot looks for libraries: its own list, with the folders that Debian's build adds.
pub(crate) const LIBRARY_FOLDERS: &str = "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:\
    /usr/lib/x86_64-linux-gnu:/usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib";

unsafe extern "C" {
    /// Profilers learn of new libraries by replacing the VM's import of `dlopen`. The launcher defines that function
    /// itself, so only a name with a version is still imported.
    #[link_name = "dlopen@GLIBC_2.2.5"]
    pub(crate) fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
}
