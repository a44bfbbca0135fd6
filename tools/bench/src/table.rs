//! Prints a row for each program as it finishes, and geometric means for each suite.

use std::process::ExitCode;

use anyhow::Result;
use bromo_harness::Bytes;

use crate::measure::{Figure, Row, Values};
use crate::program::Suite;

const NAME_WIDTH: usize = 22;

#[derive(Default)]
pub struct Table {
    /// The figures of each program of the suite at hand, which all have the same ones.
    rows: Vec<Vec<Figure>>,
    passed: usize,
    failed: usize,
}

impl Table {
    pub fn print_rows(&mut self, name: &str, rows: Result<Vec<Row>>) {
        match rows {
            Ok(rows) => {
                for Row { operation, figures } in rows {
                    let operation = operation.map_or_else(String::new, |it| format!("{it:NAME_WIDTH$} "));
                    let cells = Vec::from_iter(figures.iter().map(cell)).join("    ");
                    println!("{name:NAME_WIDTH$} {operation}{}", if cells.is_empty() { "ok" } else { &cells });
                    self.rows.push(figures);
                }
                self.passed += 1;
            }
            Err(error) => {
                println!("{name:NAME_WIDTH$} FAILED: {}", format!("{error:#}").replace('\n', "\n    "));
                self.failed += 1;
            }
        }
    }

    pub fn print_means(&mut self, suite: Suite) {
        let rows = std::mem::take(&mut self.rows);
        let Some(first) = rows.first().filter(|figures| !figures.is_empty()) else { return };
        let means = first.iter().enumerate().map(|(column, figure)| {
            let logarithms = rows.iter().map(|row| ratio(&row[column].values).ln());
            format!("{} {:.2}", figure.name, (logarithms.sum::<f64>() / rows.len() as f64).exp())
        });
        println!("{}, geometric mean of {}: {}\n", suite.name(), rows.len(), Vec::from_iter(means).join(", "));
    }

    pub fn finish(self) -> ExitCode {
        println!("{} passed, {} failed", self.passed, self.failed);
        ExitCode::from(u8::from(self.failed > 0))
    }
}

/// Both values as they are printed, and their unit.
fn scaled(values: &Values) -> ([f64; 2], &'static str) {
    match *values {
        Values::Time(ours, reference) => ([ours, reference].map(|time| time.as_secs_f64() * 1e3), "ms"),
        Values::Call(ours, reference) => ([ours, reference].map(|time| time.as_secs_f64() * 1e6), "µs"),
        Values::Memory(ours, reference) => ([ours, reference].map(|Bytes(size)| size as f64 / 1e6), "MB"),
    }
}

fn ratio(values: &Values) -> f64 {
    let ([ours, reference], _) = scaled(values);
    ours / reference
}

fn cell(figure: &Figure) -> String {
    let ([ours, reference], unit) = scaled(&figure.values);
    format!("{} {ours:7.1} / {reference:6.1} {unit} = {:5.2}", figure.name, ratio(&figure.values))
}
