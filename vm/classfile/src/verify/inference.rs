//! Verification by type inference (JVMS 4.10.2): a dataflow over the basic blocks, with subroutines.

use std::collections::BTreeMap;

use foldhash::HashMap;

use fixedbitset::FixedBitSet;

use super::Hierarchy;
use super::frame::Frame;
use super::method::{MethodVerifier, Result};
use super::problem::{Failure, Problem};
use super::types::Type;
use crate::bytecode::{Instruction, InvokeKind};
use crate::flow::{Blocks, Worklist};

/// The most slots that the saved frames of one method may have in all: 256 MiB. Compiled code stays far below it, but
/// a few bytes of hand-made code can ask for thousands of blocks with 65,535 locals each.
const MAX_SAVED_SLOTS: usize = 1 << 25;

/// A subroutine that is running on every path to some instruction.
#[derive(Clone)]
struct Running {
    /// The bci at which it starts.
    entry: u16,
    /// The locals that it may have used since. On return, the others are as the caller left them.
    accessed: FixedBitSet,
}

#[derive(Clone)]
struct State {
    frame: Frame,
    /// From the outermost in.
    running: Vec<Running>,
}

#[derive(Default)]
struct Subroutine {
    /// The state after each `jsr`, by the block that it ends.
    calls: BTreeMap<usize, State>,
    /// The bci of its only `ret`, the frame there, and the locals that it has used.
    exit: Option<(u32, Frame, FixedBitSet)>,
}

struct Inference<'i, 'a, 'h, 'v, H: Hierarchy> {
    verifier: &'i mut MethodVerifier<'a, 'h, 'v, H>,
    blocks: &'i Blocks,
    /// The state at the start of each block that has been reached.
    states: Vec<Option<State>>,
    pending: Worklist,
    saved_slots: usize,
    /// Goes with the verifier's frame.
    running: Vec<Running>,
    subroutines: HashMap<u16, Subroutine>,
}

impl<H: Hierarchy> MethodVerifier<'_, '_, '_, H> {
    pub fn infer_types(&mut self) -> Result<(), H> {
        let mut bci = 0;
        while (bci as usize) < self.code.bytecode.len() {
            let (instruction, next) = self.fetch(bci)?;
            self.check_operands(&instruction)?;
            instruction.try_for_each_target(|target| {
                self.require(self.starts_instruction(target), Problem::BadBranchTarget(target))
            })?;
            bci = next;
        }

        let blocks = &Blocks::new(self.code.bytecode, &Vec::from_iter(self.code.handlers()));
        let (pending, saved_slots, running, subroutines) = Default::default();
        let states = vec![None; blocks.len()];
        let mut inference = Inference { verifier: self, blocks, states, pending, saved_slots, running, subroutines };
        inference.flow_to(0)?;
        while let Some(block) = inference.pending.pop() {
            inference.visit(block)?;
        }
        Ok(())
    }
}

impl<H: Hierarchy> Inference<'_, '_, '_, '_, H> {
    fn visit(&mut self, block: usize) -> Result<(), H> {
        let Some(state) = self.states[block].clone() else { return Ok(()) };
        (self.verifier.frame, self.running) = (state.frame, state.running);

        let mut locals_changed = true;
        let mut falls_through = true;
        for (bci, instruction) in self.blocks[block].instructions(self.verifier.code.bytecode) {
            self.verifier.bci = bci;
            self.note_access(&instruction);
            if locals_changed {
                self.flow_to_handlers(block)?;
            }
            match instruction {
                Instruction::Invoke(InvokeKind::Special, _) => self.invoke_special(block, &instruction)?,
                _ => self.verifier.execute(&instruction)?,
            }
            match instruction {
                Instruction::Jsr(entry) => return self.call(block, entry as u16),
                Instruction::Ret(local) => return self.ret(local),
                _ => {}
            }
            locals_changed = matches!(instruction, Instruction::Store(..));
            falls_through = instruction.falls_through();
        }
        self.verifier.require(!falls_through || block + 1 < self.blocks.len(), Problem::FallsOffEnd)?;
        self.blocks.successors(block).iter().try_for_each(|&successor| self.flow_to(successor))
    }

    /// A constructor changes the locals that hold its object, and may throw before or after it has done so.
    fn invoke_special(&mut self, block: usize, instruction: &Instruction<'_>) -> Result<(), H> {
        let before = if self.running.is_empty() { Vec::new() } else { self.verifier.frame.locals.clone() };
        self.verifier.execute(instruction)?;
        let changed = before.iter().enumerate().filter(|&(index, &ty)| ty != self.verifier.frame.local(index));
        for (index, _) in changed {
            for running in &mut self.running {
                running.accessed.grow_and_insert(index);
            }
        }
        self.flow_to_handlers(block)
    }

    fn note_access(&mut self, instruction: &Instruction<'_>) {
        let (index, slots) = match *instruction {
            Instruction::Load(kind, index) | Instruction::Store(kind, index) => (usize::from(index), kind.slots()),
            Instruction::Iinc(index, _) | Instruction::Ret(index) => (usize::from(index), 1),
            _ => return,
        };
        for running in &mut self.running {
            for local in index..index + slots {
                running.accessed.grow_and_insert(local);
            }
        }
    }

