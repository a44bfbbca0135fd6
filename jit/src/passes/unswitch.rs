//! Loop unswitching: a branch that goes the same way in every iteration moves before the loop, which is copied.
//!
//! Shared code has many such branches, on the coder of a string or on the class of a receiver. Once simplification has
//! taken them out of each copy, the checks and loads behind them can leave it too.

use smallvec::SmallVec;

use super::versions::version_loop;
use crate::analysis::{Cfg, Frequencies, Loop};
use crate::ir::{Block, Exit, Graph, Op, Value};

/// The instructions that all copies in one compilation may have together.
pub const MAX_GROWTH: usize = 600;
const MAX_SIZE: usize = 200;
/// The branch runs at least so often in one call of the method, and each time that the loop is entered.
const MIN_EXECUTIONS: f32 = 40.0;
const MIN_TRIPS: f32 = 3.0;

struct Candidate<'a> {
    region: &'a Loop,
    /// With its probability.
    test: (Value, f32),
    size: usize,
    executions: f32,
}

/// Takes the size of its copies from `room`.
pub fn unswitch(graph: &mut Graph, cfg: &Cfg, room: &mut usize) -> bool {
    let mut has_changed = false;
    let mut latest = None;
    // The headers of both versions of each loop. They still have the branch, and so wait for the next round.
    let mut done = SmallVec::<[Block; 4]>::new();
    loop {
        let cfg = latest.as_ref().unwrap_or(cfg);
        let frequencies = cfg.frequencies(graph);
        let is_fresh = |region: &&Loop| {
            let is_within = |outer: &Loop| done.contains(&outer.header) && cfg.contains(outer, region.header);
            !done.iter().any(|&header| cfg.contains(region, header)) && !cfg.loops().iter().any(is_within)
        };
        let fresh = cfg.loops().iter().filter(is_fresh);
        let candidates = fresh.filter_map(|region| candidate(graph, cfg, &frequencies, region));
        let density = |candidate: &Candidate<'_>| candidate.executions / candidate.size as f32;
        let affordable = candidates.filter(|candidate| candidate.size <= *room);
        let Some(best) = affordable.max_by(|a, b| density(a).total_cmp(&density(b))) else { return has_changed };
        done.extend([best.region.header, version_loop(graph, cfg, best.region, best.test)]);
        *room -= best.size;
        (latest, has_changed) = (Some(Cfg::new(graph)), true);
    }
}

fn candidate<'a>(graph: &Graph, cfg: &Cfg, frequencies: &Frequencies, region: &'a Loop) -> Option<Candidate<'a>> {
    let blocks = cfg.blocks_of(region);
    let size: usize = blocks.iter().map(|&block| 1 + graph[block].body.len()).sum();
    if size > MAX_SIZE {
        return None;
    }
    // Beside a call, a branch costs little, and nothing more could leave the loop.
    let is_frequent = |block| frequencies[block] >= frequencies[region.header] / 2.0;
    let mut usual = blocks.iter().filter(|&&block| is_frequent(block)).flat_map(|&block| &graph[block].body);
    if usual.any(|&value| matches!(graph[value].op, Op::Call(_))) {
        return None;
    }
    let invariant_branches = blocks.iter().filter_map(|&block| {
        let Exit::Branch { condition, probability, .. } = graph[block].exit else { return None };
        let is_invariant = graph[condition].block.is_some_and(|home| !cfg.contains(region, home));
        is_invariant.then_some(((condition, probability), frequencies[block]))
    });
    let (test, executions) = invariant_branches.max_by(|a, b| a.1.total_cmp(&b.1))?;
    let is_hot = executions >= MIN_EXECUTIONS.max(MIN_TRIPS * frequencies[cfg.preheader(region)]);
    is_hot.then_some(Candidate { region, test, size, executions })
}
