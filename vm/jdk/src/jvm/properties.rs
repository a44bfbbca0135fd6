//! The system properties that come from the VM.

use std::ffi::OsString;

use bromo_engine::{ExecutionMode, Handle, Vm};

use crate::jdk;
use crate::libjava::platform_strings;
use crate::x64::LIBRARY_FOLDERS;

pub const VM_NAME: &str = "bromo 64-Bit Server VM";

/// `java.vm.info`
pub fn vm_info(vm: &Vm) -> String {
    let mode = match vm.options.mode {
        ExecutionMode::Interpret => "interpreted mode",
        ExecutionMode::Mixed => "mixed mode",
        ExecutionMode::Compile => "compiled mode",
    };
    if jdk().settings.uses_archive { format!("{mode}, sharing") } else { mode.into() }
}

fn defaults(vm: &Vm) -> Vec<(&'static str, OsString)> {
    let settings = &jdk().settings;
    let mut library_path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    library_path.push(if library_path.is_empty() { "" } else { ":" });
    library_path.push(LIBRARY_FOLDERS);
    let mut properties = vec![
        ("java.home", settings.home.clone().into()),
        ("sun.boot.library.path", settings.home.join("lib").into()),
        ("java.library.path", library_path),
        ("java.class.path", OsString::new()),
        ("java.vm.name", VM_NAME.into()),
        ("java.vm.version", settings.version.clone().into()),
        ("java.vm.vendor", "bromo".into()),
        ("java.vm.info", vm_info(vm).into()),
        ("java.vm.specification.name", "Java Virtual Machine Specification".into()),
        ("java.vm.specification.vendor", "Oracle Corporation".into()),
        ("java.vm.specification.version", settings.release.to_string().into()),
        ("java.vm.compressedOopsMode", "Zero based".into()),
        ("jdk.debug", "release".into()),
    ];
    if vm.options.mode != ExecutionMode::Interpret {
        properties.push(("sun.management.compiler", "bromo 64-Bit Tiered Compilers".into()));
    }
    properties
}

/// The system properties that the library starts with. A later one replaces an earlier.
pub fn initial_properties(vm: &Vm) -> Vec<(String, OsString)> {
    let own = defaults(vm).into_iter().map(|(name, value)| (name.to_owned(), value));
    own.chain(jdk().settings.properties.iter().cloned()).chain(jdk().agent_properties.lock().clone()).collect()
}

exports! {
    /// Keys and values in turn.
    fn JVM_GetProperties(thread) -> Handle<'s> {
        let all = initial_properties(thread.vm).into_iter();
        platform_strings(thread, &all.flat_map(|(name, value)| [name.into(), value]).collect::<Vec<_>>())
    }

    fn JVM_GetVmArguments(thread) -> Handle<'s> {
        platform_strings(thread, &jdk().settings.input_arguments)
    }

    fn JVM_InitAgentProperties(thread, properties: Handle<'s>) -> Handle<'s> {
        let descriptor = "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
        let put = thread.method(properties.class(thread), "put", descriptor)?;
        let (command, arguments) = (jdk().settings.java_command(), jdk().settings.vm_arguments());
        for (name, value) in [("sun.java.command", &*command), ("sun.jvm.args", &arguments), ("sun.jvm.flags", "")] {
            let (name, value) = (thread.new_string(name)?, thread.new_string(value)?);
            thread.call(put, &[properties.into(), name.into(), value.into()])?;
        }
        Ok(properties)
    }

    fn JVM_GetTemporaryDirectory(thread) -> Handle<'s> {
        thread.new_string("/tmp")
    }
}
