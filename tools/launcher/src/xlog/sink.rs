//! The `log` back end.

use std::io::{self, Write};
use std::sync::{Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard};
use std::time::Instant;

use log::{Log, Metadata, Record};

use super::LogConfig;
use super::config::{Destination, Output};
use super::decorators::Event;
use super::file::LogFile;
use crate::error::{Result, error};

impl LogConfig {
    /// Opens the files, and becomes the process's logger. Uptime counts from `start`.
    ///
    /// A program that embeds the VM and has set a logger of its own keeps it, and gets the VM's records there.
    pub fn install(&self, start: Instant) -> Result<()> {
        let sink: &'static Sink = Box::leak(Box::new(Sink::open(self, start)?));
        if log::set_logger(sink).is_ok() {
            INSTALLED.get_or_init(|| sink);
            log::set_max_level(self.max_level());
        }
        Ok(())
    }
}

static INSTALLED: OnceLock<&Sink> = OnceLock::new();

/// The outputs of the process's logger. `None` if a host has its own.
pub(super) fn installed_outputs() -> Option<&'static RwLock<Vec<(Output, Writer)>>> {
    INSTALLED.get().map(|sink| &sink.outputs)
}

struct Sink {
    outputs: RwLock<Vec<(Output, Writer)>>,
    start: Instant,
}

pub(super) enum Writer {
    Stdout,
    Stderr,
    File(Mutex<LogFile>),
}

impl Sink {
    fn open(config: &LogConfig, start: Instant) -> Result<Self> {
        let outputs = config.outputs.iter().map(|output| Ok((output.clone(), Writer::open(output)?)));
        Ok(Self { outputs: RwLock::new(outputs.collect::<Result<_>>()?), start })
    }

    fn outputs(&self) -> RwLockReadGuard<'_, Vec<(Output, Writer)>> {
        self.outputs.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Writer {
    pub fn open(output: &Output) -> Result<Self> {
        match &output.destination {
            Destination::Stdout => Ok(Self::Stdout),
            Destination::Stderr => Ok(Self::Stderr),
            Destination::File(path) => LogFile::create(path, output.rotation)
                .map(|file| Self::File(Mutex::new(file)))
                .map_err(|cause| error!("Cannot open log file '{path}': {cause}")),
        }
    }

    /// One write for a whole message, so that those of different threads do not mix.
    fn write(&self, lines: &str) -> io::Result<()> {
        match self {
            Self::Stdout => io::stdout().write_all(lines.as_bytes()),
            Self::Stderr => io::stderr().write_all(lines.as_bytes()),
            Self::File(file) => file.lock().unwrap_or_else(PoisonError::into_inner).append(lines),
        }
    }
}

impl Log for Sink {
    fn enabled(&self, message: &Metadata) -> bool {
        self.outputs().iter().any(|(output, _)| output.wants(message))
    }

    fn log(&self, record: &Record) {
        for (output, writer) in self.outputs().iter().filter(|(output, _)| output.wants(record.metadata())) {
            let prefix = output.decorators.prefix(&Event { message: record.metadata(), uptime: self.start.elapsed() });
            let mut message = record.args().to_string();
            if output.folds_lines {
                message = message.replace('\\', r"\\").replace('\n', r"\n");
            }
            let lines: String = message.lines().flat_map(|line| [&prefix, line, "\n"]).collect();
            // A full disk or a closed pipe must not stop the program.
            let _ = writer.write(&lines);
        }
    }

    fn flush(&self) {}
}

#[cfg(test)]
mod tests {
    use log::Level;

    use super::*;

    #[test]
    fn selected_messages_reach_the_file_with_each_line_decorated() {
        let folder = tempfile::tempdir().unwrap();
        let mut config = LogConfig::default();
        config.apply(&format!("gc*:file={}/gc é.log:tags,l,utctime", folder.path().display())).unwrap();

        let sink = Sink::open(&config, Instant::now()).unwrap();
        for (target, level) in [("gc+heap", Level::Info), ("gc", Level::Debug), ("class+load", Level::Info)] {
            sink.log(&Record::builder().target(target).level(level).args(format_args!("a\nb")).build());
        }

        let text = std::fs::read_to_string(folder.path().join("gc é.log")).unwrap();
        let line = |message| format!("[0000-00-00T00:00:00.000+0000][info][gc,heap] {message}\n");
        assert_eq!(text.replace(char::is_numeric, "0"), line("a") + &line("b"));
    }

    #[test]
    fn lines_can_be_folded() {
        let folder = tempfile::tempdir().unwrap();
        let mut config = LogConfig::default();
        config.apply(&format!("gc:file={}/gc.log:none:foldmultilines=true", folder.path().display())).unwrap();

        let sink = Sink::open(&config, Instant::now()).unwrap();
        sink.log(&Record::builder().target("gc").level(Level::Info).args(format_args!("a\\b\nc")).build());
        assert_eq!(std::fs::read_to_string(folder.path().join("gc.log")).unwrap(), "a\\\\b\\nc\n");
    }

    #[test]
    fn a_file_that_cannot_be_opened_is_named() {
        let mut config = LogConfig::default();
        config.apply("gc:/no/such/folder/gc.log").unwrap();
        let error = Sink::open(&config, Instant::now()).err().unwrap();
        assert!(error.0.starts_with("Cannot open log file '/no/such/folder/gc.log'"));
    }
}
