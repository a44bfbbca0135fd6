//! Takes one test from its requirements to its verdict.

use std::env::join_paths;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use bromo_harness::{Ending, Javac, Jdk, Setup, execute, shell_line};
use tempfile::TempDir;

use crate::compile::Sources;
use crate::description::{Description, Run};
use crate::discovery::Test;
use crate::requires;
use crate::vm::Vm;

/// The exit codes of `SuiteMain`.
const PASSED: i32 = 95;
const FAILED: i32 = 97;

pub enum Verdict {
    Passed,
    Failed(String),
    Skipped(String),
}

pub struct TestResult<'a> {
    pub test: &'a Test,
    pub verdict: Verdict,
    pub elapsed: Duration,
    /// What the last run printed.
    pub stdout: String,
    pub stderr: String,
    /// The shell command for the last run.
    pub command: Option<String>,
}

pub struct Runner {
    root: PathBuf,
    scratch: PathBuf,
    jdk: Jdk,
    javac: Javac,
    /// `None` if tests are only compiled.
    vm: Option<Vm>,
    timeout_factor: f64,
}

impl Runner {
    pub fn new(setup: &Setup, root: &Path, timeout_factor: f64) -> Result<Self> {
        let (jdk, work) = (setup.jdk()?, setup.work()?);
        let javac = Javac::new(&jdk, &work, setup.lint);
        let vm = (!setup.lint).then(|| Vm::new(setup.vm(&jdk)?, &setup.vm_options, &jdk, &javac, root)).transpose()?;
        let scratch = work.join("scratch");
        fs::create_dir_all(&scratch)?;
        Ok(Self { root: root.to_owned(), scratch, jdk, javac, vm, timeout_factor })
    }

    pub fn run<'a>(&self, test: &'a Test) -> TestResult<'a> {
        let start = Instant::now();
        let (elapsed, stdout, stderr, command) = Default::default();
        let mut result = TestResult { test, verdict: Verdict::Passed, elapsed, stdout, stderr, command };
        result.verdict = self.judge(&mut result).unwrap_or_else(|error| Verdict::Failed(format!("{error:#}")));
        result.elapsed = start.elapsed();
        result
    }

    fn judge(&self, result: &mut TestResult<'_>) -> Result<Verdict> {
        let test = result.test;
        let description = test.description.as_ref().map_err(|error| anyhow!("{error}"))?;
        if let Some(unmet) = self.unmet_requirement(description)? {
            return Ok(Verdict::Skipped(format!("requires {unmet}")));
        }
        let sources = Sources::of(test, description, &self.root)?;
        let classes = sources.compile(&self.javac, &self.jdk)?;
        let Some(vm) = &self.vm else { return Ok(Verdict::Passed) };

        // It stays after a failure, for the command that repeats the run.
        let scratch = TempDir::new_in(&self.scratch)?.keep();
        for run in &description.runs {
            let mut command = self.command(vm, test, description, run, &classes)?;
            command.current_dir(&scratch);
            result.command = Some(shell_line(&command));
            let outcome = execute(command, run.timeout.mul_f64(self.timeout_factor))?;
            (result.stdout, result.stderr) = (outcome.stdout, outcome.stderr);
            check(run, outcome.ending)?;
        }
        fs::remove_dir_all(&scratch).with_context(|| format!("cannot remove {}", scratch.display()))?;
        Ok(Verdict::Passed)
    }

    fn unmet_requirement<'a>(&self, description: &'a Description) -> Result<Option<&'a str>> {
        let look_up = |name: &str| match &self.vm {
            Some(vm) => vm.look_up(name),
            None => Ok(self.jdk.feature_release.to_string()),
        };
        // Whether a test can be compiled depends only on the release.
        let applies = |requirement: &&String| self.vm.is_some() || requirement.starts_with("jdk.version.major");
        for requirement in description.requirements.iter().filter(applies) {
            let holds = requires::holds(requirement, &look_up);
            if !holds.with_context(|| format!("@requires {requirement}"))? {
                return Ok(Some(requirement));
            }
        }
        Ok(None)
    }

    fn command(&self, vm: &Vm, test: &Test, description: &Description, run: &Run, classes: &Path) -> Result<Command> {
        let mut command = vm.command();
        let mut define = |name: &str, value: &dyn AsRef<OsStr>| {
            let mut option = OsString::from(format!("-D{name}="));
            option.push(value);
            command.arg(option);
        };
        define("test.root", &self.root);
        define("test.src", &test.folder());
        define("test.classes", &classes);
        define("test.class.path", &classes);
        define("test.jdk", &vm.image);
        define("compile.jdk", &vm.jdk.home);
        define("test.vm.opts", &vm.options.join(" "));
        define("test.timeout.factor", &self.timeout_factor.to_string());
        if run.is_native {
            define("test.nativepath", &classes);
            define("java.library.path", &classes);
        }

        command.arg("-cp").arg(join_paths([classes, test.folder(), &vm.wrapper])?);
        command.args(description.module_options(true));
        if !run.is_driver {
            command.args(&vm.options);
        }
        command.args(&run.flags).args(["SuiteMain", &run.class]).args(&run.arguments);
        Ok(command)
    }
}

fn check(run: &Run, ending: Ending) -> Result<()> {
    let class = &run.class;
    match ending.code() {
        Some(PASSED) => ensure!(!run.must_fail, "{class} passed, and should have failed"),
        Some(FAILED) => ensure!(run.must_fail, "{class} threw an exception"),
        // An exit of its own is a failure as well, but a crash or a hang is never what a test expects.
        Some(_) => ensure!(run.must_fail, "{class} did not return: {ending}"),
        None => return Err(anyhow!("{class}: {ending}")),
    }
    Ok(())
}
