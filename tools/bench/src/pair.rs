//! One program on two VMs. No figure comes from a run whose output was wrong.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use bromo_harness::{Jdk, Outcome, execute, shell_line};

const LINES_OF_ERRORS: usize = 20;
const TRAINING_LAPS: u32 = 3;

pub struct Contestant<'a> {
    pub executable: &'a Path,
    pub options: Vec<String>,
}

pub struct Pair<'a> {
    pub ours: Contestant<'a>,
    pub reference: Contestant<'a>,
    pub jdk: &'a Jdk,
    pub arguments: Vec<OsString>,
    pub limit: Duration,
}

/// The outcomes of the same runs on each VM.
#[derive(Default)]
pub struct Runs {
    pub ours: Vec<Outcome>,
    pub reference: Vec<Outcome>,
}

impl Pair<'_> {
    /// Has each VM make an archive in `folder`, which its later runs use.
    pub fn train(&mut self, folder: &Path) -> Result<()> {
        let (write, read) = match self.jdk.feature_release {
            25.. => ("AOTCacheOutput", "AOTCache"),
            _ => ("ArchiveClassesAtExit", "SharedArchiveFile"),
        };
        let train = |vm: &Contestant<'_>, name: &str| {
            let archive = folder.join(name);
            let with = |flag| [&vm.options[..], &[format!("-XX:{flag}={}", archive.display())]].concat();
            self.run_on(&Contestant { executable: vm.executable, options: with(write) }, TRAINING_LAPS)?;
            ensure!(archive.exists(), "{} wrote no archive", vm.executable.display());
            // HotSpot warns of its archive on standard output.
            Ok([with(read), vec!["-Xlog:disable".into()]].concat())
        };
        (self.ours.options, self.reference.options) = (train(&self.ours, "ours")?, train(&self.reference, "theirs")?);
        Ok(())
    }

    /// The VMs take turns to go first, so that a drift in the machine's speed favours neither.
    pub fn run(&self, laps: u32, repeats: u32) -> Result<Runs> {
        let mut runs = Runs::default();
        for repeat in 0..repeats {
            let early = (repeat % 2 == 0).then(|| self.run_on(&self.reference, laps)).transpose()?;
            let ours = self.run_on(&self.ours, laps)?;
            let reference = early.map_or_else(|| self.run_on(&self.reference, laps), Ok)?;
            if let Some(difference) = first_difference(&ours.stdout, &reference.stdout) {
                bail!("{difference}\n{}", shell_line(&self.command(&self.ours, laps)));
            }
            runs.ours.push(ours);
            runs.reference.push(reference);
        }
        Ok(runs)
    }

    fn command(&self, vm: &Contestant<'_>, laps: u32) -> std::process::Command {
        let mut command = self.jdk.command(vm.executable);
        command.args(&vm.options).args(&self.arguments).arg(laps.to_string());
        command
    }

    fn run_on(&self, vm: &Contestant<'_>, laps: u32) -> Result<Outcome> {
        let scratch = tempfile::tempdir()?;
        let mut command = self.command(vm, laps);
        let line = shell_line(&command);
        command.current_dir(&scratch);
        let outcome = execute(command, self.limit)?;
        if outcome.ending.code() != Some(0) || outcome.stdout.is_empty() {
            let errors = outcome.stderr.lines().filter(|line| !line.starts_with("lap-ns ")).take(LINES_OF_ERRORS);
            let (results, errors) = (outcome.stdout.lines().count(), Vec::from_iter(errors).join("\n"));
            bail!("{}, with {results} lines of output\n{errors}\n{line}", outcome.ending);
        }
        Ok(outcome)
    }
}

fn first_difference(ours: &str, reference: &str) -> Option<String> {
    let lines = |text| str::split_inclusive(text, '\n').chain([""]);
    let (index, (ours, reference)) = lines(ours).zip(lines(reference)).enumerate().find(|(_, (a, b))| a != b)?;
    Some(format!("line {} is {ours:?}, and HotSpot's is {reference:?}", index + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_difference_is_found() {
        assert_eq!(first_difference("a\nb\n", "a\nb\n"), None);
        assert_eq!(first_difference("a\n", "a\nb\n").unwrap(), r#"line 2 is "", and HotSpot's is "b\n""#);
        assert!(first_difference("a", "a\n").is_some());
    }
}
