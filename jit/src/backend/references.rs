//! Finds where references are at each safepoint.
//!
//! This is liveness over registers and slots, after allocation: a home counts if what it holds will be read as a
//! reference, directly or after moves. So it finds every copy of a value, and no stale one.

use bromo_classfile::bytecode::Kind;
use smallvec::{SmallVec, smallvec};

use super::allocate::Allocation;
use super::lir::{Home, Lir, Nature, Role};

/// The bits of a [`HomeSet`] that stand for registers. The slots follow.
const REGISTER_BITS: usize = 32;

#[derive(Clone, Default, PartialEq)]
pub struct HomeSet(SmallVec<[u64; 2]>);

impl HomeSet {
    fn bit(home: Home) -> Option<(usize, u64)> {
        let index = match home {
            Home::General(number) => usize::from(number),
            Home::Slot(slot) => REGISTER_BITS + slot as usize,
            Home::Float(_) => return None,
        };
        Some((index / 64, 1 << (index % 64)))
    }

    fn insert(&mut self, home: Home) {
        Self::bit(home).into_iter().for_each(|(word, bit)| self.0[word] |= bit);
    }

    /// Whether it was a member.
    fn remove(&mut self, home: Home) -> bool {
        Self::bit(home).is_some_and(|(word, bit)| {
            let was_member = self.0[word] & bit != 0;
            self.0[word] &= !bit;
            was_member
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = Home> {
        let bits = self.0.iter().enumerate().flat_map(|(index, &word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(move |rest| index * 64 + rest.trailing_zeros() as usize)
        });
        bits.map(|bit| bit.checked_sub(REGISTER_BITS).map_or(Home::General(bit as u8), |slot| Home::Slot(slot as u32)))
    }
}

/// By instruction. Only those of safepoints are filled in.
pub fn find(lir: &Lir, allocation: &Allocation) -> Vec<HomeSet> {
    let empty = HomeSet(smallvec![0; (REGISTER_BITS + allocation.slots as usize).div_ceil(64)]);
    let mut at_safepoints = vec![HomeSet::default(); lir.instructions.len()];
    let mut at_starts = vec![empty.clone(); lir.blocks.len()];
    let mut is_stale = vec![true; lir.blocks.len()];
    while is_stale.contains(&true) {
        for (index, block) in lir.blocks.iter().enumerate().rev() {
            if !std::mem::take(&mut is_stale[index]) {
                continue;
            }
            let mut live = empty.clone();
            for &successor in &block.successors {
                live.0.iter_mut().zip(&at_starts[successor].0).for_each(|(word, more)| *word |= more);
            }
            for instruction in block.instructions.clone().rev() {
                step_back(lir, allocation, instruction, &mut live, &mut at_safepoints[instruction]);
            }
            if live != at_starts[index] {
                at_starts[index] = live;
                block.predecessors.iter().for_each(|&predecessor| is_stale[predecessor] = true);
            }
        }
    }
    at_safepoints
}

fn step_back(lir: &Lir, allocation: &Allocation, index: usize, live: &mut HomeSet, at_safepoint: &mut HomeSet) {
    let instruction = &lir.instructions[index];
    let operands = || lir.operands_of(index).iter().zip(&allocation.homes[instruction.operands.clone()]);
    let read = |role: Role, live: &mut HomeSet| {
        let references =
            operands().filter(|(operand, _)| operand.role == role && lir.kinds[operand.variable] == Kind::Reference);
        references.for_each(|(_, &home)| live.insert(home));
    };
    for (_, &home) in operands().filter(|(operand, _)| operand.is_result()) {
        live.remove(home);
    }
    read(Role::LateUse, live);
    if instruction.nature == Nature::Safepoint {
        at_safepoint.clone_from(live);
    }
    read(Role::Use, live);
    for step in allocation.moves_before(index).iter().rev() {
        if live.remove(step.to) {
            live.insert(step.from);
        }
    }
}
