//! What the `-Xlog` options add up to.

use std::fmt;

use log::LevelFilter;

use super::decorators::Decorators;
use super::file::Rotation;
use super::selection::Selection;
use crate::error::{LaunchError, Result, error};
use crate::text::parse_size;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogConfig {
    pub(super) outputs: Vec<Output>,
    /// `-Xlog:help` was given: print [`help`](super::help) and exit.
    pub wants_help: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Output {
    pub destination: Destination,
    selections: Vec<Selection>,
    pub decorators: Decorators,
    /// Whether a message of several lines is written as one.
    pub folds_lines: bool,
    pub rotation: Rotation,
    /// Whether an option other than `-Xlog` relies on it, so that it must not change at run time.
    pub is_fixed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Destination {
    Stdout,
    Stderr,
    File(String),
}

/// As in HotSpot, warnings and errors go to standard output.
impl Default for LogConfig {
    fn default() -> Self {
        let warnings =
            Output { selections: vec![Selection::all(LevelFilter::Warn)], ..Output::new(Destination::Stdout) };
        Self { outputs: vec![warnings], wants_help: false }
    }
}

impl LogConfig {
    /// Has standard output get these messages, unless `-Xlog` says otherwise.
    pub fn show_by_default(&mut self, tags: &str) {
        let is_default = |output: &&mut Output| output.selections.first() == Some(&Selection::all(LevelFilter::Warn));
        if let Some((output, selection)) = self.outputs.first_mut().filter(is_default).zip(Selection::parse(tags).ok())
        {
            output.selections.insert(1, selection);
        }
    }

    /// Applies what follows `-Xlog:`.
    pub fn apply(&mut self, text: &str) -> Result<()> {
        match text {
            "disable" => self.outputs.clear(),
            "help" => self.wants_help = true,
            // It only changes when lines are written.
            "async" | "async:" | "async:drop" | "async:stall" => {}
            _ => self.configure(text).map_err(|cause| error!("Invalid option -Xlog:{text}: {cause}"))?,
        }
        Ok(())
    }

    /// Adds to what standard output gets, as `-verbose` does.
    pub fn print(&mut self, selections: &str) -> Result<()> {
        self.output(Destination::Stdout).select(selections).map_err(LaunchError)
    }

    /// Adds the output of `-XX:RecordRun`, whose format `docs/records.md` gives.
    pub fn record_to(&mut self, path: &str) {
        self.add_file(
            path,
            &["record", "gc", "gc+director", "jit+inlining", "jit+deoptimization"],
            Decorators::default(),
        );
    }

    /// Adds the output of `-XX:DumpLoadedClassList`.
    pub fn list_classes_to(&mut self, path: &str) {
        self.add_file(path, &["cds+record"], Decorators::parse("none").unwrap_or_default());
    }

    /// It is never rotated.
    fn add_file(&mut self, path: &str, tags: &[&str], decorators: Decorators) {
        let output = self.output(Destination::File(path.into()));
        output.selections = tags.iter().copied().flat_map(Selection::parse).collect();
        (output.decorators, output.rotation) = (decorators, Rotation { files: 0, size: 0 });
        output.is_fixed = true;
    }

    fn configure(&mut self, text: &str) -> std::result::Result<(), String> {
        let mut quoted = false;
        let mut parts = text.split(|c| {
            quoted ^= c == '"';
            c == ':' && !quoted
        });
        let mut part = || parts.next().filter(|part| !part.is_empty());
        let (selections, destination, decorators, options) = (part(), part(), part(), part());
        if let Some(extra) = part() {
            return Err(format!("'{extra}' is one part too many"));
        }

        let output = self.output(Destination::parse(destination.unwrap_or("stdout"))?);
        output.configure(selections, decorators, options)
    }

    fn output(&mut self, destination: Destination) -> &mut Output {
        let index = self.outputs.iter().position(|output| output.destination == destination).unwrap_or_else(|| {
            self.outputs.push(Output::new(destination));
            self.outputs.len() - 1
        });
        &mut self.outputs[index]
    }

    pub(super) fn max_level(&self) -> LevelFilter {
        self.outputs.iter().map(Output::max_level).max().unwrap_or(LevelFilter::Off)
    }
}

impl Output {
    pub fn new(destination: Destination) -> Self {
        let (selections, decorators, rotation) = Default::default();
        Self { destination, selections, decorators, folds_lines: false, rotation, is_fixed: false }
    }

    /// Applies the parts of an `-Xlog` option.
    pub fn configure(
        &mut self,
        selections: Option<&str>,
        decorators: Option<&str>,
        options: Option<&str>,
    ) -> std::result::Result<(), String> {
        self.select(selections.unwrap_or("all"))?;
        self.decorators = decorators.map(Decorators::parse).transpose()?.unwrap_or_default();
        for option in options.iter().flat_map(|options| options.split(',')) {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            match (name, parse_size(value)) {
                ("filecount", Some(count @ 0..=1000)) => self.rotation.files = count,
                ("filesize", Some(size)) => self.rotation.size = size,
                ("foldmultilines", _) if let Ok(is_on) = value.parse() => self.folds_lines = is_on,
                _ => return Err(format!("Invalid output option '{option}'")),
            }
        }
        Ok(())
    }

    /// Adds selections, which are separated by commas.
    pub fn select(&mut self, selections: &str) -> std::result::Result<(), String> {
        for selection in selections.split(',') {
            let selection = Selection::parse(selection)?;
            self.selections.retain(|earlier| !selection.overrides(earlier));
            self.selections.push(selection);
        }
        Ok(())
    }

    pub fn max_level(&self) -> LevelFilter {
        self.selections.iter().map(|selection| selection.level).max().unwrap_or(LevelFilter::Off)
    }

    pub fn wants(&self, message: &log::Metadata) -> bool {
        let deciding = self.selections.iter().rfind(|selection| selection.matches(message.target()));
        deciding.is_some_and(|selection| message.level() <= selection.level)
    }
}

/// As `jcmd VM.log list` shows it.
impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.destination {
            Destination::Stdout => write!(f, "stdout ")?,
            Destination::Stderr => write!(f, "stderr ")?,
            Destination::File(path) => write!(f, "file={path} ")?,
        }
        let mut selections: Vec<_> = self.selections.iter().map(Selection::to_string).collect();
        if !self.selections.first().is_some_and(Selection::is_all) {
            selections.insert(0, Selection::all(LevelFilter::Off).to_string());
        }
        write!(f, "{} {} foldmultilines={}", selections.join(","), self.decorators, self.folds_lines)?;
        if matches!(self.destination, Destination::File(_)) {
            write!(f, ",filecount={},filesize={}", self.rotation.files, self.rotation.size)?;
        }
        Ok(())
    }
}

