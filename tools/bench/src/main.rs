//! Runs Java programs on the VM under test and on HotSpot, and compares their output, time and memory.

mod measure;
mod pair;
mod program;
mod table;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use bromo_harness::{Javac, Setup};
use clap::Parser;

use measure::Row;
use pair::{Contestant, Pair};
use program::{Program, Suite};
use table::Table;

/// Runs Java programs on the VM under test and on HotSpot, and compares their output, time and memory. Each ratio is
/// the VM's figure over HotSpot's, so lower is better. Exits with 1 if a program differs, and with 2 if none can run.
#[derive(Parser)]
struct Options {
    /// Run only the programs whose names, such as kernels/Trees or apps/h2, contain one of these
    filters: Vec<String>,
    /// Only check that the output is HotSpot's, over two laps
    #[arg(long)]
    check: bool,
    /// Give each VM an archive from a training run of three laps
    #[arg(long)]
    trained: bool,
    /// Print the programs' names, and run nothing
    #[arg(long)]
    list: bool,
    /// Print the Debian packages that the programs need, and run nothing
    #[arg(long)]
    packages: bool,
    /// How many laps a warm run has [default: 12 for kernels, 30 for apps, 8 for pauses, 20 for operations]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    laps: Option<u32>,
    /// The time limit of one run
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    timeout: u32,
    /// A flag for the HotSpot that is compared with; may be repeated
    #[arg(long = "reference-option", value_name = "FLAG", allow_hyphen_values = true)]
    reference_options: Vec<String>,
    #[command(flatten)]
    setup: Setup,
}

fn main() -> ExitCode {
    compare_all(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("Error: {error:#}");
        ExitCode::from(2)
    })
}

fn compare_all(options: &Options) -> Result<ExitCode> {
    let setup = &options.setup;
    let mut programs = program::find(&setup.root()?)?;
    for filter in &options.filters {
        ensure!(programs.iter().any(|it| it.name.contains(filter)), "no program's name contains '{filter}'");
    }
    programs.retain(|it| options.filters.is_empty() || options.filters.iter().any(|filter| it.name.contains(filter)));
    if options.list {
        programs.iter().for_each(|program| println!("{}", program.name));
        return Ok(ExitCode::SUCCESS);
    }
    if options.packages {
        programs.iter().flat_map(|program| &program.workload.packages).for_each(|package| println!("{package}"));
        return Ok(ExitCode::SUCCESS);
    }

    let jdk = setup.jdk()?;
    programs.retain(|program| program.suite.first_release() <= jdk.feature_release);
    ensure!(!programs.is_empty(), "those programs need a later JDK than {}", jdk.version);
    let javac = Javac::new(&jdk, &setup.work()?, setup.lint);
    let vm = if setup.lint { None } else { Some(setup.vm(&jdk)?) };
    let compare = |program: &Program| {
        let classes = program.compile(&javac)?;
        let Some(vm) = &vm else { return Ok(vec![Row::default()]) };
        let folder = tempfile::tempdir()?;
        let classes = if options.trained { Program::pack(&classes, &jdk, folder.path())? } else { classes };
        let mut pair = Pair {
            ours: Contestant { executable: vm, options: setup.vm_options.clone() },
            reference: Contestant { executable: &jdk.java(), options: options.reference_options.clone() },
            jdk: &jdk,
            arguments: program.arguments(classes)?,
            limit: Duration::from_secs(options.timeout.into()),
        };
        if options.trained {
            pair.train(folder.path())?;
        }
        if options.check {
            pair.run(2, 1).map(|_| vec![Row::default()])
        } else {
            measure::rows(&pair, program.suite, options.laps)
        }
    };

    if !options.check && !setup.lint {
        println!("Each figure is: the VM under test / HotSpot = ratio. JDK {}.", jdk.version);
    }
    let mut table = Table::default();
    for suite in Suite::ALL {
        for program in programs.iter().filter(|program| program.suite == suite) {
            table.print_rows(&program.name, compare(program));
        }
        table.print_means(suite);
    }
    Ok(table.finish())
}
