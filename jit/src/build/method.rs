//! Walks the blocks of one method, inlined or not.

use std::rc::Rc;
use std::sync::atomic::Ordering;

use bromo_classfile::bytecode::Instruction;
use bromo_layout::{Bci, BodyId, Field, Meta, Profile};
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::paths::{Edge, Outcomes};
use super::{Builder, Flow, Frame, Plan, Stop, until_ended};
use crate::ir::{Block, Exit, Fence, Op, Stamp, State, Value, Values};
use crate::reduce::Clobber;

pub struct Scope {
    pub plan: Rc<Plan>,
    pub body: BodyId,
    pub profile: Option<Meta<Profile>>,
    /// Calls of this scope for each call of the method being compiled.
    pub frequency: Option<f32>,
    pub frame: Frame,
    /// The current step, the current instruction, and the one after it.
    pub position: usize,
    pub bci: Bci,
    pub next_bci: Bci,
    /// The slots that the current instruction has popped, last popped last.
    pub popped: SmallVec<[Option<Value>; 8]>,
    /// The state while the current instruction calls, once something has needed it.
    pub state_in_call: Option<State>,
    /// For an inlined method, its first argument as it was passed.
    receiver: Option<Value>,
    arrivals: Vec<Arrival>,
    returns: Outcomes,
}

/// How control gets to a step.
enum Arrival {
    Waiting(Vec<Edge>),
    /// A loop header that has been built. `slots` are those that its parameters stand for.
    Header {
        block: Block,
        slots: Vec<usize>,
        locks: SmallVec<[Option<Value>; 2]>,
    },
    Passed,
}

impl Scope {
    pub fn invocations(&self) -> u32 {
        self.profile.map_or(0, |profile| profile.invocations.load(Ordering::Relaxed))
    }

    /// Whether every other path so far has been folded away or has thrown, so that each call comes this way.
    pub fn has_one_path(&self) -> bool {
        let is_awaited = |arrival: &Arrival| matches!(arrival, Arrival::Waiting(edges) if !edges.is_empty());
        self.returns.is_empty() && !self.arrivals[self.position..].iter().any(is_awaited)
    }
}