impl Destination {
    pub fn parse(text: &str) -> std::result::Result<Self, String> {
        match (text, text.strip_prefix("file=").unwrap_or(text).trim_matches('"')) {
            ("stdout" | "#0", _) => Ok(Self::Stdout),
            ("stderr" | "#1", _) => Ok(Self::Stderr),
            (_, "") => Err("The file has no name".to_owned()),
            (_, path) => Ok(Self::File(path.to_owned())),
        }
    }
}

#[cfg(test)]
mod tests {
    use log::Level::{self, Debug, Info, Warn};

    use super::*;

    fn configured(options: &[&str]) -> LogConfig {
        let mut config = LogConfig::default();
        for option in options.iter() {
            config.apply(option).unwrap();
        }
        config
    }

    fn logs(options: &[&str], target: &str, level: Level) -> bool {
        let message = log::Metadata::builder().target(target).level(level).build();
        configured(options).outputs.iter().any(|output| output.wants(&message))
    }

    #[test]
    fn selections() {
        assert!(logs(&[], "gc", Warn) && !logs(&[], "gc", Info));
        assert!(logs(&[""], "class+load", Info));
        assert!(logs(&["gc"], "gc", Info) && !logs(&["gc"], "gc", Debug) && !logs(&["gc"], "gc+heap", Info));
        assert!(logs(&["heap+gc=debug"], "gc+heap", Debug));
        assert!(logs(&["gc*,gc+heap=off"], "gc+phases", Info) && !logs(&["gc*,gc+heap=off"], "gc+heap", Warn));
        assert!(!logs(&["gc", "disable"], "gc", Warn));
        assert_eq!(configured(&["gc=trace", "all=error"]).max_level(), LevelFilter::Error);
    }

    #[test]
    fn a_quoted_file_name_may_hold_colons() {
        let config = configured(&["gc:file=\"a:b c.log\":none:filecount=2,filesize=1k"]);
        assert_eq!(config.outputs[1].destination, Destination::File("a:b c.log".into()));
        assert_eq!(config.outputs[1].rotation, Rotation { files: 2, size: 1024 });
    }

    #[test]
    fn mistakes_are_named() {
        let cases = [
            ("clas+load", "Invalid tag 'clas'. Did you mean 'class'?"),
            ("gc,", "Invalid tag ''"),
            ("gc=loud", "Invalid level 'loud'"),
            ("gc::colour", "Invalid decorator 'colour'"),
            ("gc:file=", "The file has no name"),
            ("gc:x::filecount=many", "Invalid output option 'filecount=many'"),
        ];
        for (option, expected) in cases {
            let message = LogConfig::default().apply(option).unwrap_err().0;
            assert!(message.ends_with(expected), "{message}");
        }
    }
}
