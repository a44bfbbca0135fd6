//! Lays the copies out as code.

use super::copies::{BlockCopy, Copies};
use super::{InlineError, Inlined, MAX_LENGTH};
use crate::Handler;
use crate::bytecode::{self, Instruction, op};
use crate::flow::Blocks;

type Result<T = ()> = std::result::Result<T, InlineError>;

pub(super) fn emit(code: &[u8], blocks: &Blocks, copies: &Copies<'_>) -> Result<Inlined> {
    let order = &Vec::from_iter(copies.reachable());
    let emit = |wide| {
        let (out, ranges, fixups) = Default::default();
        Emitter { code, blocks, copies, order, wide, out, ranges, fixups }.emit()
    };
    let narrow = emit(false)?;
    if narrow.code.len() <= i16::MAX as usize { Ok(narrow) } else { emit(true) }
}

/// A branch offset to fill in once its target has a place.
struct Fixup {
    instruction: usize,
    operand: std::ops::Range<usize>,
    target: BlockCopy,
}

struct Emitter<'a> {
    code: &'a [u8],
    blocks: &'a Blocks,
    copies: &'a Copies<'a>,
    /// Sorted.
    order: &'a [BlockCopy],
    /// Whether every branch has a 32-bit offset.
    wide: bool,
    out: Inlined,
    /// Where each copy in `order` starts and ends. A `goto` that stands for falling through lies outside, because a
    /// handler must not see the locals as they are after the last instruction of its range.
    ranges: Vec<(u32, u32)>,
    fixups: Vec<Fixup>,
}

impl Emitter<'_> {
    fn emit(mut self) -> Result<Inlined> {
        for (position, &copy) in self.order.iter().enumerate() {
            self.block(copy, self.order.get(position + 1).copied())?;
            if self.out.code.len() > MAX_LENGTH {
                return Err(InlineError::TooLarge);
            }
        }
        for Fixup { instruction, operand, target } in std::mem::take(&mut self.fixups) {
            let offset = (self.start_of(target)? as i32 - instruction as i32).to_be_bytes();
            let skipped = offset.len() - operand.len();
            self.out.code[operand].copy_from_slice(&offset[skipped..]);
        }
        self.handlers()?;
        Ok(self.out)
    }

    fn start_of(&self, copy: BlockCopy) -> Result<u32> {
        self.order.binary_search(&copy).map(|position| self.ranges[position].0).map_err(|_| InlineError::Invalid)
    }

    fn block(&mut self, copy: BlockCopy, next: Option<BlockCopy>) -> Result {
        let block = &self.blocks[copy.block];
        let start = self.out.code.len() as u32;
        let mut falls_through = true;
        for (bci, instruction) in block.instructions(self.code) {
            self.instruction(copy, bci, instruction)?;
            self.out.original_bcis.resize(self.out.code.len(), bci as u16);
            falls_through = instruction.falls_through();
        }
        self.ranges.push((start, self.out.code.len() as u32));

        let successor = self.copies.edge(copy, copy.block + 1);
        if falls_through && Some(successor) != next {
            self.goto(successor);
            self.out.original_bcis.resize(self.out.code.len(), block.last as u16);
        }
        Ok(())
    }

    fn instruction(&mut self, copy: BlockCopy, bci: u32, instruction: Instruction<'_>) -> Result {
        let (blocks, copies) = (self.blocks, self.copies);
        let copy_at = |bci| blocks.containing(bci).map(|block| copies.edge(copy, block)).ok_or(InlineError::Invalid);
        let opcode = self.code[bci as usize];
        let start = self.out.code.len();
        match instruction {
            Instruction::Jsr(_) | Instruction::Ret(_) => {
                if let Instruction::Jsr(_) = instruction {
                    self.out.code.push(op::ACONST_NULL);
                }
                self.goto(copies.jump(copy).ok_or(InlineError::Invalid)?);
            }
            Instruction::Goto(target) => self.goto(copy_at(target)?),
            Instruction::TableSwitch(switch) => {
                self.switch(opcode, copy_at(switch.default())?);
                self.out.code.extend([switch.low(), switch.high()].into_iter().flat_map(i32::to_be_bytes));
                for target in switch.targets() {
                    self.offset(start, 4, copy_at(target)?);
                }
            }
            Instruction::LookupSwitch(switch) => {
                self.switch(opcode, copy_at(switch.default())?);
                self.out.code.extend((switch.cases().len() as u32).to_be_bytes());
                for (key, target) in switch.cases() {
                    self.out.code.extend(key.to_be_bytes());
                    self.offset(start, 4, copy_at(target)?);
                }
            }
            _ => match instruction.target() {
                Some(target) => self.branch_if(opcode, copy_at(target)?),
                None => {
                    let length = bytecode::length(self.code, bci).ok_or(InlineError::Invalid)?;
                    self.out.code.extend(&self.code[bci as usize..][..length as usize]);
                }
            },
        }
        Ok(())
    }

    fn goto(&mut self, target: BlockCopy) {
        let (opcode, size) = if self.wide { (op::GOTO_W, 4) } else { (op::GOTO, 2) };
        self.out.code.push(opcode);
        self.offset(self.out.code.len() - 1, size, target);
    }

    fn branch_if(&mut self, opcode: u8, target: BlockCopy) {
        if self.wide {
            // There is no wide conditional branch, so the opposite one skips itself and a `goto_w`.
            let first = if opcode >= op::IFNULL { op::IFNULL } else { op::IFEQ };
            self.out.code.extend([first + ((opcode - first) ^ 1), 0, 3 + 5]);
            self.goto(target);
        } else {
            self.out.code.push(opcode);
            self.offset(self.out.code.len() - 1, 2, target);
        }
    }

    /// The opcode, the padding and the default target.
    fn switch(&mut self, opcode: u8, default: BlockCopy) {
        let start = self.out.code.len();
        self.out.code.push(opcode);
        self.out.code.resize((start + 1).next_multiple_of(4), 0);
        self.offset(start, 4, default);
    }

    fn offset(&mut self, instruction: usize, size: usize, target: BlockCopy) {
        let operand = self.out.code.len()..self.out.code.len() + size;
        self.out.code.resize(operand.end, 0);
        self.fixups.push(Fixup { instruction, operand, target });
    }

    /// Gives each copy the handlers of its block. Neighbours with the same handlers share their entries.
    fn handlers(&mut self) -> Result {
        let mut previous = 0;
        for (&copy, &(start, end)) in self.order.iter().zip(&self.ranges) {
            let mut entries = Vec::new();
            for edge in self.blocks.exception_edges(copy.block) {
                let handler = self.start_of(self.copies.edge(copy, edge.block))?;
                entries.push(Handler { start, end, handler, catch_type: edge.catch_type });
            }
            let earlier = &mut self.out.handlers[previous..];
            let as_continued = earlier.iter().map(|entry| Handler { start: entry.end, end, ..*entry });
            if as_continued.eq(entries.iter().copied()) {
                for entry in earlier.iter_mut() {
                    entry.end = end;
                }
            } else {
                previous = self.out.handlers.len();
                self.out.handlers.append(&mut entries);
            }
            if self.out.handlers.len() > MAX_LENGTH {
                return Err(InlineError::TooLarge);
            }
        }
        Ok(())
    }
}
