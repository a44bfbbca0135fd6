//! What kind of value each slot of a frame holds.

use super::{Blocks, Body, Effect, Worklist};
use crate::bytecode::{Instruction, Kind};
use crate::descriptor;

/// What a local variable or a slot of the operand stack holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// Never set, set to different kinds on different paths, or the second slot of a `Long` or a `Double`.
    Unusable,
    Int,
    Long,
    Float,
    Double,
    /// Includes `null`, and objects whose constructor has not run.
    Reference,
}

impl Slot {
    pub const fn kind(self) -> Option<Kind> {
        Some(match self {
            Self::Unusable => return None,
            Self::Int => Kind::Int,
            Self::Long => Kind::Long,
            Self::Float => Kind::Float,
            Self::Double => Kind::Double,
            Self::Reference => Kind::Reference,
        })
    }
}

impl From<Kind> for Slot {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Int => Self::Int,
            Kind::Long => Self::Long,
            Kind::Float => Self::Float,
            Kind::Double => Self::Double,
            Kind::Reference => Self::Reference,
        }
    }
}

/// A frame before an instruction. A slot is `Reference` if and only if it holds one on every path to there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    /// As many as `max_locals`.
    pub locals: Vec<Slot>,
    /// From the bottom up, so its length is the depth in slots.
    pub stack: Vec<Slot>,
}

impl State {
    /// The state in which the method starts.
    pub fn entry(body: &Body<'_>) -> Self {
        let mut state = Self { locals: vec![Slot::Unusable; body.max_locals.into()], stack: Vec::new() };
        let receiver = (!body.is_static).then_some(Kind::Reference);
        let parameters = descriptor::parameters(body.descriptor).filter_map(|parameter| Kind::of(parameter.basic_type));
        let mut index = 0;
        for kind in receiver.into_iter().chain(parameters) {
            state.store(kind, index);
            index += kind.slots();
        }
        state
    }

    /// Becomes the state after `instruction`.
    #[inline]
    pub fn step(&mut self, instruction: &Instruction<'_>, body: &Body<'_>) {
        Effect::of(instruction, body.pool).apply(&mut self.stack, |kind| [kind.into(), Slot::Unusable]);
        if let Instruction::Store(kind, index) = *instruction {
            self.store(kind, index.into());
        }
    }

    fn store(&mut self, kind: Kind, index: usize) {
        if let Some(overlapped @ (Slot::Long | Slot::Double)) = self.locals.get_mut(index.wrapping_sub(1)) {
            *overlapped = Slot::Unusable;
        }
        if let Some(slots) = self.locals.get_mut(index..index + kind.slots()) {
            slots.fill(Slot::Unusable);
            slots[0] = kind.into();
        }
    }
}

/// The [`State`] at the start of each reachable block.
#[derive(Clone, Debug)]
pub struct Types {
    states: Vec<Option<State>>,
}

impl Types {
    /// Like the verifier, this takes every instruction in the range of a handler to lead to it.
    pub fn new(body: &Body<'_>, blocks: &Blocks) -> Self {
        let mut types = Self { states: vec![None; blocks.len()] };
        let mut pending = Worklist::default();
        let mut state = State::entry(body);
        state.stack.reserve(body.max_stack.into());
        types.merge(0, &state.locals, &[], &mut pending);

        while let Some(block) = pending.pop() {
            let Some(start) = &types.states[block] else { continue };
            state.locals.clone_from(&start.locals);
            state.stack.clone_from(&start.stack);
            let mut locals_changed = true;
            for (_, instruction) in blocks[block].instructions(body.code) {
                if locals_changed {
                    for edge in blocks.exception_edges(block) {
                        types.merge(edge.block, &state.locals, &[Slot::Reference], &mut pending);
                    }
                }
                state.step(&instruction, body);
                locals_changed = matches!(instruction, Instruction::Store(..));
            }
            for &successor in blocks.successors(block) {
                types.merge(successor, &state.locals, &state.stack, &mut pending);
            }
        }
        types
    }

    /// `None` if the block is unreachable.
    pub fn at_block(&self, block: usize) -> Option<&State> {
        self.states.get(block)?.as_ref()
    }

    /// The state before the instruction at `bci`. `None` if there is no such instruction, or it is unreachable.
    pub fn at(&self, body: &Body<'_>, blocks: &Blocks, bci: u32) -> Option<State> {
        let block = blocks.containing(bci)?;
        let mut state = self.at_block(block)?.clone();
        for (at, instruction) in blocks[block].instructions(body.code) {
            if at == bci {
                return Some(state);
            }
            state.step(&instruction, body);
        }
        None
    }

    fn merge(&mut self, block: usize, locals: &[Slot], stack: &[Slot], pending: &mut Worklist) {
        let changed = match self.states.get_mut(block) {
            Some(Some(known)) => meet(&mut known.locals, locals) | meet(&mut known.stack, stack),
            Some(unknown) => {
                *unknown = Some(State { locals: locals.to_vec(), stack: stack.to_vec() });
                true
            }
            None => false,
        };
        if changed {
            pending.push(block);
        }
    }
}

/// Makes the slots that differ unusable, and tells whether that changed any.
fn meet(known: &mut [Slot], incoming: &[Slot]) -> bool {
    let mut changed = false;
    for (known, incoming) in known.iter_mut().zip(incoming) {
        let met = if known == incoming { *known } else { Slot::Unusable };
        changed |= met != *known;
        *known = met;
    }
    changed
}
