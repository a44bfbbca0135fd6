//! Which frame entered each monitor. The lock stack does not record this, but it follows from the bytecode.

use bromo_classfile::bytecode::Instruction;
use bromo_classfile::flow::{Blocks, Monitors};
use bromo_engine::Handle;
use bromo_engine::stack::stack_trace::Activation;

use crate::stack;

/// The depth of a monitor that is not known to belong to any frame.
pub const NO_FRAME: i32 = -1;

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

#[derive(Clone, Copy)]
pub struct Stack<'a> {
    /// Newest first.
    pub activations: &'a [Activation],
    /// For each activation, its monitors that are not on the lock stack. Empty if that is not known.
    pub elided: &'a [usize],
    /// The objects on the lock stack, oldest first.
    pub monitors: &'a [Handle<'a>],
    pub is_blocked: bool,
}

impl<'a> Stack<'a> {
    /// The activations that a stack trace has.
    pub fn shown(self) -> impl Iterator<Item = Activation> + use<'a> {
        self.activations.iter().copied().filter(|&activation| !stack::is_hidden(activation))
    }

    /// `None` if the bytecode does not account for the lock stack.
    fn depths_by_bytecode(self, is_shown: impl Fn(Activation) -> bool) -> Option<Vec<i32>> {
        let mut depths = Vec::new();
        let mut remaining = self.activations.iter().filter(|&&activation| is_shown(activation)).count() as i32;
        for (index, &activation) in self.activations.iter().enumerate().rev() {
            let is_shown = is_shown(activation);
            remaining -= i32::from(is_shown);
            let depth = if is_shown { remaining } else { NO_FRAME };
            let elided = self.elided.get(index).copied().unwrap_or(0);
            depths.extend(std::iter::repeat_n(depth, monitors_entered(activation)?.checked_sub(elided)?));
        }
        let is_entering_method = self.is_blocked && depths.last() == Some(&0);
        if is_entering_method && depths.len() == self.monitors.len() + 1 {
            depths.pop();
        }
        (depths.len() == self.monitors.len()).then_some(depths)
    }

    /// For each of `monitors`, the depth of the frame that entered it, among the frames that `is_shown` accepts.
    pub fn depths_among(self, is_shown: impl Fn(Activation) -> bool) -> Vec<i32> {
        let depths = if self.monitors.is_empty() { None } else { self.depths_by_bytecode(is_shown) };
        depths.unwrap_or_else(|| vec![NO_FRAME; self.monitors.len()])
    }

    /// Each monitor with its depth in a stack trace, newest first.
    pub fn locks(self) -> Vec<(Handle<'a>, i32)> {
        let depths = self.depths_among(|activation| !stack::is_hidden(activation));
        self.monitors.iter().copied().zip(depths).rev().collect()
    }
}
