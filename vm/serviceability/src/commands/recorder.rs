//! The commands of Flight Recorder. The library reads the options of all but one itself.

use bromo_engine::Thread;
use bromo_jdk::flight_recorder::commands::{self, Asker};

use super::actions::prepare_for_java;
use super::grammar::Arguments;
use super::{Answer, Source};
use crate::recording;

fn asker(source: Source) -> Asker {
    if source == Source::Tool { Asker::Tool } else { Asker::Bean }
}

fn joined(lines: Vec<String>) -> String {
    lines.into_iter().map(|line| line + "\n").collect()
}

/// The library's name for `JFR.start` is `Start`. `None` for a command that it does not read.
pub(super) fn library_name(command: &str) -> Option<String> {
    let (first, rest) = command.strip_prefix("JFR.").filter(|&name| name != "configure")?.split_at_checked(1)?;
    Some(first.to_uppercase() + rest)
}

pub(super) fn execute(thread: &mut Thread, name: &str, options: &str, source: Source) -> Answer {
    prepare_for_java(thread)?;
    match commands::execute(thread, name, options, asker(source)) {
        Ok(lines) => Ok(joined(lines)),
        // As on HotSpot, a recording that is refused is an answer, and a mistake in the options is a failure.
        Err(thrown) => commands::take_refusal(thread, thrown).map(|message| message + "\n").map_err(Into::into),
    }
}

pub(super) fn help(thread: &mut Thread, name: &str) -> Answer {
    prepare_for_java(thread)?;
    Ok(joined(commands::help(thread, name)?))
}

pub(super) fn configure(thread: &mut Thread, arguments: &Arguments, source: Source) -> Answer {
    let wanted = recording::configuration(arguments.iter())?;
    prepare_for_java(thread)?;
    Ok(joined(commands::configure(thread, &wanted, asker(source))?))
}
