//! Which frame entered each monitor. The lock stack does not record this, but it follows from the bytecode.

use bromo_classfile::bytecode::Instruction;
use bromo_classfile::flow::{Blocks, Monitors};
use bromo_engine::ThreadStatus;
use bromo_engine::execution::stack_trace::Activation;

use super::snapshot::ThreadState;
use crate::stack;

/// The depth of a monitor that is not known to belong to any frame.
pub(super) const NO_FRAME: i32 = -1;

/// How many monitors the activation has entered. `None` if its locking does not nest.
fn monitors_entered(Activation { body, bci }: Activation) -> Option<usize> {
    let own = usize::from(body.flags.is_synchronized());
    if body.code.is_empty() {
        return Some(own);
    }
    let blocks = Blocks::new(&body.code, &body.handlers);
    let block = blocks.containing(bci)?;
    let at_start = Monitors::balanced(&body.flow_body(), &blocks)?.at_block(block)? as usize;
    let before = blocks[block].instructions(&body.code).take_while(|&(index, _)| index < bci);
    Some(before.fold(own + at_start, |count, (_, instruction)| match instruction {
        Instruction::MonitorEnter => count + 1,
        Instruction::MonitorExit => count - 1,
        _ => count,
    }))
}

/// The activations that a stack trace has.
pub(super) fn shown(state: &ThreadState) -> impl Iterator<Item = Activation> {
    state.activations.iter().copied().filter(|&activation| !stack::is_hidden(activation))
}

/// `None` if the VM itself took or elided a lock.
fn depths_by_bytecode(state: &ThreadState) -> Option<Vec<i32>> {
    let mut depths = Vec::new();
    let mut remaining = shown(state).count() as i32;
    for &activation in state.activations.iter().rev() {
        let is_shown = !stack::is_hidden(activation);
        remaining -= i32::from(is_shown);
        let depth = if is_shown { remaining } else { NO_FRAME };
        depths.extend(std::iter::repeat_n(depth, monitors_entered(activation)?));
    }
    let count = state.monitors.entered.len();
    let is_entering_method = state.has_status(ThreadStatus::Blocked) && depths.last() == Some(&0);
    if is_entering_method && depths.len() == count + 1 {
        depths.pop();
    }
    (depths.len() == count).then_some(depths)
}

/// For each entry on the lock stack, the depth of the frame that made it.
pub(super) fn frame_depths(state: &ThreadState) -> Vec<i32> {
    let count = state.monitors.entered.len();
    let depths = if count == 0 { None } else { depths_by_bytecode(state) };
    depths.unwrap_or_else(|| vec![NO_FRAME; count])
}
