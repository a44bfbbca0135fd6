//! Diagnostic commands, which come from `jcmd` and from the `DiagnosticCommand` bean.

mod actions;
mod agents;
mod code;
mod grammar;
mod logging;
mod memory;
mod process;
mod recorder;
mod table;

use std::ffi::CStr;

pub(super) use actions::{dump_heap, heap_summary, properties};
use bromo_engine::{Thread, Thrown};
use grammar::Arguments;
pub(crate) use grammar::Parameter;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Tool,
    /// Which may be remote, and so cannot write files or open ports.
    Bean,
}

pub(crate) enum Failure {
    /// With the reason.
    Refused(String),
    Thrown(Thrown),
}

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Self::Refused(cause)
    }
}

impl From<Thrown> for Failure {
    fn from(thrown: Thrown) -> Self {
        Self::Thrown(thrown)
    }
}

pub(crate) type Answer = Result<String, Failure>;

/// Its texts are C strings, since the bean's native code reads them.
pub(crate) struct Command {
    pub name: &'static CStr,
    pub help: &'static CStr,
    pub impact: &'static CStr,
    /// What a security manager must allow a user of the bean: a class, a name and an action, as far as there are any.
    pub permission: &'static [&'static CStr],
    /// Options come last.
    pub parameters: &'static [Parameter],
    is_only_for_tools: bool,
    run: fn(&mut Thread, &Arguments, Source) -> Answer,
}

fn text(literal: &'static CStr) -> &'static str {
    literal.to_str().unwrap_or_default()
}

impl Command {
    pub fn name(&self) -> &'static str {
        text(self.name)
    }
}

pub(crate) fn all(source: Source) -> impl Iterator<Item = &'static Command> {
    let exists = |command: &&Command| command.name != c"JFR.view" || bromo_jdk::release().recorder.has_views;
    table::COMMANDS.iter().filter(exists).filter(move |command| source == Source::Tool || !command.is_only_for_tools)
}

pub(crate) fn find(name: &str, source: Source) -> Result<&'static Command, String> {
    all(source)
        .find(|command| command.name() == name)
        .ok_or_else(|| format!("Unknown diagnostic command {name:?}. 'help' lists those that bromo has"))
}

/// Runs each line in turn, up to one that fails.
pub(crate) fn execute(thread: &mut Thread, lines: &str, source: Source) -> Answer {
    let mut answer = String::new();
    for line in lines.lines().filter(|line| !line.trim_start().starts_with('#')) {
        if let [name, words @ ..] = &grammar::split(line)?[..] {
            let command = find(name, source)?;
            if let Some(library_name) = recorder::library_name(name) {
                let options = line.trim().split_once(' ').unwrap_or_default().1;
                answer += &recorder::execute(thread, &library_name, options, source)?;
                continue;
            }
            let arguments = Arguments::parse(command.parameters, words).map_err(|cause| format!("{name}: {cause}"))?;
            answer += &(command.run)(thread, &arguments, source)?;
        }
    }
    Ok(answer)
}
