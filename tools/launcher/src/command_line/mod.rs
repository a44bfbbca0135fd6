//! The command line of `java`: what to run, and which options the VM gets.

mod class_path;
mod grammar;
pub mod help;
#[cfg(test)]
mod tests;
mod tools;
mod words;

use std::ffi::OsString;
use std::io::Write;

pub use tools::Tool;

use crate::Environment;
use crate::error::Result;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CommandLine {
    pub action: Action,
    /// The arguments of `main`.
    pub arguments: Vec<OsString>,
    /// For [`VmOptions::parse`](crate::options::VmOptions::parse), in the form that the stock launcher gives them.
    pub vm_options: Vec<OsString>,
    /// Print the version before the action.
    pub show_version: Option<Stream>,
    /// Print the settings before the action. This is the whole option, as `LauncherHelper.showSettings` takes it.
    pub show_settings: Option<String>,
    /// Load the main class, but do not call it.
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Action {
    Run(Main),
    Version(Stream),
    /// The JDK's full version on one line, which needs no VM.
    FullVersion(Stream),
    /// Print [`help::standard`].
    Help(Stream),
    /// Print [`help::extra`].
    ExtraHelp(Stream),
    ListModules,
    DescribeModule(String),
    /// Boot, which checks the modules, and stop.
    ValidateModules,
    /// Make a [`java_home`](crate::java_home) in this folder.
    CreateJdk(std::path::PathBuf),
    /// Nothing was named. Print [`help::standard`] to standard error and exit with code 1.
    #[default]
    Missing,
}

/// Options with two dashes answer on standard output, and their older forms on standard error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// The program to run, as the two arguments of `LauncherHelper.checkAndLoadMain`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Main {
    pub kind: MainKind,
    pub name: OsString,
}

/// The numbers are `LauncherHelper`'s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MainKind {
    Class = 1,
    Jar = 2,
    /// The name is `module` or `module/class`.
    Module = 3,
    /// The name is the JDK's source launcher, and the file is the first of the arguments.
    Source = 4,
}

impl CommandLine {
    /// Reads `arguments`, which exclude the executable's own name. Lines meant for standard error go to `notices`.
    pub fn parse(
        arguments: impl IntoIterator<Item = OsString>,
        environment: &Environment,
        notices: &mut dyn Write,
    ) -> Result<Self> {
        grammar::parse(words::Words::new(arguments, environment, notices)?, environment)
    }
}
