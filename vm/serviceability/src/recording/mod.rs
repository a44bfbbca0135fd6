//! Flight Recorder's options and commands, and the events that describe the whole VM.

mod options;
mod periodic;
mod system;

use bromo_engine::{StartError, Thread};
use bromo_jdk::flight_recorder::commands::{self, Asker};
use bromo_jdk::{jdk, launch};
pub(crate) use options::{CONFIGURABLE, configuration};
pub(crate) use periodic::record;

/// `-XX:FlightRecorderOptions` and `-XX:StartFlightRecording`
pub(crate) fn start(thread: &mut Thread) -> Result<(), StartError> {
    let (settings, failed) = (&jdk().settings, |option, cause| StartError(format!("-XX:{option}: {cause}")));
    if !settings.recorder_options.is_empty() {
        let pairs = settings.recorder_options.split(',').map(|pair| pair.split_once('=').unwrap_or((pair, "true")));
        let wanted = configuration(pairs).map_err(|cause| failed("FlightRecorderOptions", cause))?;
        commands::configure(thread, &wanted, Asker::CommandLine)
            .map_err(|_| failed("FlightRecorderOptions", launch::describe_exception(thread)))?;
    }
    for arguments in &settings.recordings {
        let lines = commands::execute(thread, "Start", arguments, Asker::CommandLine)
            .map_err(|_| failed("StartFlightRecording", launch::describe_exception(thread)))?;
        lines.iter().for_each(|line| log::info!(target: "jfr+startup", "{line}"));
    }
    Ok(())
}
