//! Changing what is logged while the VM runs.

use std::sync::PoisonError;

use bromo_jdk::LogRequest;
use log::{LevelFilter, Metadata};

use super::config::{Destination, Output};
use super::decorators;
use super::selection::{LEVELS, TAGS};
use super::sink::{Writer, installed_outputs};

type Outputs = Vec<(Output, Writer)>;

/// Afterwards, the VM builds the messages that are wanted now, and no others.
fn change<R>(work: impl FnOnce(&mut Outputs) -> Result<R, String>) -> Result<R, String> {
    let outputs = installed_outputs().ok_or("The program that hosts the VM has a logger of its own")?;
    let mut outputs = outputs.write().unwrap_or_else(PoisonError::into_inner);
    let result = work(&mut outputs);
    outputs.retain(|(output, _)| output.max_level() != LevelFilter::Off);
    log::set_max_level(outputs.iter().map(|(output, _)| output.max_level()).max().unwrap_or(LevelFilter::Off));
    drop(outputs);
    bromo_serviceability::logs::follow_configuration();
    result
}

/// A copy of the output to `destination`, or a new one that selects nothing.
fn current(outputs: &Outputs, destination: Destination) -> Output {
    let found = outputs.iter().find(|(output, _)| output.destination == destination);
    found.map_or_else(|| Output::new(destination), |(output, _)| output.clone())
}

/// Puts `changed` in the place of the output to its destination, or opens that.
fn replace(outputs: &mut Outputs, changed: Output) -> Result<(), String> {
    match outputs.iter_mut().find(|(output, _)| output.destination == changed.destination) {
        Some((output, _)) if output.is_fixed => return Err("That file belongs to another option than -Xlog".into()),
        Some((output, Writer::File(_))) if output.rotation != changed.rotation => {
            return Err("The filecount and filesize of an open file cannot change. Close it with what=all=off".into());
        }
        Some((output, _)) => *output = changed,
        None if changed.max_level() == LevelFilter::Off => {}
        None => {
            let writer = Writer::open(&changed).map_err(|error| error.0)?;
            outputs.push((changed, writer));
        }
    }
    Ok(())
}

/// Starts or stops printing the messages with exactly these tags to standard output.
pub(crate) fn set_printed(tags: &str, is_on: bool) {
    // Tags that do not exist select nothing, and a host's logger is left alone.
    let _ = change(|outputs| {
        let mut output = current(outputs, Destination::Stdout);
        output.select(&format!("{tags}={}", if is_on { "info" } else { "off" }))?;
        replace(outputs, output)
    });
}

/// Whether standard output gets the messages with exactly these tags.
pub(crate) fn is_printed(tags: &str) -> bool {
    let message = Metadata::builder().target(tags).level(log::Level::Info).build();
    installed_outputs().is_some_and(|outputs| {
        current(&outputs.read().unwrap_or_else(PoisonError::into_inner), Destination::Stdout).wants(&message)
    })
}

/// The outputs in the order of their numbers: the two streams, and then the files.
fn numbered(outputs: &Outputs) -> impl Iterator<Item = Output> {
    let streams = [Destination::Stdout, Destination::Stderr].map(|stream| current(outputs, stream));
    let files = outputs.iter().filter(|(output, writer)| matches!(writer, Writer::File(_)) && !output.is_fixed);
    streams.into_iter().chain(files.map(|(output, _)| output.clone()))
}

/// `name` is as for `-Xlog`, or `#` and a number.
fn named(outputs: &Outputs, name: &str) -> Result<Output, String> {
    let Some(number) = name.strip_prefix('#') else { return Ok(current(outputs, Destination::parse(name)?)) };
    let found = number.parse().ok().and_then(|number| numbered(outputs).nth(number));
    found.ok_or_else(|| format!("There is no output '{name}'"))
}

fn list(outputs: &Outputs) -> String {
    let lines: String =
        numbered(outputs).enumerate().map(|(number, output)| format!(" #{number}: {output}\n")).collect();
    format!(
        "Available log levels: {}\nAvailable log decorators: {}\nAvailable log tags: {}\n\
         Log output configuration:\n{lines}",
        LEVELS.join(", "),
        decorators::names().collect::<Vec<_>>().join(", "),
        TAGS.replace(' ', ", "),
    )
}

fn rotate(outputs: &mut Outputs) -> Result<(), String> {
    for (output, writer) in outputs {
        if let (Destination::File(path), Writer::File(file)) = (&output.destination, writer) {
            let file = file.get_mut().unwrap_or_else(PoisonError::into_inner);
            file.rotate().map_err(|cause| format!("Cannot rotate log file '{path}': {cause}"))?;
        }
    }
    Ok(())
}

/// Does what `jcmd VM.log` asks for. A configuration with a mistake changes nothing.
pub(crate) fn perform(request: LogRequest<'_>) -> Result<String, String> {
    change(|outputs| {
        match request {
            LogRequest::List => return Ok(list(outputs)),
            LogRequest::Rotate => rotate(outputs)?,
            LogRequest::Disable => outputs.retain(|(output, _)| output.is_fixed),
            LogRequest::Configure { selections, output, decorators, options, may_create_file } => {
                let mut output = named(outputs, output.unwrap_or("stdout"))?;
                if !may_create_file && !numbered(outputs).any(|open| open.destination == output.destination) {
                    return Err("Only jcmd can open a new log file".into());
                }
                output.configure(selections, decorators, options)?;
                replace(outputs, output)?;
            }
        }
        Ok(String::new())
    })
}
