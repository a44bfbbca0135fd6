//! What the class library's native code will ask of the C library at each start, done ahead on another thread.
//!
//! It only fills the C library's caches. The class library will meet any failure itself.

use std::ffi::CString;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::libjava::open_library;

/// For the JDK in `home`, in a program that stands in for `libjvm.so`.
pub fn prefetch(home: &Path, will_open_jar: bool) {
    let for_jars = ["lib/libnio.so", "lib/libzip.so"].into_iter().filter(|_| will_open_jar);
    for name in ["lib/libjava.so"].into_iter().chain(for_jars) {
        let path = CString::new(home.join(name).as_os_str().as_bytes()).unwrap_or_default();
        let _ = open_library(&path, libc::RTLD_LAZY);
    }
    let (mut user, mut text, mut found) = (MaybeUninit::uninit(), [0; 1024], std::ptr::null_mut());
    // SAFETY: both calls are safe on any thread, and get buffers of the sizes that they are told.
    // The locale is never freed, since that would unload its files again.
    unsafe {
        libc::newlocale(libc::LC_ALL_MASK, c"".as_ptr(), std::ptr::null_mut());
        libc::getpwuid_r(libc::getuid(), user.as_mut_ptr(), text.as_mut_ptr(), text.len(), &mut found);
    }
}
