//! The depth of the operand stack, and nothing else.

use super::{Blocks, Body, Effect};

/// For each block, the depth of the stack in slots at its start, or `None` if it is unreachable.
///
/// All paths agree on the depth, so each block is visited once.
pub fn stack_depths(body: &Body<'_>, blocks: &Blocks) -> Vec<Option<u16>> {
    let mut depths = vec![None; blocks.len()];
    let mut pending = vec![(0, 0)];
    while let Some((block, depth)) = pending.pop() {
        let Some(slot @ None) = depths.get_mut(block) else { continue };
        *slot = Some(depth as u16);
        let effects = blocks[block].instructions(body.code).map(|(_, instruction)| Effect::of(&instruction, body.pool));
        let depth = effects.fold(depth, |depth, effect| effect.depth_after(depth));
        pending.extend(blocks.successors(block).iter().map(|&successor| (successor, depth)));
        pending.extend(blocks.exception_edges(block).iter().map(|edge| (edge.block, 1)));
    }
    depths
}
