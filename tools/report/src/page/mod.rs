//! The page. It has no script, and loads nothing.

mod optimizer;

use std::time::Duration;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::chart::{self, millis};
use crate::record::{Decision, PauseKind, Run};

/// Long lists come in folded groups of this many, which a browser lays out only when they are opened.
const GROUP: usize = 200;

pub fn render(run: &Run) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "bromo: " (run.program) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { (run.program) }
                @if run.damaged_lines > 0 {
                    p.warning { "Lines of the record that could not be read: " (run.damaged_lines) }
                }
                (workload(run))
                @if run.pauses.is_empty() { p { "There was no collection." } } @else { (collections(run)) }
                (decisions(&run.decisions))
                (optimizer::deoptimizations(&run.deoptimizations))
                (optimizer::inline_trees(&run.compilations))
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
        } @else {
            p.verdict { "There were too few collections for a verdict on the workload." }
        }
    }
}

fn collections(run: &Run) -> Markup {
    let mut lengths: Vec<_> = run.pauses.iter().map(|pause| pause.length).collect();
    lengths.sort();
    let percentile = |share: usize| format!("{:.1} ms", millis(lengths[(lengths.len() * share).div_ceil(100) - 1]));
    let paused: f64 = lengths.iter().map(Duration::as_secs_f64).sum();
    let figures = [
        ("Recorded", seconds(run.length)),
        ("Paused", format!("{:.1}%", 100.0 * paused / run.length.as_secs_f64().max(paused).max(f64::MIN_POSITIVE))),
        ("Median pause", percentile(50)),
        ("99th percentile", percentile(99)),
        ("Longest pause", percentile(100)),
        ("Largest heap", format!("{} MiB", run.pauses.iter().map(|pause| pause.capacity).max().unwrap_or(0))),
    ];
    html! {
        dl { @for (name, value) in figures { div { dt { (name) } dd { (value) } } } }
        h2 { "Heap" }
        p.legend { span.used { "in use" } span.capacity { "capacity" } }
        (chart::heap(run))
        h2 { "Pauses" }
        p.legend {
            @for kind in PauseKind::ALL {
                span class=(kind.name()) { (run.pauses.iter().filter(|pause| pause.kind == kind).count()) " " (kind.name()) }
            }
        }
        (chart::pauses(run))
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
