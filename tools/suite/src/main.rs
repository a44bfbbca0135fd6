//! Runs jtreg-style Java tests.

mod compile;
mod description;
mod discovery;
mod report;
mod requires;
mod run;
mod vm;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use anyhow::{Result, ensure};
use bromo_harness::Setup;
use clap::Parser;

use report::Report;
use run::Runner;

/// Runs jtreg-style Java tests. Exits with 1 if a test fails, and with 2 if the tests cannot be run.
#[derive(Parser)]
struct Options {
    /// Run only the tests whose names, such as launcher/ExitCodes.java, contain one of these
    filters: Vec<String>,
    /// Leave out the tests whose names contain this; may be repeated
    #[arg(long, value_name = "FILTER")]
    exclude: Vec<String>,
    /// Print the tests' names and summaries, and run nothing
    #[arg(long)]
    list: bool,
    /// How many tests run at once [default: the number of processors]
    #[arg(short, long)]
    jobs: Option<NonZeroUsize>,
    /// Multiply every time limit by this
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0)]
    timeout_factor: f64,
    /// Write the results to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print the output of tests that pass, too
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    setup: Setup,
}

fn main() -> ExitCode {
    run_suite(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("Error: {error:#}");
        ExitCode::from(2)
    })
}

fn run_suite(options: &Options) -> Result<ExitCode> {
    ensure!((0.001..=1000.0).contains(&options.timeout_factor), "--timeout-factor must be from 0.001 to 1000");
    let root = options.setup.root()?;
    let mut tests = discovery::find(&root)?;
    // A filter may be a path that the shell has completed, which starts with the root's own name.
    let prefix = root.file_name().unwrap_or_default().display();
    let matches = |name: &str, filter: &String| name.contains(filter.trim_start_matches(&format!("{prefix}/")));
    for filter in &options.filters {
        ensure!(tests.iter().any(|test| matches(&test.name, filter)), "no test's name contains '{filter}'");
    }
    tests.retain(|test| options.filters.is_empty() || options.filters.iter().any(|it| matches(&test.name, it)));
    tests.retain(|test| !options.exclude.iter().any(|filter| matches(&test.name, filter)));
    ensure!(!tests.is_empty(), "no tests to run in {}", root.display());

    if options.list {
        for test in &tests {
            println!("{:<48} {}", test.name, test.description.as_ref().map_or_else(|error| error, |it| &it.summary));
        }
        return Ok(ExitCode::SUCCESS);
    }

    let runner = Runner::new(&options.setup, &root, options.timeout_factor)?;
    let mut report = Report::new(tests.len(), options.verbose);
    let jobs = options.jobs.map_or_else(thread::available_parallelism, Ok)?;
    let next = AtomicUsize::new(0);
    let (sender, results) = mpsc::channel();
    thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, jobs.get().min(tests.len())) {
            let queue = std::iter::from_fn(|| tests.get(next.fetch_add(1, Ordering::Relaxed)));
            let mut results = queue.map(|test| runner.run(test));
            scope.spawn(move || results.try_for_each(|result| sender.send(result).ok()));
        }
        results.iter().for_each(|result| report.add(result));
    });

    if let Some(file) = &options.junit {
        report.write_junit(file, &options.setup.vm_options)?;
    }
    Ok(report.finish())
}
