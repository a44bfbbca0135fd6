//! `VM.log`

use bromo_engine::Thread;
use bromo_jdk::{LogRequest, flight_recorder, jdk};

use super::grammar::Arguments;
use super::{Answer, Source};

fn request(arguments: &Arguments, source: Source) -> Result<LogRequest<'_>, String> {
    const PARTS: [&str; 4] = ["what", "output", "decorators", "output_options"];
    let [selections, output, _, options] = PARTS.map(|name| arguments.get(name).filter(|part| !part.is_empty()));
    let decorators = arguments.get("decorators").map(|list| if list.is_empty() { "none" } else { list });
    let may_create_file = source == Source::Tool;
    let configure = LogRequest::Configure { selections, output, decorators, options, may_create_file };

    let switches = [("list", LogRequest::List), ("rotate", LogRequest::Rotate), ("disable", LogRequest::Disable)];
    let mut given: Vec<_> = switches.into_iter().filter(|(name, _)| arguments.is_on(name)).map(|(_, it)| it).collect();
    given.extend(PARTS.iter().any(|name| arguments.get(name).is_some()).then_some(configure));
    match given[..] {
        [request] => Ok(request),
        _ => Err("VM.log takes one of list, rotate and disable, or else the settings of an output".into()),
    }
}

pub(super) fn perform(thread: &mut Thread, request: LogRequest<'_>) -> Result<String, String> {
    let verbosity = jdk().settings.verbosity.ok_or("The program that hosts the VM decides what is logged")?;
    // The log may be held by a thread that is writing to a full pipe.
    thread.blocked(|| (verbosity.perform)(request))
}

pub(super) fn log(thread: &mut Thread, arguments: &Arguments, source: Source) -> Answer {
    let answer = perform(thread, request(arguments, source)?)?;
    flight_recorder::follow_log_configuration(thread);
    Ok(answer)
}
