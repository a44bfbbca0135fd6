//! Native libraries, and the small services that they import.

use std::ffi::{CStr, CString, c_char, c_void};

use bromo_engine::errors::Error;
use bromo_jni::entry::Env;
use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;

use crate::libjava::{open_library, open_with_dependencies};

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadLibrary(path: *const c_char, must_succeed: u8) -> *mut c_void {
    // SAFETY: libjava passes a C string.
    let path = unsafe { CStr::from_ptr(path) };
    if !path.to_bytes().starts_with(crate::jdk().settings.home.as_os_str().as_encoded_bytes()) {
        bromo_engine::load_math_library();
    }
    let opened = open_with_dependencies(path).map_err(|cause| format!("{}: {cause}", path.to_string_lossy()));
    // SAFETY: C code has called.
    let env = unsafe { Env::current() };
    if let Some((message, env)) = opened.as_ref().err().filter(|_| must_succeed != 0).zip(env) {
        env.enter::<()>(|thread| Err(thread.throw(Error::UNSATISFIED_LINK, message)));
    }
    opened.unwrap_or_default().as_ptr()
}

/// Null if it cannot be loaded.
#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> *mut c_void {
    let path = CString::new(crate::jdk().settings.home.join("lib/libzip.so").as_os_str().as_encoded_bytes());
    open_library(&path.unwrap_or_default(), libc::RTLD_LAZY).unwrap_or_default().as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsStaticallyLinked() -> u8 {
    false.into()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_UnloadLibrary(library: *mut c_void) {
    // SAFETY: libjava passes what `JVM_LoadLibrary` returned.
    unsafe { libc::dlclose(library) };
}

#[unsafe(no_mangle)]
extern "C" fn JVM_FindLibraryEntry(library: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: the callers pass an open library and a C string.
    unsafe { libc::dlsym(library, name) }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMutex> {
    Box::new(RawMutex::INIT)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_monitor: Box<RawMutex>) {}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &RawMutex) -> i32 {
    monitor.lock();
    0
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorExit(monitor: &RawMutex) {
    // SAFETY: libzip exits only what it has entered.
    unsafe { monitor.unlock() };
}
