//! The method: how often each suite's programs run, and which figures come of it.

use std::time::Duration;

use anyhow::{Context, Result};
use bromo_harness::{Bytes, Outcome};

use crate::pair::{Pair, Runs};
use crate::program::Suite;

/// The values of the VM under test and of the reference.
pub enum Values {
    Time(Duration, Duration),
    /// The time of one short call.
    Call(Duration, Duration),
    Memory(Bytes, Bytes),
}

pub struct Figure {
    pub name: &'static str,
    pub values: Values,
}

/// The figures of a whole program, or of one of its operations.
#[derive(Default)]
pub struct Row {
    pub operation: Option<String>,
    pub figures: Vec<Figure>,
}

pub fn rows(pair: &Pair<'_>, suite: Suite, laps: Option<u32>) -> Result<Vec<Row>> {
    let cold = |runs: &Runs| time("cold", runs, |run| Some(run.elapsed));
    let warm = |runs: &Runs| time("warm", runs, |run| warm_lap(&run.stderr));
    let stall = |runs: &Runs| time("stall", runs, |run| median(marks(&run.stderr, "stall-ns ")));
    let figures = match suite {
        Suite::Startup => pair.run(1, 21).and_then(|runs| Ok(vec![cold(&runs)?, memory(&runs)?]))?,
        Suite::Kernels => pair.run(laps.unwrap_or(12), 3).and_then(|runs| Ok(vec![warm(&runs)?, memory(&runs)?]))?,
        Suite::Memory => pair.run(1, 5).and_then(|runs| Ok(vec![memory(&runs)?, memory_at_end(&runs)?]))?,
        Suite::Modern => pair.run(laps.unwrap_or(9), 1).and_then(|runs| Ok(vec![warm(&runs)?, memory(&runs)?]))?,
        Suite::Apps => {
            let (short, long) = (pair.run(1, 3)?, pair.run(laps.unwrap_or(30), 1)?);
            vec![cold(&short)?, warm(&long)?, memory(&long)?]
        }
        Suite::Pauses => {
            let runs = pair.run(laps.unwrap_or(8), 1)?;
            vec![warm(&runs)?, stall(&runs)?, memory(&runs)?]
        }
        Suite::Operations | Suite::ModernOperations => return operations(&pair.run(laps.unwrap_or(20), 1)?),
    };
    Ok(vec![Row { operation: None, figures }])
}

/// A program prints a line for each of its operations, which starts with the name.
fn operations(runs: &Runs) -> Result<Vec<Row>> {
    let output = &runs.ours.first().context("no runs")?.stdout;
    let row = |name: &str| {
        let prefix = format!("operation-ns {name} ");
        let times = medians(runs, |run| median(marks(&run.stderr, &prefix)));
        let (ours, reference) = times.with_context(|| format!("the program reports no time for {name}"))?;
        let figures = vec![Figure { name: "call", values: Values::Call(ours, reference) }];
        Ok(Row { operation: Some(name.to_owned()), figures })
    };
    output.lines().filter_map(|line| line.split(' ').next()).map(row).collect()
}

fn time(name: &'static str, runs: &Runs, of: impl Fn(&Outcome) -> Option<Duration>) -> Result<Figure> {
    let (ours, reference) = medians(runs, of).with_context(|| format!("the program reports no {name} time"))?;
    Ok(Figure { name, values: Values::Time(ours, reference) })
}

fn memory(runs: &Runs) -> Result<Figure> {
    let (ours, reference) = medians(runs, |run| Some(run.memory)).context("no runs")?;
    Ok(Figure { name: "rss", values: Values::Memory(ours, reference) })
}

fn memory_at_end(runs: &Runs) -> Result<Figure> {
    let size = |line: &str| line.strip_prefix("resident-kib ")?.parse().ok().map(|kib: u64| Bytes(kib << 10));
    let sizes = medians(runs, |run| run.stderr.lines().find_map(size));
    let (ours, reference) = sizes.context("the program reports no resident size")?;
    Ok(Figure { name: "end", values: Values::Memory(ours, reference) })
}

fn medians<T: Ord>(runs: &Runs, of: impl Fn(&Outcome) -> Option<T>) -> Option<(T, T)> {
    let over = |outcomes: &[Outcome]| median(outcomes.iter().map(&of).collect::<Option<_>>()?);
    over(&runs.ours).zip(over(&runs.reference))
}

/// The median of the last third of the laps.
fn warm_lap(stderr: &str) -> Option<Duration> {
    let mut laps = marks(stderr, "lap-ns ");
    median(laps.split_off(laps.len() * 2 / 3))
}

/// The times that a program has reported, each on a line that starts with `prefix`.
fn marks(stderr: &str, prefix: &str) -> Vec<Duration> {
    stderr.lines().filter_map(|line| line.strip_prefix(prefix)?.parse().ok()).map(Duration::from_nanos).collect()
}

/// Of an even count, the greater of the middle two.
fn median<T: Ord>(mut values: Vec<T>) -> Option<T> {
    values.sort();
    let middle = values.len() / 2;
    values.into_iter().nth(middle)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_warm_lap_ignores_the_early_ones() {
        let stderr = [90, 80, 70, 60, 50, 40, 7, 30, 5].map(|time| format!("a warning\nlap-ns {time}\n")).concat();
        assert_eq!(warm_lap(&stderr), Some(Duration::from_nanos(7)));
        assert_eq!(warm_lap("lap-ns 3"), Some(Duration::from_nanos(3)));
        assert_eq!(warm_lap(""), None);
    }
}
