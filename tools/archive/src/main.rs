//! The `bromo-archive` command.

mod audit;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use bromo_cds::ArchiveFile;
use bromo_runtime::{Archive, Section};
use clap::Parser;

/// Looks into bromo's archives. The exit code is 1 if something differs, and 2 if a file cannot be read.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Print the sections and the classes
    List { archive: PathBuf },
    /// Show where two archives differ
    Diff { one: PathBuf, other: PathBuf },
    /// Compare each class with its class file, as an independent parser reads that
    Audit {
        archive: PathBuf,
        /// The JDK that it was made for
        #[arg(long)]
        jdk: PathBuf,
        /// The class path that it was made for
        #[arg(long, default_value = "")]
        class_path: OsString,
        /// The module path that it was made for
        #[arg(long, default_value = "")]
        module_path: OsString,
    },
}

#[derive(PartialEq)]
struct Class {
    source: String,
    digest: String,
}

fn open(path: &Path) -> Result<ArchiveFile> {
    ArchiveFile::open_any(path).map_err(|rejection| anyhow!("{}: {rejection}", path.display()))
}

/// By name.
fn classes(archive: &ArchiveFile) -> BTreeMap<String, Class> {
    let class = |line: &str| {
        let (digest, rest) = line.split_once(' ')?;
        rest.split_once(' ').map(|(source, name)| (name.into(), Class { source: source.into(), digest: digest.into() }))
    };
    String::from_utf8_lossy(archive.section(Section::Inventory)).lines().filter_map(class).collect()
}

fn list(archive: &ArchiveFile, out: &mut dyn Write) -> Result<bool> {
    for section in Section::ALL {
        writeln!(out, "{:>12} bytes  {section:?}", archive.section(section).len())?;
    }
    for (name, class) in classes(archive) {
        writeln!(out, "{name}  {}", class.source)?;
    }
    Ok(true)
}

fn diff(one: &ArchiveFile, other: &ArchiveFile, out: &mut dyn Write) -> Result<bool> {
    let mut is_same = true;
    let mut report = |line: String| {
        is_same = false;
        writeln!(out, "{line}")
    };
    if let Some(difference) = one.origin_differs_from(other) {
        report(format!("The second: {difference}"))?;
    }
    for section in Section::ALL.into_iter().filter(|&section| one.section(section) != other.section(section)) {
        let [first, second] = [one, other].map(|archive| archive.section(section));
        let offset = first.iter().zip(second).take_while(|(first, second)| first == second).count();
        report(format!("{section:?}: {} and {} bytes, which first differ at {offset:#x}", first.len(), second.len()))?;
    }
    let (first, mut second) = (classes(one), classes(other));
    for (name, class) in first {
        match second.remove(&name) {
            None => report(format!("- {name}"))?,
            Some(changed) if changed != class => report(format!("! {name}"))?,
            Some(_) => {}
        }
    }
    second.into_keys().try_for_each(|name| report(format!("+ {name}")))?;
    Ok(is_same)
}

fn run(command: Command, out: &mut dyn Write) -> Result<bool> {
    match command {
        Command::List { archive } => list(&open(&archive)?, out),
        Command::Diff { one, other } => diff(&open(&one)?, &open(&other)?, out),
        Command::Audit { archive, jdk, class_path, module_path } => {
            audit::run(&open(&archive)?, &jdk, &class_path, &module_path, out)
        }
    }
}

fn main() -> ExitCode {
    match run(Command::parse(), &mut io::stdout().lock()) {
        Ok(is_same) => ExitCode::from(u8::from(!is_same)),
        // A reader such as `head` has seen enough.
        Err(error) if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) => ExitCode::from(2),
        Err(error) => {
            eprintln!("Error: {error:#}");
            ExitCode::from(2)
        }
    }
}
