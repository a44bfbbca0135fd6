//! The order of blocks in the code. Rare ones go to the end, and loops are turned so that their test comes last.

use crate::analysis::{Cfg, Frequencies, Loop};
use crate::ir::{Exit, Graph};

/// A block is rare if it runs in less than this share of the iterations of its loop, or of the calls of the method.
const RARE_SHARE: f32 = 0.02;
/// A loop is aligned if it runs so often for each call.
const ALIGNED_FREQUENCY: f32 = 4.0;

/// Blocks are known by their positions in the order of the [`Cfg`].
pub struct Layout {
    pub order: Vec<usize>,
    pub is_rare: Vec<bool>,
    /// The first blocks of hot innermost loops.
    pub loop_tops: Vec<usize>,
}

impl Layout {
    pub fn new(graph: &Graph, cfg: &Cfg, frequencies: &Frequencies) -> Self {
        let count = cfg.order().len();
        let mut layout = Self { order: (0..count).collect(), is_rare: vec![false; count], loop_tops: Vec::new() };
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
            let top = layout.order[region.span.clone()].iter().find(|&&block| !layout.is_rare[block]);
            let is_hot = region.is_innermost && frequencies[region.header] >= ALIGNED_FREQUENCY;
            layout.loop_tops.extend(top.filter(|_| is_hot));
        }
        layout.order.sort_by_key(|&block| layout.is_rare[block]);
        layout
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
