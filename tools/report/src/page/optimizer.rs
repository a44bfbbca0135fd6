//! The sections about the optimiser.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{GROUP, seconds};
use crate::chart::millis;
use crate::compiler::{Compilation, CompileTask, Deoptimization, Site};

pub fn deoptimizations(all: &[Deoptimization]) -> Markup {
    html! {
        @if !all.is_empty() {
            h2 { "Deoptimisations" }
            table {
                tr { th { "Count" } th { "Cause" } }
                @for (kind, count) in by_kind(all) { tr { td { (count) } td { (kind) } } }
            }
        }
        @for group in all.chunks(GROUP) {
            details open[all.len() <= GROUP] {
                summary { (seconds(group[0].time)) " to " (seconds(group[group.len() - 1].time)) }
                table {
                    tr { th { "Time" } th { "Method and cause" } }
                    @for event in group {
                        tr { td { (seconds(event.time)) } td.name { (event.method) br; code { (event.cause) } } }
                    }
                }
            }
        }
    }
}

/// The most frequent first.
fn by_kind(all: &[Deoptimization]) -> Vec<(&str, usize)> {
    let mut counts = BTreeMap::new();
    for event in all {
        *counts.entry(event.kind()).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts
}

pub fn compile_tasks(all: &[CompileTask]) -> Markup {
    html! {
        @if !all.is_empty() { h2 { "Compilations" } }
        @for group in all.chunks(GROUP) {
            details open[all.len() <= GROUP] {
                summary { (seconds(group[0].time)) " to " (seconds(group[group.len() - 1].time)) }
                table {
                    tr { th { "Time" } th { "Took" } th { "Method and result" } }
                    @for task in group {
                        tr {
                            td { (seconds(task.time)) }
                            td { (format!("{:.1} ms", millis(task.length))) }
                            td.name { (task.method) br; code { (result(task)) } }
                        }
                    }
                }
            }
        }
    }
}

fn result(task: &CompileTask) -> String {
    let entry = if task.is_osr { ", on-stack replacement" } else { "" };
    let size = task.code_size.map_or("failed".into(), |size| format!("{size} bytes"));
    format!("tier {}{entry}, {size}", task.level)
}

/// By name, so that a method can be found and its versions lie together.
pub fn inline_trees(all: &[Compilation]) -> Markup {
    let mut sorted: Vec<_> = all.iter().collect();
    sorted.sort_by_key(|compilation| &compilation.method);
    html! {
        @if !all.is_empty() {
            h2 { "Inline trees" }
            p.legend {
                span.inline { "inlined" } span.intrinsic { "intrinsic" } span.test { "test of the receiver" }
                span.call { "left as a call" }
            }
        }
        @for group in sorted.chunks(GROUP) {
            details open[all.len() <= GROUP] {
                summary.name { (group[0].method) " to " (group[group.len() - 1].method) }
                @for compilation in group { (tree(compilation)) }
            }
        }
    }
}

fn tree(compilation: &Compilation) -> Markup {
    let inlined = compilation.sites.iter().filter(|site| site.is_inlined()).count();
    html! {
        details.tree {
            summary.name {
                (compilation.method) " "
                small { "at " (seconds(compilation.time)) ", " (inlined) " inlined" }
            }
            pre {
                @for site in &compilation.sites { (line(site)) }
                @if compilation.sites.is_empty() { "No call was compiled." }
            }
        }
    }
}

fn line(site: &Site) -> Markup {
    // The record does not get to choose a class of the style sheet.
    let class = ["inline", "intrinsic", "test"].into_iter().find(|&known| known == site.outcome).unwrap_or("call");
    html! {
        ("  ".repeat(site.level)) "@ " (site.bci) " " (site.callee) "  "
        span class=(class) { (site.outcome) ": " (site.reason) } "  "
        small { (site.numbers) } "\n"
    }
}
