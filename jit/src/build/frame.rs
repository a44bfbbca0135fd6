//! The abstract frame of one method.

use bromo_classfile::bytecode::StackOp;
use bromo_layout::BodyId;
use smallvec::SmallVec;

use super::{Builder, Flow};
use crate::ir::{Stamp, Value, Values};

#[derive(Clone, Default)]
pub struct Frame {
    /// The locals, then the operands. A long or double is in the first of its two slots.
    pub slots: Vec<Option<Value>>,
    /// The objects whose monitors the method holds, where they are known.
    pub locks: SmallVec<[Option<Value>; 2]>,
}

impl Frame {
    /// `arguments` are by slot.
    pub fn at_entry(body: BodyId, arguments: &[Option<Value>]) -> Self {
        let mut slots = Vec::with_capacity(usize::from(body.max_locals) + usize::from(body.max_stack));
        slots.extend_from_slice(arguments);
        slots.resize(body.max_locals.into(), None);
        Self { slots, locks: SmallVec::new() }
    }

    pub fn with_unknown_locks(self, count: u16) -> Self {
        Self { locks: SmallVec::from_elem(None, count.into()), ..self }
    }

    /// What is left of a frame after a return.
    pub fn of_result(result: Option<Value>) -> Self {
        Self { slots: result.map_or_else(Vec::new, |value| vec![Some(value)]), locks: SmallVec::new() }
    }

    pub fn result(&self) -> Option<Value> {
        self.slots.first().copied().flatten()
    }
}

/// The operand stack and the locals of the current scope. They rely on verification.
impl Builder<'_> {
    pub(super) fn is_wide(&self, value: Value) -> bool {
        matches!(self.ir.graph[value].stamp, Stamp::Long(_) | Stamp::Double)
    }

    pub(super) fn by_slot(&self, values: &[Value]) -> Vec<Option<Value>> {
        let slots = |&value: &Value| [Some(value), None].into_iter().take(1 + usize::from(self.is_wide(value)));
        values.iter().flat_map(slots).collect()
    }

    pub(super) fn push(&mut self, value: Value) {
        let is_wide = self.is_wide(value);
        let slots = &mut self.scope_mut().frame.slots;
        slots.push(Some(value));
        if is_wide {
            slots.push(None);
        }
    }

    /// The operand still counts as part of the state before the current instruction.
    pub(super) fn pop(&mut self) -> Flow<Value> {
        let scope = self.scope_mut();
        for _ in 0..2 {
            let Some(slot) = scope.frame.slots.pop() else { break };
            scope.popped.push(slot);
            if let Some(value) = slot {
                return Ok(value);
            }
        }
        Err(self.give_up("an operand is missing"))
    }

    /// Deepest first.
    pub(super) fn pop_many(&mut self, count: usize) -> Flow<Values> {
        let mut values = (0..count).map(|_| self.pop()).collect::<Flow<Values>>()?;
        values.reverse();
        Ok(values)
    }

    pub(super) fn pop_pair(&mut self) -> Flow<(Value, Value)> {
        let right = self.pop()?;
        Ok((self.pop()?, right))
    }

    pub(super) fn shuffle(&mut self, op: StackOp) -> Flow {
        op.apply(&mut self.scope_mut().frame.slots).ok_or_else(|| self.give_up("an operand is missing"))
    }

    pub(super) fn local(&self, index: u16) -> Flow<Value> {
        let slot = self.scope().frame.slots.get(usize::from(index));
        slot.copied().flatten().ok_or_else(|| self.give_up("a local is read before it is set"))
    }

    pub(super) fn set_local(&mut self, index: u16, value: Value) {
        let width = 1 + usize::from(self.is_wide(value));
        let slots = self.scope_mut().frame.slots.iter_mut().skip(index.into());
        for (slot, value) in slots.zip([Some(value), None]).take(width) {
            *slot = value;
        }
    }
}
