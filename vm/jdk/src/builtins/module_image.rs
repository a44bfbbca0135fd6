//! What the class library needs of `libjimage.so`: the VM's own mapping of `lib/modules`, for reading resources.
//!
//! The real one would bring in the C++ runtime, and has no mapping to give, since the VM does not read classes through it.

use std::ffi::c_void;

use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::Address;

/// By JNI's rule for libraries that are linked statically, this tells `System.loadLibrary` that the process has it.
#[unsafe(no_mangle)]
extern "C" fn JNI_OnLoad_jimage(_vm: *mut c_void, _reserved: *mut c_void) -> i32 {
    jni_sys::JNI_VERSION_1_8
}

/// `NativeImageBuffer.getNativeMap`. Given null, the library maps the file itself.
pub(super) fn mapping<'s>(thread: &mut Thread<'s>, path: Handle) -> JavaResult<Option<Handle<'s>>> {
    let jdk = crate::jdk();
    let (bytes, is_own) =
        (jdk.boot_loader.image.bytes(), jdk.settings.home.join("lib/modules") == path.to_text(thread));
    let size = i32::try_from(bytes.len()).ok().filter(|_| is_own);
    size.map(|size| crate::direct_buffers::wrap_memory(thread, Address::of(bytes.as_ptr()), size)).transpose()
}
