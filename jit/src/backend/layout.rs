//! The order of blocks in the code. Rare ones go to the end, and loops are turned so that their test comes last.

use std::ops::Range;

use crate::analysis::{Cfg, Frequencies, Loop};
use crate::ir::{Exit, Graph};

/// A block is rare if it runs in less than this share of the iterations of its loop, or of the calls of the method.
const RARE_SHARE: f32 = 0.02;
/// A loop is hot if it runs so often for each call.
const HOT_FREQUENCY: f32 = 4.0;

/// Blocks are known by their positions in the order of the [`Cfg`].
pub struct Layout {
    pub order: Vec<usize>,
    pub is_rare: Vec<bool>,
    /// The innermost loops that run often.
    pub hot_loops: Vec<Range<usize>>,
}

impl Layout {
    pub fn new(graph: &Graph, cfg: &Cfg, frequencies: &Frequencies) -> Self {
        let count = cfg.order().len();
        let mut layout = Self { order: (0..count).collect(), is_rare: vec![false; count], hot_loops: Vec::new() };
        let frequency = |position: usize| frequencies[cfg.order()[position]];
        let mut usual = vec![1.0f32; count];
        for region in cfg.loops().iter().rev() {
            let header = region.span.start;
            let own = if frequency(header) < RARE_SHARE * usual[header] { usual[header] } else { frequency(header) };
            usual[region.span.clone()].fill(own);
        }
        for (position, &block) in cfg.order().iter().enumerate().skip(1) {
            let only_fails = matches!(graph[block].exit, Exit::Unreachable) && frequency(position) < 0.9;
            layout.is_rare[position] = only_fails || frequency(position) < RARE_SHARE * usual[position];
        }

        for region in cfg.loops() {
            layout.rotate(graph, cfg, region);
            let is_hot = region.is_innermost && frequencies[region.header] >= HOT_FREQUENCY;
            layout.hot_loops.extend(is_hot.then(|| region.span.clone()));
        }
        layout.order.sort_by_key(|&block| layout.is_rare[block]);
        layout
    }

    /// The block of a loop that comes first in the code.
    pub fn top_of(&self, span: &Range<usize>) -> Option<usize> {
        self.order.iter().copied().find(|block| span.contains(block))
    }

    /// Moves a header that may leave the loop behind the last latch, which saves a jump in each iteration.
    fn rotate(&mut self, graph: &Graph, cfg: &Cfg, region: &Loop) {
        let blocks = &mut self.order[region.span.clone()];
        let Some(last) = blocks.iter().rposition(|&block| !self.is_rare[block]) else { return };
        let is_latch = cfg.latches(region.header).any(|latch| cfg.position(latch) == blocks[last]);
        let may_leave = graph[region.header].exit.successors().iter().any(|&next| !cfg.contains(region, next));
        if is_latch && may_leave {
            blocks[..=last].rotate_left(1);
        }
    }
}
