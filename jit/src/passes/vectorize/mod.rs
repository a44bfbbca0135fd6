//! Vectorisation of counted loops without checks or calls. Branches in the body become masks.
//!
//! The loop is strip-mined: one iteration of it does a *strip* of the original iterations in vectors, if enough are left
//! and the arrays do not overlap. So the loop keeps its poll, its exit and its frame states.

mod candidate;
mod conditions;
mod lanes;
mod linear;
mod reductions;
mod strip;

use bromo_arch::CpuFeatures;
use bromo_runtime::CompilerView;

use crate::analysis::Cfg;
use crate::ir::Graph;
use crate::reduce::Reducer;
use candidate::Candidate;

/// Shorter loops would spend more on entering a strip than it saves.
const MIN_TRIPS: f32 = 9.0;

pub fn vectorize(graph: &mut Graph, cfg: &Cfg, view: &dyn CompilerView, cpu: CpuFeatures) -> bool {
    let mut simple = cfg.loops().iter().filter(|region| candidate::is_simple(graph, cfg, region)).peekable();
    if cpu.loop_vector_size() == 0 || simple.peek().is_none() {
        return false;
    }
    let (simple, dominators, frequencies) = (Vec::from_iter(simple), cfg.dominators(), cfg.frequencies(graph));
    let mut ir = Reducer::new(graph, view);
    ir.dominators = dominators;
    let vectorize = |region: &&_| {
        let candidate = Candidate::new(ir.graph, cfg, &ir.dominators, region)?;
        let trips = frequencies[candidate.header] / frequencies[cfg.preheader(region)];
        (trips >= MIN_TRIPS).then(|| strip::add(&mut ir, cpu, &candidate, trips))?
    };
    simple.iter().filter_map(vectorize).count() > 0
}
