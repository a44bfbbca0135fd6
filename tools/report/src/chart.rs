//! The charts, as SVG.

use std::collections::BTreeMap;
use std::time::Duration;

use maud::{Markup, html};

use crate::run::{Occupancy, Run};

const WIDTH: f64 = 960.0;
const HEIGHT: f64 = 220.0;
/// Room for the labels of the axes.
const LEFT: f64 = 64.0;
const RIGHT: f64 = 24.0;
const BOTTOM: f64 = 24.0;
const TOP: f64 = 10.0;

/// From zero to a round number.
struct Axis {
    step: f64,
    steps: u32,
}

impl Axis {
    fn reaching(largest: f64, most_steps: f64) -> Self {
        let least = largest.max(1e-3) / most_steps;
        let power = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|factor| factor * power)
            .into_iter()
            .find(|&step| step >= least)
            .unwrap_or(10.0 * power);
        Self { step, steps: (largest / step).ceil().max(1.0) as u32 }
    }

    fn share(&self, value: f64) -> f64 {
        value / (self.step * f64::from(self.steps))
    }

    /// Each with its label.
    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let decimals = (-self.step.log10().floor()).max(0.0) as usize;
        (0..=self.steps)
            .map(|index| f64::from(index) * self.step)
            .map(move |value| (value, format!("{value:.decimals$}")))
    }
}

struct Plot {
    time: Axis,
    values: Axis,
}

impl Plot {
    fn new(run: &Run, largest: f64) -> Self {
        Self { time: Axis::reaching(run.length.as_secs_f64(), 12.0), values: Axis::reaching(largest, 5.0) }
    }

    fn x(&self, seconds: f64) -> f64 {
        (LEFT + self.time.share(seconds) * (WIDTH - LEFT - RIGHT)).round()
    }

    fn y(&self, value: f64) -> f64 {
        (HEIGHT - BOTTOM - self.values.share(value) * (HEIGHT - BOTTOM - TOP)).round()
    }

    /// Of the items that fall on one column, the largest. So a chart's size does not grow with the run.
    fn visible<'a, T, K: Ord>(
        &self,
        items: &'a [T],
        time: fn(&T) -> Duration,
        size: fn(&T) -> K,
    ) -> impl Iterator<Item = (f64, &'a T)> {
        let mut columns = BTreeMap::new();
        for item in items {
            let shown = columns.entry(self.x(time(item).as_secs_f64()) as u32).or_insert(item);
            if size(item) > size(shown) {
                *shown = item;
            }
        }
        columns.into_iter().map(|(x, item)| (x.into(), item))
    }

    fn draw(&self, label: &str, unit: &str, marks: Markup) -> Markup {
        let svg = html! {
            svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label=(label) {
                @for (value, text) in self.values.ticks() {
                    line.grid x1=(LEFT) x2=(WIDTH - RIGHT) y1=(self.y(value)) y2=(self.y(value)) {}
                    text x=(LEFT - 6.0) y=(self.y(value) + 4.0) text-anchor="end" { (text) " " (unit) }
                }
                @for (seconds, text) in self.time.ticks() {
                    text x=(self.x(seconds)) y=(HEIGHT - 6.0) text-anchor="middle" { (text) " s" }
                }
                (marks)
            }
        };
        html! { div.chart { (svg) } }
    }
}

pub fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

pub fn heap(run: &Run) -> Markup {
    let largest = run.heap.iter().map(|heap| heap.capacity.max(heap.before)).max().unwrap_or(0);
    let plot = Plot::new(run, largest.into());
    let line = |sizes: fn(&Occupancy) -> [u32; 2]| {
        let visible = plot.visible(&run.heap, |heap| heap.time, |heap| heap.before);
        let points = visible.flat_map(|(x, heap)| sizes(heap).map(|size| (x, size)));
        points.map(|(x, size)| format!("{x},{} ", plot.y(size.into()))).collect::<String>()
    };
    let marks = html! {
        polyline.capacity points=(line(|heap| [heap.capacity; 2])) {}
        polyline.used points=(line(|heap| [heap.before, heap.after])) {}
    };
    plot.draw("The heap over time", "MiB", marks)
}

pub fn pauses(run: &Run) -> Markup {
    let plot = Plot::new(run, millis(run.pauses.iter().map(|pause| pause.length).max().unwrap_or_default()));
    let marks = html! {
        @for (x, pause) in plot.visible(&run.pauses, |pause| pause.end, |pause| pause.length) {
            line class={ "pause " (pause.kind.name()) } x1=(x) x2=(x) y1=(plot.y(0.0)) y2=(plot.y(millis(pause.length)) - 1.0) {
                title { (pause.title) ": " (format!("{:.2} ms", millis(pause.length))) }
            }
        }
    };
    plot.draw("Pauses over time", "ms", marks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_ends_on_a_round_number() {
        let labels =
            |largest| Axis::reaching(largest, 5.0).ticks().map(|(_, label)| label).collect::<Vec<_>>().join(" ");
        assert_eq!(labels(730.0), "0 200 400 600 800");
        assert_eq!(labels(0.9), "0.0 0.2 0.4 0.6 0.8 1.0");
        assert_eq!(labels(0.0), "0.0000 0.0002");
    }
}
