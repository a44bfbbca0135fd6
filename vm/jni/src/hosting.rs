//! What a C program that has started the VM needs from it.

use std::ffi::{c_char, c_int, c_void};
use std::sync::OnceLock;

use bromo_engine::Thread;
use jni_sys::{JNI_ERR, JNI_OK, JNI_VERSION_1_1};

use crate::invocation;
pub use crate::x64::float_mode::{reset_float_mode, with_default_float_mode};

static EXIT_HOOK: OnceLock<extern "C" fn(c_int)> = OnceLock::new();

/// The start of JNI 1.1's arguments, through which the JDK's launcher asks how large to make the main thread's stack.
#[repr(C)]
struct FirstInitArgs {
    version: i32,
    properties: *mut *mut c_char,
    check_source: i32,
    native_stack_size: i32,
    java_stack_size: i32,
}

/// Whether `JNI_CreateJavaVM` takes arguments of this version.
pub fn is_jni_version(version: i32) -> bool {
    version != JNI_VERSION_1_1 && invocation::is_supported(version)
}

/// # Safety
/// `arguments` are those of the version that their first field gives.
#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_GetDefaultJavaVMInitArgs(arguments: *mut c_void) -> i32 {
    // SAFETY: the caller's contract.
    unsafe {
        let version = *arguments.cast::<i32>();
        if version == JNI_VERSION_1_1 {
            let size = bromo_threads::whole_stack_size(bromo_engine::Options::default().stack_size);
            (*arguments.cast::<FirstInitArgs>()).java_stack_size = size.0 as i32;
        }
        if is_jni_version(version) { JNI_OK } else { JNI_ERR }
    }
}

/// Lets the calling thread go back to C. Returns its `JavaVM*` and `JNIEnv*`.
pub fn hand_over(thread: Thread) -> (*const c_void, *const c_void) {
    let env = thread.block_address();
    thread.suspend();
    (invocation::java_vm().as_ptr(), env.as_ptr())
}

/// The hook is called with the status when Java code ends the process.
pub fn set_exit_hook(hook: Option<extern "C" fn(c_int)>) {
    if let Some(hook) = hook {
        _ = EXIT_HOOK.set(hook);
    }
}

/// Calls the hook, if the host has set one.
pub fn run_exit_hook(status: c_int) {
    if let Some(hook) = EXIT_HOOK.get() {
        hook(status);
    }
}
