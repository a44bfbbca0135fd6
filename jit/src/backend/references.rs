//! Finds where references are at each safepoint.
//!
//! This is liveness over registers and slots, after allocation: a home counts if what it holds will be read as a
//! reference, directly or after moves. So it finds every copy of a value, and no stale one.

use bromo_classfile::bytecode::Kind;
use smallvec::{SmallVec, smallvec};

use super::allocate::Allocation;
use super::lir::{Category, Home, Lir, Role, bits};

#[derive(Clone, Default, PartialEq)]
pub struct HomeSet(SmallVec<[u64; 2]>);

impl HomeSet {
    fn insert(&mut self, home: Home) {
        self.0[home.index() / 64] |= 1 << (home.index() % 64);
    }

    /// Whether it was a member.
    fn remove(&mut self, home: Home) -> bool {
        let (word, bit) = (&mut self.0[home.index() / 64], 1 << (home.index() % 64));
        std::mem::replace(word, *word & !bit) & bit != 0
    }

    pub fn iter(&self) -> impl Iterator<Item = Home> {
        let words = self.0.iter().enumerate();
        words.flat_map(|(index, &word)| bits(word).map(move |bit| Home::from_index(index * 64 + bit)))
    }
}

/// By instruction. Only those of safepoints are filled in.
pub fn find(lir: &Lir, allocation: &Allocation) -> Vec<HomeSet> {
    let empty = HomeSet(smallvec![0; Home::Slot(allocation.slots).index().div_ceil(64)]);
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
                for (word, more) in live.0.iter_mut().zip(&at_starts[successor].0) {
                    *word |= more;
                }
            }
            for instruction in block.instructions.clone().rev() {
                step_back(lir, allocation, instruction, &mut live, &mut at_safepoints[instruction]);
            }
            if live != at_starts[index] {
                at_starts[index] = live;
                for &predecessor in &block.predecessors {
                    is_stale[predecessor] = true;
                }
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
    if instruction.category == Category::Safepoint {
        at_safepoint.clone_from(live);
    }
    read(Role::Use, live);
    for step in allocation.moves_before(index).iter().rev() {
        if live.remove(step.to) {
            live.insert(step.from);
        }
    }
}
