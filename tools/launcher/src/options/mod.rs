//! The options of the VM, as `JNI_CreateJavaVM` receives them.

mod agents;
mod aot;
mod catalog;
mod compile_commands;
mod consistency;
mod flag_value;
mod flags;
mod hotspot;
mod option_files;
mod parser;
mod report;
#[cfg(test)]
mod tests;
mod x64;

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::PathBuf;

pub use bromo_engine::{ExecutionMode, Verification};
pub use bromo_jdk::{AssertionRule, Assertions, FlagOrigin};
pub use compile_commands::CompileCommands;
pub use flag_value::{Ratio, Repeated};
pub use flags::Flags;
pub use report::initial_flags;
pub(crate) use report::{Choices, FlagReport};

use crate::Environment;
use crate::environment::pick_up;
use crate::error::Result;
use crate::xlog::LogConfig;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct VmOptions {
    /// The `-XX` options, and the `-X` options that are other names for them.
    pub flags: Flags,
    /// The flags that options have set, HotSpot's too, in order.
    pub given_flags: Vec<GivenFlag>,
    /// The system properties that options set. `java.class.path` is always among them.
    pub properties: Properties,
    /// From `CompileCommand`, and the other `-XX` options that choose methods.
    pub compile_commands: CompileCommands,
    pub assertions: Assertions,
    pub execution: ExecutionMode,
    pub verification: Verification,
    pub sharing: Sharing,
    /// From `-Xbootclasspath/a`; also in the property `jdk.boot.class.path.append`.
    pub boot_class_path_append: Vec<PathBuf>,
    /// From `--patch-module`; also in properties. The JDK patches every module but `java.base`, which is the VM's.
    pub patched_modules: Vec<(String, Vec<PathBuf>)>,
    /// From `-javaagent`, `-agentlib`, `-agentpath` and `-Xrun`.
    pub agents: Vec<bromo_jdk::Agent>,
    /// The options of each `-XX:StartFlightRecording`.
    pub recordings: Vec<String>,
    pub enable_preview: bool,
    pub disable_finalization: bool,
    /// `-Xrs`
    pub reduce_signal_usage: bool,
    /// `-Xinternalversion`
    pub wants_internal_version: bool,
    pub log: LogConfig,
    /// The answer of `JVM_GetVmArguments`: the options in the order they took effect, less the launcher's own.
    pub input_arguments: Vec<OsString>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GivenFlag {
    pub name: String,
    /// As it was written; for a switch, `true` or `false`. Empty if a `-X` option has set the flag.
    pub value: String,
    pub origin: FlagOrigin,
}

/// In the order in which each was first set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Properties(Vec<(String, OsString)>);

/// `-Xshare`
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sharing {
    #[default]
    Auto,
    On,
    Off,
    Dump,
}

impl VmOptions {
    /// Reads `options`, between those of `JAVA_TOOL_OPTIONS` and `_JAVA_OPTIONS`. Lines meant for standard error go
    /// to `notices`.
    pub fn parse(options: &[OsString], environment: &Environment, notices: &mut dyn Write) -> Result<Self> {
        let before = pick_up("JAVA_TOOL_OPTIONS", environment.java_tool_options.as_ref(), "", notices)?;
        let after = pick_up("_JAVA_OPTIONS", environment.java_options.as_ref(), "", notices)?;
        let sources = [
            (&*before, FlagOrigin::Environment),
            (options, FlagOrigin::CommandLine),
            (&after, FlagOrigin::Environment),
        ];
        parser::parse(&sources, environment.classpath.as_deref().unwrap_or_default(), notices)
    }
}

impl Properties {
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.iter().find(|&(key, _)| key == name).map(|(_, value)| value)
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        match self.0.iter_mut().find(|(key, _)| key == name) {
            Some((_, old)) => *old = value.into(),
            None => self.0.push((name.to_owned(), value.into())),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_os_str()))
    }
}
