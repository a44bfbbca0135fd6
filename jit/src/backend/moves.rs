//! Improves the allocator's moves by knowing which homes hold the same value, across blocks too.
//!
//! A move that changes nothing goes, and a reload of what is still in a register comes from there.

use super::allocate::{Allocation, Move};
use super::lir::{Category, Home, Instruction, Lir};

/// For each home, a number that it shares with those that are known to hold the same.
#[derive(Clone)]
struct Contents(Vec<u32>);

impl Contents {
    const UNKNOWN: u32 = 0;

    fn meet(&mut self, other: &Self) {
        for (own, _) in self.0.iter_mut().zip(&other.0).filter(|(own, other)| *own != *other) {
            *own = Self::UNKNOWN;
        }
    }

    /// `None` if the move is needless.
    fn transfer(&mut self, Move { from, to }: Move, numbers: &mut u32) -> Option<Move> {
        if self.0[from.index()] == Self::UNKNOWN {
            *numbers += 1;
            self.0[from.index()] = *numbers;
        }
        let value = self.0[from.index()];
        if self.0[to.index()] == value {
            return None;
        }
        let holds_it = |register: &Home| self.0[register.index()] == value;
        let nearer = match (from, to) {
            (Home::Slot(_), Home::General(_)) => (0..Home::REGISTERS).map(Home::General).find(holds_it),
            (Home::Slot(_), Home::Float(_)) => (0..Home::REGISTERS).map(Home::Float).find(holds_it),
            _ => None,
        };
        self.0[to.index()] = value;
        Some(Move { from: nearer.unwrap_or(from), to })
    }

    fn forget(&mut self, instruction: &Instruction, scratch: [Home; 2], results: impl Iterator<Item = Home>) {
        instruction.clobbers.iter().chain(scratch).chain(results).for_each(|home| self.0[home.index()] = Self::UNKNOWN);
    }
}

pub fn improve(lir: &Lir, allocation: &mut Allocation, scratch: [Home; 2]) {
    if allocation.slots == 0 {
        return;
    }
    let nothing = Contents(vec![Contents::UNKNOWN; Home::Slot(allocation.slots).index()]);
    let mut at_ends: Vec<Contents> = Vec::with_capacity(lir.blocks.len());
    let (mut numbers, mut moves) = (0, Vec::with_capacity(allocation.moves.len()));
    let mut move_starts = vec![0];

    for block in &lir.blocks {
        // A loop header has a predecessor that is still to come, of which nothing is known.
        let mut sources = block.predecessors.iter().map(|&from| at_ends.get(from).unwrap_or(&nothing));
        let mut contents = sources.next().unwrap_or(&nothing).clone();
        sources.for_each(|other| contents.meet(other));

        for index in block.instructions.clone() {
            moves.extend(
                allocation.moves_before(index).iter().filter_map(|&step| contents.transfer(step, &mut numbers)),
            );
            move_starts.push(moves.len() as u32);
            let instruction = &lir.instructions[index];
            if instruction.category != Category::Jump {
                let operands = lir.operands_of(index).iter().zip(&allocation.homes[instruction.operands.clone()]);
                let results = operands.filter(|(operand, _)| operand.is_result()).map(|(_, &home)| home);
                contents.forget(instruction, scratch, results);
            }
        }
        at_ends.push(contents);
    }
    (allocation.moves, allocation.move_starts) = (moves, move_starts);
}
