//! Native methods that the VM itself provides: those that no library of the JDK has, and some that are too hot for JNI.

mod language;
mod method_handles;
mod module_image;
mod perf;
mod raw_memory;
mod unsafe_access;
mod unsafe_operations;

use bromo_engine::execution::natives::NativeCode;
use bromo_layout::{LoaderId, MethodId};

use crate::native_methods::{native, nothing_to_do};

pub(crate) fn find(method: MethodId) -> Option<NativeCode> {
    let class = Some(method.class()).filter(|class| class.loader == LoaderId::BOOT)?;
    let name = str::from_utf8(method.name.bytes()).ok()?;
    match str::from_utf8(class.name.bytes()).ok()? {
        "jdk/internal/misc/Unsafe" => {
            unsafe_access::find(name).or_else(|| raw_memory::find(name)).or_else(|| unsafe_operations::find(name))
        }
        "jdk/jfr/internal/JVM" => crate::flight_recorder::find(method),
        "jdk/internal/perf/Perf" => perf::find(name),
        "jdk/internal/jimage/NativeImageBuffer" if name == "getNativeMap" => native(module_image::mapping),
        "java/lang/invoke/MethodHandleNatives" => method_handles::find(name),
        "java/lang/invoke/MethodHandle" | "java/lang/invoke/VarHandle" => {
            method_handles::refuse_reflective_call(method)
        }
        "java/lang/StackStreamFactory$AbstractStackWalker" => crate::stack::walker::find(name),
        "jdk/internal/vm/Continuation" => crate::virtual_threads::continuations::find(name),
        class if class.starts_with("jdk/internal/foreign/abi/") => crate::foreign::find(class, name),
        class => language::find(class, name),
    }
}
