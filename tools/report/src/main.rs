//! The `bromo-report` command.

mod chart;
mod compiler;
mod page;
mod record;

use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;

/// Days of a busy service.
const MAX_RECORD_MIB: u64 = 256;

/// Turns the record of a run, from -XX:RecordRun=FILE, into one HTML page that needs nothing else.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    record: PathBuf,
    /// Where to write the page [default: the record's name, with .html added]
    #[arg(short, long)]
    output: Option<PathBuf>,
}

fn main() -> Result<()> {
    let Arguments { record, output } = Arguments::parse();
    let unreadable = || format!("cannot read {}", record.display());
    let mut bytes = Vec::new();
    let mut file = File::open(&record).with_context(unreadable)?.take((MAX_RECORD_MIB << 20) + 1);
    file.read_to_end(&mut bytes).with_context(unreadable)?;
    ensure!(file.limit() > 0, "{} is larger than {MAX_RECORD_MIB} MiB", record.display());
    let run = record::parse(&String::from_utf8_lossy(&bytes)).with_context(unreadable)?;

    let output = output.unwrap_or_else(|| record.with_added_extension("html"));
    ensure!(output.canonicalize().ok() != record.canonicalize().ok(), "the page would overwrite the record");
    fs::write(&output, page::render(&run).into_string())
        .with_context(|| format!("cannot write {}", output.display()))?;
    println!("{}", output.display());
    Ok(())
}
