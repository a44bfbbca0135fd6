//! How much of a frame a method needs.

use bromo_layout::frame::unoptimized;
use bromo_layout::{BasicType, Bytes};

use crate::analysis::Cfg;
use crate::ir::{self, Exit, FrameState, Graph, Op, Place};

/// The engine can build so much of interpreted frames below the stack limit.
const DEOPTIMIZATION_SLACK: Bytes = Bytes::kib(4);

/// What the prologue must find above the stack limit, so that the largest frames that the code stands for will fit.
pub fn room_to_deoptimize(graph: &Graph) -> Bytes {
    let own_size = |state: &FrameState| unoptimized::size(state.body.max_locals, state.body.max_stack).0 + 16;
    let size_with_callers = |state| {
        std::iter::successors(Some(state), |state: &&FrameState| state.caller.map(|caller| &graph[caller]))
            .map(own_size)
            .sum()
    };
    let largest: usize = graph.states.values().map(size_with_callers).max().unwrap_or(0);
    Bytes(largest.saturating_sub(DEOPTIMIZATION_SLACK.0))
}

/// Whether the code calls nothing, not even a slow path, except to deoptimise. It then needs no stack beyond the slack
/// that its caller has made sure of, nor a poll, as it has no loop that can run for long.
pub fn is_leaf(graph: &Graph, cfg: &Cfg) -> bool {
    cfg.order().iter().all(|&block| {
        let stays = graph[block].body.iter().all(|&value| stays_in_code(graph[value].op));
        stays && !matches!(graph[block].exit, Exit::Unwind(_))
    })
}

fn stays_in_code(op: Op) -> bool {
    use Op::*;
    match op {
        Unary(_) | Binary(_) | FusedMultiplyAdd | Convert(_) | ZeroExtend | Reinterpret => true,
        Compare(_) | Overflows(_) | Order { .. } | Select | Guard { .. } | Deoptimize(_) | Stress(..) => true,
        Fence(fence) => fence == ir::Fence::Publication,
        InstanceOf { is_exact, .. } => is_exact,
        // Raw memory may fault, and the crash report then needs the frame.
        Load(access) => !matches!(access.place, Place::Referent(_) | Place::Raw(_)),
        Store(access) => access.ty != BasicType::Reference && !matches!(access.place, Place::Raw(_)),
        _ => false,
    }
}
