//! What diagnostic commands and thread dumps ask of the library.

use bromo_engine::classes::{self, Known, find_loaded, symbol};
use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_layout::{ClassId, LoaderId};
use bromo_objects::{Field, Reference};

fn as_text(thread: &Thread, bytes: Value) -> String {
    bytes
        .object()
        .map(|bytes| String::from_utf8_lossy(&bytes.elements(thread).to_vec()).into_owned())
        .unwrap_or_default()
}

/// `java.version` as the library was built with it, whatever the property says now.
pub fn java_version(thread: &mut Thread) -> JavaResult<String> {
    let class = thread.boot_class("java/lang/VersionProps")?;
    let version = thread.mirror(class).get_object(thread, Known::field(class, "java_version"));
    Ok(version.map(|version| version.to_text(thread)).unwrap_or_default())
}

#[derive(Clone, Copy, Debug)]
pub enum Properties {
    System,
    /// Those through which tools find the management agent.
    Agent,
}

/// In the form of a properties file.
pub fn properties(thread: &mut Thread, which: Properties) -> JavaResult<String> {
    let method = match which {
        Properties::System => "serializePropertiesToByteArray",
        Properties::Agent => "serializeAgentPropertiesToByteArray",
    };
    let support = thread.boot_class("jdk/internal/vm/VMSupport")?;
    let bytes = thread.call_static(support, method, "()[B", &[])?;
    Ok(as_text(thread, bytes))
}

#[derive(Clone, Copy, Debug)]
pub enum ThreadDumpFormat {
    Plain,
    Json,
}

/// Has the library write all threads to a file, virtual ones too. Returns its reply, or `None` in a release that cannot.
pub fn dump_threads(
    thread: &mut Thread,
    path: &str,
    format: ThreadDumpFormat,
    replaces_file: bool,
) -> JavaResult<Option<String>> {
    let Some(dumper) = classes::load(thread, LoaderId::BOOT, symbol("jdk/internal/vm/ThreadDumper"))? else {
        return Ok(None);
    };
    let method = match format {
        ThreadDumpFormat::Plain => "dumpThreads",
        ThreadDumpFormat::Json => "dumpThreadsToJson",
    };
    let arguments = [thread.new_string(path)?.into(), replaces_file.into()];
    let reply = thread.call_static(dumper, method, "(Ljava/lang/String;Z)[B", &arguments)?;
    Ok(Some(as_text(thread, reply)))
}

/// The class of the locks in `java.util.concurrent` that have an owner, and the field of that. `None` until it is loaded.
pub fn synchronizer_owner() -> Option<(ClassId, Field<Reference>)> {
    let class = find_loaded(LoaderId::BOOT, symbol("java/util/concurrent/locks/AbstractOwnableSynchronizer"))?;
    Some((class, Known::field(class, "exclusiveOwnerThread")))
}

/// What `ClassLoader.getName` returns.
pub fn loader_name(thread: &Thread, loader: Handle) -> Option<String> {
    let field = Known::field(thread.vm.known().classes.class_loader, "name");
    loader.get_object(thread, field).map(|name| name.to_text(thread))
}
