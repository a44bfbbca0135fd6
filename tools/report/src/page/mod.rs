//! The page. It loads nothing, and its only script is that of the flame graphs.

mod flame;
mod optimizer;

use std::time::Duration;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::chart::{self, millis};
use crate::run::{Decision, PauseKind, Run};

/// Long lists come in folded groups of this many, which a browser lays out only when they are opened.
const GROUP: usize = 200;

pub fn render(run: &Run) -> Markup {
    let is_recording = run.profile.is_some();
    let mut policy = "default-src 'none'; style-src 'unsafe-inline'".to_owned();
    if is_recording {
        policy = format!("{policy}; {}", flame::script_policy());
    }
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(policy);
                title { "bromo: " (run.program) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { (run.program) }
                @for warning in &run.warnings { p.warning { (warning) } }
                (workload(run))
                @if !run.pauses.is_empty() {
                    (figures(run))
                } @else if is_recording {
                    p { "The recording has no pauses of the collector." }
                } @else {
                    p { "There was no collection." }
                }
                (charts(run))
                @if let Some(profile) = &run.profile { (flame::graphs(profile)) }
                (decisions(&run.decisions))
                (optimizer::deoptimizations(&run.deoptimizations))
                (optimizer::compile_tasks(&run.compile_tasks))
                (optimizer::inline_trees(&run.compilations))
                @if is_recording { script { (PreEscaped(flame::SCRIPT)) } }
            }
        }
    }
}

fn seconds(time: Duration) -> String {
    format!("{:.3} s", time.as_secs_f64())
}

fn workload(run: &Run) -> Markup {
    let mut verdicts = run.verdicts().rev();
    html! {
        @if let Some(last) = verdicts.next() {
            p.verdict { strong { "Workload: " } (last.reason) }
            @for earlier in verdicts.take(4) {
                p.earlier { "At " (seconds(earlier.time)) ": " (earlier.reason) }
            }
        } @else if run.profile.is_none() {
            p.verdict { "There were too few collections for a verdict on the workload." }
        }
    }
}

/// The run must have a pause.
fn figures(run: &Run) -> Markup {
    let mut lengths: Vec<_> = run.pauses.iter().map(|pause| pause.length).collect();
    lengths.sort();
    let percentile = |share: usize| format!("{:.1} ms", millis(lengths[(lengths.len() * share).div_ceil(100) - 1]));
    let paused: f64 = lengths.iter().map(Duration::as_secs_f64).sum();
    let mut figures = vec![
        ("Recorded", seconds(run.length)),
        ("Paused", format!("{:.1}%", 100.0 * paused / run.length.as_secs_f64().max(paused).max(f64::MIN_POSITIVE))),
        ("Median pause", percentile(50)),
        ("99th percentile", percentile(99)),
        ("Longest pause", percentile(100)),
    ];
    let largest_heap = run.heap.iter().map(|heap| heap.capacity).max();
    figures.extend(largest_heap.map(|size| ("Largest heap", format!("{size} MiB"))));
    html! {
        dl { @for (name, value) in figures { div { dt { (name) } dd { (value) } } } }
    }
}

fn charts(run: &Run) -> Markup {
    html! {
        @if !run.heap.is_empty() {
            h2 { "Heap" }
            p.legend { span.used { "in use" } span.capacity { "capacity" } }
            (chart::heap(run))
        }
        @if !run.pauses.is_empty() {
            h2 { "Pauses" }
            p.legend {
                @for kind in PauseKind::ALL {
                    @let count = run.pauses.iter().filter(|pause| pause.kind == kind).count();
                    @if count > 0 || kind != PauseKind::Other { span class=(kind.name()) { (count) " " (kind.name()) } }
                }
            }
            (chart::pauses(run))
        }
    }
}

fn decisions(all: &[Decision]) -> Markup {
    html! {
        @if !all.is_empty() { h2 { "The director's decisions" } }
        @for (index, group) in all.chunks(GROUP).enumerate() {
            details open[index == 0] {
                summary { (seconds(group[0].time)) " to " (seconds(group[group.len() - 1].time)) }
                table {
                    tr { th { "Time" } th { "Rule" } th { "Reason" } }
                    @for decision in group {
                        tr {
                            td { (seconds(decision.time)) }
                            td { (decision.rule) }
                            td { details { summary { (decision.reason) } code { (decision.inputs) } } }
                        }
                    }
                }
            }
        }
    }
}
