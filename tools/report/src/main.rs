//! The `bromo-report` command.

mod chart;
mod compiler;
mod flame;
mod jfr;
mod page;
mod record;
mod run;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::run::Run;

/// Days of a busy service.
const MAX_RECORD_MIB: u64 = 256;

/// Turns a record from -XX:RecordRun=FILE, or a JFR recording, into one HTML page that needs nothing else.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    record: PathBuf,
    /// Where to write the page [default: the record's name, with .html added]
    #[arg(short, long)]
    output: Option<PathBuf>,
}

/// The file's first bytes tell its kind. It may be a pipe, so they are read only once.
fn read(path: &Path) -> Result<Run> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.by_ref().take(jfr::MAGIC.len() as u64).read_to_end(&mut bytes)?;
    ensure!(!bytes.is_empty(), "it is empty");
    if bytes == jfr::MAGIC {
        let mut run = jfr::read(jfr::MAGIC.chain(file))?;
        if run.program.is_empty() {
            run.program = path.file_name().unwrap_or_default().display().to_string();
        }
        return Ok(run);
    }
    file.take(MAX_RECORD_MIB << 20).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_RECORD_MIB << 20, "it is larger than {MAX_RECORD_MIB} MiB");
    record::parse(&String::from_utf8_lossy(&bytes))
}

fn main() -> Result<()> {
    let Arguments { record, output } = Arguments::parse();
    let run = read(&record).with_context(|| format!("cannot read {}", record.display()))?;

    let output = output.unwrap_or_else(|| record.with_added_extension("html"));
    ensure!(output.canonicalize().ok() != record.canonicalize().ok(), "the page would overwrite the record");
    fs::write(&output, page::render(&run).into_string())
        .with_context(|| format!("cannot write {}", output.display()))?;
    println!("{}", output.display());
    Ok(())
}
