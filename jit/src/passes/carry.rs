//! Load elimination around a loop: a field that one iteration writes and the next reads goes round in a parameter.
//!
//! The load moves from the start of the iteration to the end of the one before, and to the preheader. Where the store
//! came just before, the reducer then forwards it. The stores stay, so frame states need no change.

use super::simplify::Simplifier;
use crate::ir::{Access, Block, Exit, MemoryOrder, Op, Place, Stamp, Value, Values};
use crate::reduce::Clobber;

/// Each takes a register throughout the loop.
const MAX_CARRIED_FIELDS: usize = 4;

#[derive(Clone, Copy)]
pub struct CarriedField {
    access: Access,
    object: Value,
    stamp: Stamp,
}

impl Simplifier<'_> {
    /// Replaces `load` by a new parameter of the innermost loop, if it is such a field.
    pub(super) fn carry(&mut self, load: Value) -> bool {
        let (node, Some(depth)) = (&self.ir.graph[load], self.loops.len().checked_sub(1)) else { return false };
        let Op::Load(access @ Access { place: Place::Field(field), order: MemoryOrder::Plain, .. }) = node.op else {
            return false;
        };
        let (carried, open) = (CarriedField { access, object: node.args[0], stamp: node.stamp }, &self.loops[depth]);
        let CarriedField { object, stamp, .. } = carried;
        let is_wanted = open.clobbers.contains(&Clobber::Field(field))
            && open.carried.len() < MAX_CARRIED_FIELDS
            && !self.awaits_test(field)
            && self.is_invariant(object, depth)
            && self.is_always_run(depth, self.ir.block())
            && self.gains(depth)
            && self.ir.recall_memory(access, &[object]).is_none()
            && !self.has_changed_since_header(access, depth);
        let load_first = |this: &mut Self| this.is_typed(object, depth).then(|| this.ir.load(access, &[object], stamp));
        let Some(first) = is_wanted.then(|| self.before_loop(depth, load_first)).flatten() else { return false };

        let open = &mut self.loops[depth];
        open.carried.push(carried);
        if let Exit::Goto(_, args) = &mut self.ir.graph[open.preheader].exit {
            args.push(first);
        }
        let param = self.ir.graph.add_param(open.region.header, stamp);
        self.ir.graph.replace(load, param);
        self.ir.memory.record(access, &[object], param, false);
        true
    }

    /// Blocks come in order, so all that can run before this place in the iteration is in those that have been filled.
    fn has_changed_since_header(&self, access: Access, depth: usize) -> bool {
        let (graph, start) = (&*self.ir.graph, self.loops[depth].region.span.start);
        let blocks = &self.cfg.order()[start..=self.cfg.position(self.ir.block())];
        let instructions = blocks.iter().flat_map(|&block| &graph[block].body);
        instructions.filter_map(|&value| Clobber::of(graph[value].op)).any(|clobber| clobber.affects(access))
    }

    /// Adds the fields that the loop at `target` carries, if this is a jump back to one.
    pub(super) fn pass_carried_fields(&mut self, target: Block, args: &mut Values) {
        let open = self.loops.iter().find(|open| open.region.header == target);
        for CarriedField { access, object, stamp } in open.map(|open| open.carried.clone()).unwrap_or_default() {
            args.push(self.ir.load(access, &[object], stamp));
        }
    }
}