    fn flow_to_handlers(&mut self, block: usize) -> Result<(), H> {
        for edge in self.blocks.exception_edges(block) {
            self.verifier.require(self.verifier.code.max_stack > 0, Problem::StackOverflow)?;
            let caught = vec![self.verifier.caught_type(edge.catch_type)];
            let stack = std::mem::replace(&mut self.verifier.frame.stack, caught);
            self.flow_to(edge.block)?;
            self.verifier.frame.stack = stack;
        }
        Ok(())
    }

    /// Merges the verifier's frame into the state at the start of `block`.
    fn flow_to(&mut self, block: usize) -> Result<(), H> {
        let Some(state) = &mut self.states[block] else {
            self.states[block] = Some(self.save()?);
            self.pending.push(block);
            return Ok(());
        };
        let (known, incoming) = (&mut state.frame, &self.verifier.frame);
        if known.stack.len() != incoming.stack.len() {
            return Err(Problem::StackHeightsDiffer(incoming.stack.len() as u16, known.stack.len() as u16).into());
        }

        let mut changed = incoming.this_uninitialized && !known.this_uninitialized;
        known.this_uninitialized |= incoming.this_uninitialized;
        let mut merge = |known: &mut Type, incoming| {
            let merged = self.verifier.lattice.merge(*known, incoming).map_err(Failure::Load)?;
            changed |= std::mem::replace(known, merged) != merged;
            Result::<_, H>::Ok(merged)
        };
        for (known, &incoming) in known.stack.iter_mut().zip(&incoming.stack) {
            if *known != incoming && merge(known, incoming)? == Type::Top {
                return Err(Problem::StackTypesDiffer.into());
            }
        }
        for (index, known) in known.locals.iter_mut().enumerate() {
            merge(known, incoming.local(index))?;
        }

        state.running.retain_mut(|known| {
            let incoming = self.running.iter().find(|running| running.entry == known.entry);
            changed |= incoming.is_none_or(|incoming| !incoming.accessed.is_subset(&known.accessed));
            if let Some(incoming) = incoming {
                known.accessed.union_with(&incoming.accessed);
            }
            incoming.is_some()
        });
        if changed {
            self.pending.push(block);
        }
        Ok(())
    }

    fn save(&mut self) -> Result<State, H> {
        let frame = &self.verifier.frame;
        let mask_size = 4 + usize::from(self.verifier.code.max_locals) / 64;
        self.saved_slots += frame.locals.len() + frame.stack.len() + self.running.len() * mask_size;
        self.verifier.require(self.saved_slots <= MAX_SAVED_SLOTS, Problem::TooComplex)?;
        Ok(State { frame: frame.clone(), running: self.running.clone() })
    }

    /// Two calls of a subroutine that has a `new` would give two objects of one type, so none may cross its bounds.
    fn forget_new_objects(&mut self) {
        self.verifier.frame.replace(|ty| matches!(ty, Type::Uninitialized(_)), Type::Top);
    }

    /// Follows the `jsr` that ends `block`. It has pushed its return address.
    fn call(&mut self, block: usize, entry: u16) -> Result<(), H> {
        self.verifier
            .require(self.running.iter().all(|running| running.entry != entry), Problem::RecursiveSubroutine)?;
        self.forget_new_objects();
        let state = self.save()?;
        self.subroutines.entry(entry).or_default().calls.insert(block, state);
        self.running.push(Running { entry, accessed: FixedBitSet::default() });
        self.blocks.successors(block).iter().try_for_each(|&first| self.flow_to(first))?;
        self.resume(entry, block)
    }

    fn ret(&mut self, index: u16) -> Result<(), H> {
        let found = self.verifier.frame.local(index.into());
        let Type::ReturnAddress(entry) = found else {
            return Err(Problem::BadLocal { index, found, expected: Type::ReturnAddress(0) }.into());
        };
        let running = self.running.iter().find(|running| running.entry == entry);
        let accessed = running.ok_or(Problem::BadReturnFromSubroutine)?.accessed.clone();
        self.forget_new_objects();

        let (bci, frame) = (self.verifier.bci, self.save()?.frame);
        let subroutine = self.subroutines.entry(entry).or_default();
        let earlier = subroutine.exit.replace((bci, frame, accessed));
        self.verifier.require(earlier.is_none_or(|(at, ..)| at == bci), Problem::ManyReturnsFromSubroutine)?;
        let callers: Vec<_> = subroutine.calls.keys().copied().collect();
        callers.into_iter().try_for_each(|caller| self.resume(entry, caller))
    }

    /// If the subroutine at `entry` is known to return, goes on after the `jsr` that ends the block `caller`.
    fn resume(&mut self, entry: u16, caller: usize) -> Result<(), H> {
        let subroutine = &self.subroutines[&entry];
        let Some((_, exit, accessed)) = &subroutine.exit else { return Ok(()) };
        self.verifier.require(caller + 1 < self.blocks.len(), Problem::FallsOffEnd)?;

        let State { mut frame, mut running } = subroutine.calls[&caller].clone();
        for local in accessed.ones() {
            frame.set_local(local, exit.local(local));
        }
        frame.stack.clone_from(&exit.stack);
        frame.this_uninitialized &= exit.this_uninitialized;
        for outer in &mut running {
            outer.accessed.union_with(accessed);
        }
        (self.verifier.frame, self.running) = (frame, running);
        self.flow_to(caller + 1)
    }
}
