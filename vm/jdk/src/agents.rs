//! What the class library does for agents, and their libraries.

use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;

use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, StartError, Thread};
use bromo_layout::Address;
use parking_lot::Mutex;

use crate::libjava::{self, find_in_library, library_in_jdk, open_with_dependencies, platform_string};
use crate::{Agent, jdk};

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

/// An agent's library, which is never closed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Library(Address);

/// Those in which native methods are found, whichever their loader.
static LIBRARIES: Mutex<Vec<Library>> = Mutex::new(Vec::new());

impl Library {
    /// A name is looked for in the JDK, and then as the system's loader does. The error is a message for the user.
    pub fn open(agent: &Agent) -> Result<Self, String> {
        libjava::open().map_err(|StartError(cause)| cause)?;
        let given = agent.library.as_bytes();
        let file = if agent.is_path { given.to_vec() } else { [b"lib", given, b".so"].concat() };
        let in_jdk = library_in_jdk(&jdk().settings.home, &file).filter(|_| !agent.is_path);
        let path = in_jdk.map_or_else(|| CString::new(file), Ok).map_err(|cause| cause.to_string())?;
        let library = Self(open_with_dependencies(&path)?);
        let mut all = LIBRARIES.lock();
        if !all.contains(&library) {
            all.push(library);
        }
        Ok(library)
    }

    pub fn find(self, name: &CStr) -> Option<Address> {
        find_in_library(self.0, name)
    }
}

pub(crate) fn find_in_any_library(name: &str) -> Option<Address> {
    LIBRARIES.lock().iter().find_map(|library| library.find(&CString::new(name).ok()?))
}

/// What an agent can add to a module.
#[derive(Clone, Copy)]
pub enum ModuleChange {
    Reads,
    Exports,
    Opens,
    Uses,
    Provides,
}

/// The arguments are the module, and then the packages, modules and classes of the directive.
pub fn change_module(thread: &mut Thread, change: ModuleChange, arguments: &[Handle]) -> JavaResult<()> {
    let name = match change {
        ModuleChange::Reads => "addReads",
        ModuleChange::Exports => "addExports",
        ModuleChange::Opens => "addOpens",
        ModuleChange::Uses => "addUses",
        ModuleChange::Provides => "addProvides",
    };
    let modules = thread.boot_class(MODULES)?;
    let types: String = arguments.iter().map(|argument| format!("L{};", argument.class(thread).name)).collect();
    let arguments: Vec<_> = arguments.iter().map(|&argument| argument.into()).collect();
    thread.call_static(modules, name, &format!("({types})V"), &arguments).map(drop)
}

/// Lets the boot loader find the classes of a jar, but not its resources. Returns whether `path` is a jar.
pub fn append_boot_jar(path: &OsStr) -> bool {
    jdk().boot_loader.appended.push_jar(path.as_ref())
}

/// Does what `-Xbootclasspath/a` does. The library has not booted yet.
pub fn append_to_boot_loader(path: &OsStr) {
    jdk().boot_loader.appended.push(path.as_ref());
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
