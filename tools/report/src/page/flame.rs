//! The sections with flame graphs. They hold the frames as data, and `flame.js` draws them.

use std::collections::HashMap;

use maud::{Markup, html};
use sha2::{Digest, Sha256};

use crate::flame::{FlameGraph, Frame};
use crate::run::Profile;

pub const SCRIPT: &str = include_str!("flame.js");
/// So the page's size does not grow with the run.
const MOST_FRAMES: usize = 100_000;

/// The part of the page's security policy that lets this script run, and no other.
pub fn script_policy() -> String {
    format!("script-src 'sha256-{}'", base64_simd::STANDARD.encode_to_string(Sha256::digest(SCRIPT)))
}

pub fn graphs(profile: &Profile) -> Markup {
    html! {
        (section("time", "Time", "samples", "jdk.ExecutionSample", &profile.time))
        (section("allocation", "Allocation", "bytes", "jdk.ObjectAllocationSample", &profile.allocation))
    }
}

fn section(id: &str, title: &str, unit: &str, event: &str, graph: &FlameGraph) -> Markup {
    let layout = graph.lay_out(MOST_FRAMES);
    let (names, frames) = encode(&layout.frames);
    html! {
        h2 { (title) }
        @if graph.is_empty() {
            p { "The recording has no " code { (event) } " events." }
        } @else {
            section.flame id=(id) data-unit=(unit) data-frames=(frames) {
                p.legend {
                    "Callers lie above their callees, and widths show " (unit) ". Click a frame to zoom to it."
                    @if layout.left_out > 0 { " The " (layout.left_out) " narrowest frames are left out." }
                }
                div.controls {
                    input type="search" placeholder="Search" aria-label="Search the frames";
                    button.reset type="button" { "Zoom out" }
                    output.matches {}
                }
                output.pointed {}
                div.frames {}
                noscript { p.warning { "The flame graph needs JavaScript." } }
                template { @for name in names { li { (name) } } }
            }
        }
    }
}

/// Each name once, and for each frame `depth index-of-its-name weight`, with commas between frames.
fn encode<'a>(frames: &[Frame<'a>]) -> (Vec<&'a str>, String) {
    let (mut names, mut indices) = (Vec::new(), HashMap::new());
    let mut rows = Vec::new();
    for &Frame { depth, name, weight } in frames {
        let index = *indices.entry(name).or_insert_with(|| {
            names.push(name);
            names.len() - 1
        });
        rows.push(format!("{depth} {index} {weight}"));
    }
    (names, rows.join(","))
}