impl Builder<'_> {
    pub(super) fn scope(&self) -> &Scope {
        &self.scopes[self.level()]
    }

    pub(super) fn scope_mut(&mut self) -> &mut Scope {
        let level = self.level();
        &mut self.scopes[level]
    }

    /// The index of the current scope.
    pub(super) fn level(&self) -> usize {
        self.scopes.len() - 1
    }

    pub(super) fn give_up(&self, why: &'static str) -> Stop {
        Stop::Uncompilable(self.scope().body, why)
    }

    pub(super) fn build_method(&mut self, plan: Rc<Plan>, frame: Frame, frequency: Option<f32>) -> Flow<Outcomes> {
        let body = plan.body;
        let start = plan.blocks[plan.steps[0].block].start;
        let receiver = frame.slots.first().copied().flatten().filter(|_| !self.scopes.is_empty());
        self.scopes.push(Scope {
            receiver,
            body,
            profile: self.ir.view.profile(body.method),
            frequency,
            frame,
            position: 0,
            bci: start,
            next_bci: start,
            popped: SmallVec::new(),
            state_in_call: None,
            arrivals: plan.steps.iter().map(|_| Arrival::Waiting(Vec::new())).collect(),
            returns: Outcomes::new(),
            plan: Rc::clone(&plan),
        });
        if body.flags.is_synchronized() && self.scope().frame.locks.is_empty() {
            self.lock_method()?;
        }
        if until_ended(self.expand_root())?.is_some() {
            let frame = std::mem::take(&mut self.scope_mut().frame);
            self.wait_at(self.level(), 0, frame);
        }

        for position in 0..plan.steps.len() {
            until_ended(self.build_step(&plan, position))?;
        }
        let level = self.level();
        let mut returns = self.scopes.pop().map(|scope| scope.returns).unwrap_or_default();
        // Resuming within the callee would still be right, but would keep its values alive.
        for edge in &mut returns {
            edge.path.checkpoint.take_if(|checkpoint| checkpoint.level >= level);
        }
        Ok(returns)
    }

    fn build_step(&mut self, plan: &Plan, position: usize) -> Flow {
        let arrival = std::mem::replace(&mut self.scope_mut().arrivals[position], Arrival::Passed);
        let Arrival::Waiting(edges) = arrival else { return Ok(()) };
        let frame = self.merge(edges)?;
        let step = &plan.steps[position];
        let block = &plan.blocks[step.block];
        let scope = self.scope_mut();
        (scope.frame, scope.position) = (frame, position);
        self.move_to(block.start, block.start);
        if let Some(assigned) = &step.assigned {
            self.begin_loop(assigned)?;
        }

        let mut instructions = block.instructions(plan.body.get().code.items());
        while let Some((bci, instruction)) = instructions.next() {
            self.step(bci, instructions.next_bci(), instruction)?;
        }
        self.move_to(block.end, block.end);
        self.offer_checkpoint();
        self.jump(block.end)
    }

    pub(super) fn step(&mut self, bci: Bci, next_bci: Bci, instruction: Instruction<'_>) -> Flow {
        if self.ir.graph.nodes.len() > self.compilation.options.max_nodes {
            return Err(Stop::TooLarge);
        }
        self.move_to(bci, next_bci);
        if matches!(instruction, Instruction::Invoke(..)) || instruction.target().is_some() {
            self.stress();
        }
        if may_need_objects(instruction) {
            self.offer_checkpoint();
        }
        self.execute(instruction)
    }

    pub(super) fn move_to(&mut self, bci: Bci, next_bci: Bci) {
        let scope = self.scope_mut();
        (scope.bci, scope.next_bci, scope.state_in_call) = (bci, next_bci, None);
        scope.popped.clear();
    }

    fn begin_loop(&mut self, assigned: &FixedBitSet) -> Flow {
        let header = self.new_successor();
        let (block, locals) = (header.block, usize::from(self.scope().body.max_locals));
        let mut frame = std::mem::take(&mut self.scope_mut().frame);
        let (mut slots, mut args) = (Vec::new(), Values::new());
        for (index, slot) in frame.slots.iter_mut().enumerate() {
            if let Some(value) = slot.filter(|_| index >= locals || assigned.contains(index)) {
                *slot = Some(self.ir.graph.add_param(block, self.ir.graph[value].stamp.unrestricted()));
                slots.push(index);
                args.push(value);
            }
        }
        let vectors = self.vector_classes(&args);
        self.set_exit(Exit::Goto(block, args));
        self.resume(header);
        self.ir.memory.clobber(Clobber::Everything);

        let scope = self.scope_mut();
        scope.arrivals[scope.position] = Arrival::Header { block, slots, locks: frame.locks.clone() };
        scope.frame = frame;
        let state = self.state_before();
        self.ir.emit(Op::Poll, &[], Stamp::Void, Some(state));
        self.expect_same_vectors(block, &vectors)
    }

    /// Ends the path by going to `bci` in the current scope.
    pub(super) fn jump(&mut self, bci: Bci) -> Flow {
        self.jump_in(self.level(), bci, self.scope().frame.clone())
    }

    pub(super) fn jump_in(&mut self, level: usize, bci: Bci, frame: Frame) -> Flow {
        let scope = &self.scopes[level];
        let irreducible = Stop::Uncompilable(scope.body, "a loop has several entries");
        let target = scope.plan.successor(scope.position, bci);
        match target.and_then(|target| Some((target, scope.arrivals.get(target)?))) {
            Some((target, Arrival::Waiting(_))) => self.wait_at(level, target, frame),
            Some((_, Arrival::Header { block, slots, locks })) if self.ir.dominators.dominates_focus(*block) => {
                let graph = &self.ir.graph;
                let arg = |(&slot, &param): (&usize, &Value)| {
                    frame.slots.get(slot)?.filter(|&arg| graph.kind(arg) == graph.kind(param))
                };
                let args = slots.iter().zip(&graph[*block].params).map(arg).collect::<Option<_>>();
                self.set_exit(Exit::Goto(*block, args.filter(|_| *locks == frame.locks).ok_or(irreducible)?));
            }
            _ => return Err(irreducible),
        }
        Err(Stop::Ended)
    }

    fn wait_at(&mut self, level: usize, position: usize, mut frame: Frame) {
        let path = self.suspend();
        let scope = &mut self.scopes[level];
        let live = scope.plan.live_at_step(position);
        for (local, slot) in frame.slots.iter_mut().enumerate().take(scope.body.max_locals.into()) {
            slot.take_if(|_| !live.contains(local));
        }
        if let Arrival::Waiting(edges) = &mut scope.arrivals[position] {
            edges.push(Edge { path, frame });
        }
    }

    pub(super) fn leave_method(&mut self, result: Option<Value>) -> Flow {
        let result = result.map(|value| self.ir.narrow(value, self.scope().body.result));
        self.freeze_final_fields();
        self.unlock_method(self.level());
        let outcome = self.complete(result)?;
        self.scope_mut().returns.extend(outcome);
        Err(Stop::Ended)
    }

    /// The freeze action of JLS 17.5.1, if the method is a constructor whose class declares final fields.
    fn freeze_final_fields(&mut self) {
        let Scope { body, receiver, .. } = *self.scope();
        let is_frozen = |field: &Field| field.flags.is_final() && !field.flags.is_static();
        if body.method.name.is("<init>") && body.class.fields.iter().any(is_frozen) {
            self.perform(Op::Fence(Fence::Publication), receiver.as_slice());
        }
    }
}

/// Whether an object may escape here, or where control goes from here.
fn may_need_objects(instruction: Instruction<'_>) -> bool {
    use Instruction::*;
    let stores = matches!(instruction, PutField(_) | PutStatic(_) | ArrayStore(_) | ArrayLoad(_));
    stores || instruction.target().is_some() || matches!(instruction, Invoke(..) | Return(_) | Athrow)
}
