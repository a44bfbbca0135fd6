//! How the library keeps track of native libraries and their methods.

use std::ffi::CString;

use bromo_engine::{JavaResult, Thread};
use bromo_layout::{Address, ClassId, LoaderId, MethodId};

/// Looks in the libraries that the method's loader has loaded.
fn find_in_libraries(thread: &mut Thread, method: MethodId, name: &str) -> JavaResult<Option<Address>> {
    let (loader, name) = (thread.loader_object(method.class().loader).into(), thread.new_string(name)?.into());
    let (descriptor, arguments) = if crate::release().restricts_native_methods {
        let (class, java_name) = (thread.mirror(method.class()), thread.new_string_from_mutf8(method.name.bytes())?);
        let descriptor = "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J";
        (descriptor, vec![loader, class.into(), name, java_name.into()])
    } else {
        ("(Ljava/lang/ClassLoader;Ljava/lang/String;)J", vec![loader, name])
    };
    let found = thread.call_static(thread.vm.known().classes.class_loader, "findNative", descriptor, &arguments)?;
    Ok(Some(Address(found.long() as usize)).filter(|&address| address != Address::NULL))
}

pub(crate) fn find_function(thread: &mut Thread, method: MethodId, names: &[String]) -> JavaResult<Option<Address>> {
    // Both names are tried here before any upcall, which could not run early in boot.
    let in_libjava = |name: &String| crate::libjava::find(&CString::new(name.as_str()).ok()?);
    if method.class().loader == LoaderId::BOOT
        && let Some(function) = names.iter().find_map(in_libjava)
    {
        return Ok(Some(function));
    }
    for name in names {
        if let Some(function) = thread.scope(|thread| find_in_libraries(thread, method, name))? {
            return Ok(Some(function));
        }
    }
    Ok(names.iter().find_map(|name| crate::agents::find_in_any_library(name)))
}

/// Whether a native method is known to leave the floating-point mode alone. Those that load libraries, draw or play are not.
pub(crate) fn keeps_float_mode(method: MethodId) -> bool {
    const PACKAGES: [&str; 7] = [
        "java/io/",
        "java/lang/",
        "java/net/",
        "java/util/",
        "jdk/internal/misc/",
        "jdk/internal/reflect/",
        "sun/nio/",
    ];
    let class = method.class();
    class.loader == LoaderId::BOOT && PACKAGES.iter().any(|package| class.name.bytes().starts_with(package.as_bytes()))
}

/// The loader of the running native method's class. In `JNI_OnLoad`, that of the class that asked for the library.
pub(crate) fn context_loader(thread: &mut Thread, caller: Option<ClassId>) -> JavaResult<LoaderId> {
    let Some(class) = caller else { return crate::jdk().system_loader(thread) };
    if class.loader != LoaderId::BOOT || !class.name.is("jdk/internal/loader/NativeLibraries") {
        return Ok(class.loader);
    }
    let requester = thread.call_static(class, "getFromClass", "()Ljava/lang/Class;", &[])?.object();
    Ok(requester.and_then(|mirror| mirror.mirrored_class(thread)).map_or(LoaderId::BOOT, |class| class.loader))
}
