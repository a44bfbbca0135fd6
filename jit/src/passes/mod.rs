//! The passes between building and code generation. Each is followed by [`clean()`].

mod carry;
mod clean;
mod copy;
mod escape;
mod hoist;
mod locks;
mod predicate;
mod publication;
mod select;
mod simplify;
mod stores;
#[cfg(test)]
mod tests;
mod thread;
mod type_tests;
mod unroll;
mod unswitch;
mod vector_boxes;
mod vectorize;
mod versions;

use bromo_runtime::{Bailout, Budget};

use crate::analysis::{Cfg, CountedLoop};
use crate::compilation::Compilation;
use crate::ir::{Graph, Op};
use clean::clean;
use escape::Gain;

/// Each round removes one level of short loops, or the objects that the last has freed.
const MAX_ROUNDS: usize = 5;
const MAX_UNSWITCHING_ROUNDS: usize = 3;
/// A loop that goes round so often in each call is worth another round of simplification.
const HOT_LOOP: f32 = 50.0;
/// An innermost loop that cannot go round more often than this leaves polling to the code around it.
const MAX_UNPOLLED_TRIPS: u64 = 1024;

/// Gives the shape of the final graph.
pub fn optimize(graph: &mut Graph, compilation: &Compilation<'_>) -> Result<Cfg, Bailout> {
    let finish = |phase: &str, graph: &mut Graph| {
        let cfg = clean(graph);
        compilation.inspect(phase, graph).map(|()| cfg)
    };
    let mut cfg = finish("building", graph)?;

    let has_vectors = vector_boxes::rebox_at_merges(graph, &cfg, compilation.view);

    // The builder has already simplified all that it could without seeing whole loops. A second round moves the
    // predicates of inner loops out of outer ones.
    let is_nested = cfg.loops().iter().any(|region| !region.is_innermost);
    let is_thorough = compilation.request.budget == Budget::Full;
    let wanted = usize::from(!cfg.loops().is_empty()) + usize::from(is_nested && is_thorough);
    for round in 0..MAX_ROUNDS {
        if is_thorough && unroll::unroll_fully(graph, &cfg) {
            cfg = finish("unrolling fully", graph)?;
        } else {
            let least = if round < wanted { Gain::Removed } else { Gain::Moved };
            let gain = escape::replace_scalars(graph, &cfg, compilation.view, least);
            if gain.is_some() {
                cfg = finish("replacing scalars", graph)?;
            }
            if gain != Some(Gain::Removed) && round >= wanted {
                break;
            }
        }
        simplify::simplify(graph, &cfg, compilation.view);
        cfg = finish("simplifying", graph)?;
    }
    if has_vectors {
        vector_boxes::expand(graph, &cfg, compilation.view, compilation.cpu);
        cfg = finish("expanding the boxes of vectors", graph)?;
    }
    if drop_checkpoints(graph, &cfg) | drop_needless_effects(graph, &cfg) {
        cfg = finish("removing effects", graph)?;
    }
    if is_thorough && thread::thread_switches(graph, &cfg) {
        cfg = finish("threading jumps", graph)?;
        simplify::simplify(graph, &cfg, compilation.view);
        cfg = finish("simplifying", graph)?;
    }
    let has_selected = select::convert_diamonds(graph, &cfg);
    if has_selected | drop_needless_polls(graph, &cfg) {
        cfg = finish("selecting", graph)?;
    }
    if is_thorough && !cfg.loops().is_empty() {
        // What one round leaves of a loop may have more that is invariant.
        let mut room = unswitch::MAX_GROWTH;
        for round in 0..MAX_UNSWITCHING_ROUNDS {
            if unswitch::unswitch(graph, &cfg, &mut room) {
                cfg = finish("unswitching", graph)?;
            } else if !(round == 0 && has_selected && has_hot_loop(graph, &cfg)) {
                break;
            }
            simplify::simplify(graph, &cfg, compilation.view);
            cfg = finish("simplifying", graph)?;
        }
    }
    if is_thorough && vectorize::vectorize(graph, &cfg, compilation.view, compilation.cpu) {
        cfg = finish("vectorising", graph)?;
        simplify::simplify(graph, &cfg, compilation.view);
        cfg = finish("simplifying", graph)?;
    }
    if is_thorough && unroll::unroll_partly(graph, &cfg) {
        cfg = finish("unrolling", graph)?;
        simplify::simplify(graph, &cfg, compilation.view);
        cfg = finish("simplifying", graph)?;
        if drop_needless_effects(graph, &cfg) {
            cfg = finish("removing effects", graph)?;
        }
    }
    if type_tests::share_classes(graph, &cfg) {
        compilation.inspect("sharing classes", graph)?;
    }
    if publication::fence_allocations(graph, &cfg) {
        compilation.inspect("fencing allocations", graph)?;
    }
    Ok(cfg)
}

fn has_hot_loop(graph: &Graph, cfg: &Cfg) -> bool {
    let frequencies = cfg.frequencies(graph);
    cfg.loops().iter().any(|region| frequencies[region.header] >= HOT_LOOP)
}

fn drop_needless_effects(graph: &mut Graph, cfg: &Cfg) -> bool {
    locks::coarsen(graph, cfg) | stores::drop_overwritten_stores(graph, cfg)
}

fn drop_checkpoints(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut has_changed = false;
    for &block in cfg.order() {
        let body = &mut graph.blocks[block].body;
        let length = body.len();
        body.retain(|&value| graph.nodes[value].op != Op::Checkpoint);
        has_changed |= body.len() != length;
    }
    has_changed
}

fn drop_needless_polls(graph: &mut Graph, cfg: &Cfg) -> bool {
    if cfg.loops().is_empty() {
        return false;
    }
    let dominators = cfg.dominators();
    let is_short = |counted: CountedLoop| {
        let range = counted.range(graph[counted.start].stamp.range(), graph[counted.limit].stamp.range());
        range.is_some_and(|range| range.max.abs_diff(range.min) / counted.stride.unsigned_abs() <= MAX_UNPOLLED_TRIPS)
    };
    let innermost = cfg.loops().iter().filter(|region| region.is_innermost);
    let short = innermost.filter(|region| CountedLoop::find(graph, cfg, &dominators, region).is_some_and(is_short));
    let headers: Vec<_> = short.map(|region| region.header).collect();
    for &header in &headers {
        graph.blocks[header].body.retain(|&value| graph.nodes[value].op != Op::Poll);
    }
    !headers.is_empty()
}
