//! The JDK's tools, each of which is `java` with a fixed main class.

use std::ffi::{OsStr, OsString};
use std::io::Write;

use bromo_jdk::tools::{JdkTool, TOOLS};

use super::CommandLine;
use super::class_path::expand_wildcards;
use crate::Environment;
use crate::error::Result;
use crate::text::{prefixed, strip_prefix};

#[derive(Clone, Copy, Debug)]
pub struct Tool(JdkTool);

impl Tool {
    pub fn named(name: &OsStr) -> Option<Self> {
        TOOLS.iter().find(|tool| tool.name == name).copied().map(Self)
    }

    pub fn name(&self) -> &'static str {
        self.0.name
    }

    /// The tool that the executable's file is named after.
    pub fn run_as(environment: &Environment) -> Option<Self> {
        Self::named(environment.executable.as_ref()?.file_name()?)
    }

    /// Arguments that start with `-J` are the VM's, and the others the tool's.
    pub fn command_line(
        &self,
        arguments: impl IntoIterator<Item = OsString>,
        environment: &Environment,
        notices: &mut dyn Write,
    ) -> Result<CommandLine> {
        let (mut words, mut own) = (Vec::from_iter(self.0.options.iter().map(OsString::from)), Vec::new());
        let home = environment.executable.as_ref().and_then(|executable| executable.ancestors().nth(2));
        words.extend(home.map(|home| prefixed("-Dapplication.home=", home)));
        words.extend(environment.classpath.as_ref().map(|path| prefixed("-Denv.class.path=", expand_wildcards(path))));
        for argument in arguments {
            match strip_prefix(&argument, "-J") {
                Some(option) => words.push(option.to_owned()),
                None => own.push(argument),
            }
        }
        match self.name() {
            "javac" | "javadoc" => expand_class_paths(&mut own),
            _ => {}
        }
        words.extend(["-m", self.0.main].map(OsString::from));
        let environment = Environment { jdk_java_options: None, classpath: None, ..environment.clone() };
        CommandLine::parse(words.into_iter().chain(own), &environment, notices)
    }
}

/// The compiler leaves `dir/*` to its launcher.
fn expand_class_paths(arguments: &mut [OsString]) {
    let mut is_class_path = false;
    for argument in arguments {
        if is_class_path {
            *argument = expand_wildcards(argument);
        } else if let Some(path) = strip_prefix(argument, "--class-path=") {
            *argument = prefixed("--class-path=", expand_wildcards(path));
        }
        is_class_path = ["-cp", "-classpath", "--class-path"].iter().any(|option| argument == option);
    }
}
