//! Frame states.
//!
//! A guard need not resume at its own instruction. Any earlier state will do if nothing observable has happened since,
//! so guards share a *checkpoint*, which is often in a caller of the inlined method that they belong to.

use bromo_layout::Bci;
use bromo_runtime::TrapReason;

use super::Builder;
use crate::ir::{FrameState, Graph, Op, Stamp, State, Value};

/// A checkpoint is dropped after so many instructions, since it keeps old values alive.
const CHECKPOINT_LIFE: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub struct Checkpoint {
    state: State,
    pub level: usize,
    /// The size of the graph when it was taken.
    taken_at: usize,
}

impl Builder<'_> {
    /// The state from which the current instruction runs again. It must not have pushed anything yet.
    pub(super) fn state_before(&mut self) -> State {
        let (level, scope) = (self.level(), self.scope());
        let slots = scope.frame.slots.iter().chain(scope.popped.iter().rev()).copied().collect();
        let state = self.capture(level, scope.bci, slots);
        self.checkpoint = Some(Checkpoint { state, level, taken_at: self.ir.graph.nodes.len() });
        state
    }

    /// The state of a scope during its current instruction, whose operands are gone.
    pub(super) fn state_in_call(&mut self, level: usize) -> State {
        let scope = &self.scopes[level];
        let state = match scope.state_in_call {
            Some(known) => known,
            None => self.capture(level, scope.bci, scope.frame.slots.as_slice().into()),
        };
        self.scopes[level].state_in_call = Some(state);
        state
    }

    pub(super) fn checkpoint(&mut self) -> State {
        match self.checkpoint {
            Some(recent) if self.ir.graph.nodes.len() - recent.taken_at <= CHECKPOINT_LIFE => recent.state,
            _ => self.state_before(),
        }
    }

    /// Makes sure that an allocation can move to the current instruction, if there is any that might.
    pub(super) fn offer_checkpoint(&mut self) {
        let graph = &*self.ir.graph;
        let may_be_virtual = |&value: &Value| match graph[value].op {
            Op::New(_) | Op::NewArray(_) | Op::Box(_) | Op::BoxVector(_) => true,
            Op::Param if self.has_vectors => graph[value].block != Some(Graph::ENTRY),
            Op::Param => graph[value].stamp.object().is_exact && graph[value].block != Some(Graph::ENTRY),
            _ => false,
        };
        let mut values = self.scopes.iter().rev().flat_map(|scope| scope.frame.slots.iter().flatten());
        if self.has_allocated && self.checkpoint.is_none() && values.any(may_be_virtual) {
            let state = self.state_before();
            self.ir.emit(Op::Checkpoint, &[], Stamp::Void, Some(state));
        }
    }

    fn capture(&mut self, level: usize, bci: Bci, mut slots: Box<[Option<Value>]>) -> State {
        let caller = level.checked_sub(1).map(|caller| self.state_in_call(caller));
        let scope = &self.scopes[level];
        let locals = usize::from(scope.body.max_locals);
        if slots.iter().take(locals).any(Option::is_some) {
            let live = scope.plan.live_locals(bci);
            for (local, slot) in slots.iter_mut().enumerate().take(locals) {
                slot.take_if(|_| !live.contains(local));
            }
        }
        let locks = scope.frame.locks.len() as u16;
        self.ir.graph.states.push(FrameState { caller, body: scope.body, bci, slots, locks, elided: 0 })
    }

    /// Appends an instruction that is not pure.
    pub(super) fn effect(&mut self, op: Op, args: &[Value], stamp: Stamp, state: Option<State>) -> Value {
        if op.has_side_effect() {
            self.checkpoint = None;
        }
        self.ir.emit(op, args, stamp, state)
    }

    /// One that has no result and no state.
    pub(super) fn perform(&mut self, op: Op, args: &[Value]) -> Value {
        self.effect(op, args, Stamp::Void, None)
    }

    pub(super) fn stress(&mut self) {
        let period = self.compilation.options.stress_deopt;
        if period > 0 {
            let state = self.checkpoint();
            self.effect(Op::Stress(period, self.speculation(TrapReason::Stress)), &[], Stamp::Void, Some(state));
        }
    }
}
