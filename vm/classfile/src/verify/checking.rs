//! Verification by type checking (JVMS 4.10.1): one pass, in which the stack map gives the frame at each branch target.

use fixedbitset::FixedBitSet;

use super::Hierarchy;
use super::frame::Frame;
use super::lattice::Lattice;
use super::method::{MethodVerifier, Result};
use super::problem::{Failure, Problem};
use super::stack_map::{MappedFrame, StackMap};
use super::types::Type;
use crate::bytecode::{Instruction, InvokeKind};

impl<H: Hierarchy> MethodVerifier<'_, '_, '_, H> {
    pub fn check_types(&mut self) -> Result<(), H> {
        self.check_variable_ranges()?;
        let map = self.read_stack_map()?;
        let mut mapped_frames = map.frames.iter().peekable();
        let mut range_starts = FixedBitSet::default();
        for handler in self.code.handlers() {
            range_starts.grow_and_insert(handler.start as usize);
        }

        let (mut bci, mut falls_in) = (0, true);
        // Handlers need another look only where a range starts or the locals have changed.
        let mut locals_changed = false;
        while (bci as usize) < self.code.bytecode.len() {
            let (instruction, next) = self.fetch(bci)?;
            if let Some(mapped) = mapped_frames.next_if(|mapped| mapped.bci == bci) {
                if falls_in {
                    self.check_frame(&map, mapped, None, Problem::FrameMismatch)?;
                }
                map.copy_to(mapped, &mut self.frame);
                locals_changed = true;
            } else {
                self.require(falls_in, Problem::NoFrameAfterJump)?;
            }
            if locals_changed || range_starts.contains(bci as usize) {
                self.check_handler_frames(&map)?;
            }

            let this_was_uninitialized = self.frame.this_uninitialized;
            self.check_operands(&instruction)?;
            self.execute(&instruction)?;
            instruction.try_for_each_target(|target| {
                let mapped = map.at(target).ok_or(Problem::NoFrameAtTarget(target))?;
                self.check_frame(&map, mapped, None, Problem::FrameMismatchAtTarget(target))
            })?;

            locals_changed =
                matches!(instruction, Instruction::Store(..) | Instruction::Invoke(InvokeKind::Special, _));
            if let Instruction::Invoke(InvokeKind::Special, _) = instruction {
                // A constructor that throws leaves its object in an unknown state, so a handler must allow for both.
                let flag = std::mem::replace(&mut self.frame.this_uninitialized, this_was_uninitialized);
                self.check_handler_frames(&map)?;
                self.frame.this_uninitialized = flag;
            }
            (bci, falls_in) = (next, instruction.falls_through());
        }
        self.require(!falls_in, Problem::FallsOffEnd)
    }

    /// Checks the locals against the frame of each handler that covers the instruction at hand.
    #[inline]
    fn check_handler_frames(&mut self, map: &StackMap) -> Result<(), H> {
        let bci = self.bci;
        for entry in self.code.handlers().filter(|entry| entry.covers(bci)) {
            let mapped = map.at(entry.handler).ok_or(Problem::NoFrameAtTarget(entry.handler))?;
            let caught = self.caught_type(entry.catch_type);
            self.check_frame(map, mapped, Some(caught), Problem::FrameMismatchAtHandler(entry.handler))?;
        }
        Ok(())
    }

    /// Checks that the frame is assignable to `mapped`. An exception that is `caught` takes the place of its stack.
    fn check_frame(
        &mut self,
        map: &StackMap,
        mapped: &MappedFrame,
        caught: Option<Type>,
        problem: Problem,
    ) -> Result<(), H> {
        let stack = if caught.is_some() { caught.as_slice() } else { &self.frame.stack };
        let fits = is_frame_assignable(self.lattice, &self.frame, stack, map, mapped).map_err(Failure::Load)?;
        self.require(fits, problem)
    }
}

fn is_frame_assignable<H: Hierarchy>(
    lattice: &mut Lattice<'_, '_, H>,
    frame: &Frame,
    stack: &[Type],
    map: &StackMap,
    mapped: &MappedFrame,
) -> std::result::Result<bool, H::Error> {
    if stack.len() != map.stack(mapped).len() || frame.this_uninitialized && !mapped.this_uninitialized {
        return Ok(false);
    }
    for (index, to) in map.locals(mapped) {
        if !lattice.is_assignable(frame.local(index), to)? {
            return Ok(false);
        }
    }
    for (&from, &to) in stack.iter().zip(map.stack(mapped)) {
        if !lattice.is_assignable(from, to)? {
            return Ok(false);
        }
    }
    Ok(true)
}
