//! What the class library does for Java agents.

use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;

use bromo_engine::classes::Known;
use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_layout::Address;

use crate::jdk;
use crate::known::NamedFields;
use crate::libjava::{find_in_library, open_library, platform_string};

const MODULES: &str = "jdk/internal/module/Modules";

/// Loads one of the JDK's modules, if the program has not asked for it.
pub fn load_module(thread: &mut Thread, name: &str) -> JavaResult<()> {
    let (modules, name) = (thread.boot_class(MODULES)?, thread.new_string(name)?);
    thread.call_static(modules, "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;", &[name.into()]).map(drop)
}

/// Lets a named module, whose code an agent has changed, read the modules that hold agents.
pub fn let_module_read_agents(thread: &mut Thread, module: Handle) -> JavaResult<()> {
    let modules = thread.boot_class(MODULES)?;
    thread.call_static(modules, "transformedByAgent", "(Ljava/lang/Module;)V", &[module.into()]).map(drop)
}

/// A function of the JDK's `libinstrument`, which is loaded for it. The error is a message for the user.
pub fn find_in_libinstrument(name: &CStr) -> Result<Address, String> {
    let path = jdk().settings.home.join("lib/libinstrument.so");
    let path = CString::new(path.as_os_str().as_bytes()).map_err(|cause| cause.to_string())?;
    let library = open_library(&path, libc::RTLD_LAZY)?;
    find_in_library(library, name).ok_or_else(|| format!("libinstrument has no {name:?}"))
}

/// Lets the boot loader find the classes of a jar, but not its resources. Returns whether `path` is a jar.
pub fn append_boot_jar(path: &OsStr) -> bool {
    jdk().boot_loader.appended.push_jar(path.as_ref())
}

/// Does what `-Xbootclasspath/a` does.
pub fn append_to_boot_class_path(thread: &mut Thread, path: &OsStr) -> JavaResult<()> {
    jdk().boot_loader.appended.push(path.as_ref());
    // The library searches for the boot loader's resources itself, along a path that it has read at its start.
    let loaders = thread.boot_class("jdk/internal/loader/ClassLoaders")?;
    let loader = thread.mirror(loaders).get_object(thread, Known::field(loaders, "BOOT_LOADER"));
    let loader = loader.ok_or_else(|| thread.throw_null_pointer())?;
    let (class, path) = (thread.boot_class("jdk/internal/loader/URLClassPath")?, platform_string(thread, path)?);
    match loader.read(thread, "ucp").object() {
        Some(search_path) => {
            let add = thread.method(class, "addFile", "(Ljava/lang/String;)V")?;
            thread.call(add, &[search_path.into(), path.into()])?;
        }
        None => {
            let search_path = thread.construct(class, "(Ljava/lang/String;Z)V", &[path.into(), true.into()])?;
            loader.write(thread, "ucp", search_path);
        }
    }
    Ok(())
}

/// Returns whether the system class loader has the method for it.
pub fn append_to_class_path(thread: &mut Thread, jar: &OsStr) -> JavaResult<bool> {
    let loader = jdk().system_loader(thread)?;
    let loader = thread.loader_object(loader).ok_or_else(|| thread.throw_null_pointer())?;
    let append =
        match thread.method(loader.class(thread), "appendToClassPathForInstrumentation", "(Ljava/lang/String;)V") {
            Ok(method) => method,
            Err(thrown) => return thread.catch(thrown, Error::NO_SUCH_METHOD).map(|_| false),
        };
    let jar = platform_string(thread, jar)?;
    thread.call(append, &[loader.into(), jar.into()]).map(|_| true)
}
