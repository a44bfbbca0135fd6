//! Progress, failures and totals on standard output, and JUnit XML.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::run::{TestResult, Verdict};

/// How many lines from each end of a stream are shown.
const LINES_AT_EACH_END: usize = 60;
/// How many lines of a failure's standard error the summary repeats, since the end of a log is what gets read.
const LINES_IN_SUMMARY: usize = 8;

pub struct Report<'a> {
    total: usize,
    verbose: bool,
    results: Vec<TestResult<'a>>,
}

impl<'a> Report<'a> {
    pub fn new(total: usize, verbose: bool) -> Self {
        Self { total, verbose, results: Vec::new() }
    }

    pub fn add(&mut self, result: TestResult<'a>) {
        let width = self.total.to_string().len();
        let progress = format!("[{:width$}/{}]", self.results.len() + 1, self.total);
        let (name, seconds) = (&result.test.name, result.elapsed.as_secs_f64());
        match &result.verdict {
            Verdict::Passed => println!("{progress} ok      {name} ({seconds:.1} s)"),
            Verdict::Skipped(reason) => println!("{progress} skipped {name}: {reason}"),
            Verdict::Failed(reason) => println!("{progress} FAILED  {name} ({seconds:.1} s): {reason}"),
        }
        if self.verbose || matches!(result.verdict, Verdict::Failed(_)) {
            print_section("standard output", &result.stdout);
            print_section("standard error", &result.stderr);
            print_section("to repeat", result.command.as_deref().unwrap_or_default());
        }
        self.results.push(result);
    }

    pub fn write_junit(&self, file: &Path, vm_options: &[String]) -> Result<()> {
        let mut suite = TestSuite::new(format!("tests {}", vm_options.join(" ")).trim_end());
        let mut results = Vec::from_iter(&self.results);
        results.sort_by_key(|result| &result.test.name);
        suite.add_test_cases(results.into_iter().map(junit_case));
        let mut report = quick_junit::Report::new("bromo");
        report.add_test_suite(suite);

        let xml = report.to_string()?;
        let written = file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(file, xml));
        written.with_context(|| format!("cannot write {}", file.display()))
    }

    pub fn finish(self) -> ExitCode {
        let (mut passed, mut failed, mut skipped) = (0, 0, 0);
        for result in &self.results {
            match &result.verdict {
                Verdict::Passed => passed += 1,
                Verdict::Skipped(_) => skipped += 1,
                Verdict::Failed(reason) => {
                    failed += 1;
                    println!("FAILED {}: {reason}", result.test.name);
                    result.stderr.lines().take(LINES_IN_SUMMARY).for_each(|line| println!("    {line}"));
                }
            }
        }
        println!("{passed} passed, {failed} failed, {skipped} skipped");
        ExitCode::from(u8::from(failed > 0))
    }
}

fn junit_case(result: &TestResult<'_>) -> TestCase {
    let (mut status, message) = match &result.verdict {
        Verdict::Passed => (TestCaseStatus::success(), ""),
        Verdict::Skipped(reason) => (TestCaseStatus::skipped(), reason.as_str()),
        Verdict::Failed(reason) => (TestCaseStatus::non_success(NonSuccessKind::Failure), reason.as_str()),
    };
    status.set_message(message);
    if let Some(command) = &result.command {
        status.set_description(command);
    }
    let mut case = TestCase::new(&result.test.name, status);
    case.set_classname(result.test.name.split('/').next().unwrap_or_default()).set_time(result.elapsed);
    case.set_system_out(abridged(&result.stdout)).set_system_err(abridged(&result.stderr));
    case
}

fn print_section(title: &str, text: &str) {
    if !text.is_empty() {
        println!("    --- {title}");
        abridged(text).lines().for_each(|line| println!("    {line}"));
    }
}

fn abridged(text: &str) -> String {
    let lines = Vec::from_iter(text.lines());
    match lines.len().saturating_sub(2 * LINES_AT_EACH_END) {
        0 => text.to_owned(),
        omitted => {
            let (head, tail) = (&lines[..LINES_AT_EACH_END], &lines[LINES_AT_EACH_END + omitted..]);
            format!("{}\n[{omitted} lines left out]\n{}\n", head.join("\n"), tail.join("\n"))
        }
    }
}
