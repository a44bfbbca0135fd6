//! Which instruction pushed each slot of the operand stack.

use foldhash::HashMap;

use crate::bytecode::{self, Instruction};
use crate::flow::{Body, Effect};

/// The most stack slots to record. Past it, a message goes without its cause.
const MAX_SLOTS: usize = 1_000_000;

#[derive(Clone, Default)]
struct State {
    /// The bci that pushed each slot, unless paths disagree.
    stack: Vec<Option<u32>>,
    /// A bit for each of the first 64 locals that has been stored to.
    written: u64,
}

/// The state before each instruction that has been reached.
#[derive(Default)]
pub(super) struct Origins {
    states: HashMap<u32, State>,
    slots: usize,
}

impl Origins {
    /// Sweeps the code in order until it comes to `goal` with a state for it. That is short of a fixed point, but it is
    /// what HotSpot does, and it shows in the messages: a store later in a loop goes unnoticed.
    pub fn up_to(body: &Body<'_>, goal: u32) -> Self {
        let mut origins = Self::default();
        origins.merge(0, &State::default());
        for entry in body.handlers {
            origins.merge(entry.handler, &State { stack: vec![None], written: 0 });
        }
        loop {
            let reached = origins.states.len();
            for (bci, instruction) in bytecode::instructions(body.code) {
                if bci == goal && origins.states.contains_key(&goal) || origins.slots > MAX_SLOTS {
                    return origins;
                }
                origins.step(body, bci, &instruction);
            }
            if origins.states.len() == reached {
                return origins;
            }
        }
    }

    /// The origin of the slot that is `depth` below the top of the stack before `bci`.
    pub fn of(&self, bci: u32, depth: usize) -> Option<u32> {
        *self.states.get(&bci)?.stack.iter().nth_back(depth)?
    }

    pub fn may_have_written(&self, bci: u32, local: u16) -> bool {
        local >= 64 || self.states.get(&bci).is_none_or(|state| state.written >> local & 1 != 0)
    }

    fn step(&mut self, body: &Body<'_>, bci: u32, instruction: &Instruction<'_>) {
        let Some(mut state) = self.states.get(&bci).cloned() else { return };
        // A cast leaves the value as it is.
        if !matches!(instruction, Instruction::CheckCast(_)) {
            Effect::of(instruction, body.pool).apply(&mut state.stack, |_| [Some(bci); 2]);
        }
        if let Instruction::Store(kind, local) = *instruction {
            let mask = (1u64 << kind.slots()) - 1;
            state.written |= mask.checked_shl(local.into()).unwrap_or(0);
        }
        if let Some(length) = bytecode::length(body.code, bci).filter(|_| instruction.falls_through()) {
            self.merge(bci + length, &state);
        }
        instruction.for_each_target(|target| self.merge(target, &state));
    }

    fn merge(&mut self, bci: u32, incoming: &State) {
        // Revisits count too, which bounds the time as well as the memory.
        self.slots += 1 + incoming.stack.len();
        if self.slots > MAX_SLOTS {
            return;
        }
        let known = self.states.entry(bci).or_insert_with(|| incoming.clone());
        known.written |= incoming.written;
        for (known, _) in known.stack.iter_mut().zip(&incoming.stack).filter(|(known, incoming)| **known != **incoming)
        {
            *known = None;
        }
    }
}
