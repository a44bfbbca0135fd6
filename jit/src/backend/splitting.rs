//! Gives hot loops variables of their own.
//!
//! No register survives a Java call, and the allocator soon gives up on a variable that lives across several: it then
//! reloads it at every use, even in a loop that makes no call. Copies at the loop's borders keep the two lives apart.

use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::lir::{Category, Constraint, Instruction, Lir, Operand, Registers, Role, Variable};

/// A copy to make at the end of a block.
struct Copy {
    block: usize,
    from: Variable,
    to: Variable,
}

/// `loops` are spans of blocks, none within another.
pub fn isolate_loops(lir: &mut Lir, loops: &[Range<usize>]) {
    let has_call = |lir: &Lir, block: usize| {
        lir.instructions[lir.blocks[block].instructions.clone()].iter().any(Instruction::is_call)
    };
    if loops.is_empty() || !(0..lir.blocks.len()).any(|block| has_call(lir, block)) {
        return;
    }
    let mut copies = Vec::new();
    for span in loops {
        if span.clone().all(|block| lir.blocks[block].is_cold || !has_call(lir, block)) {
            isolate(lir, span, &mut copies);
        }
    }
    copies.sort_by_key(|copy| copy.block);
    insert(lir, &copies);
}

fn isolate(lir: &mut Lir, span: &Range<usize>, copies: &mut Vec<Copy>) {
    let Some(&preheader) = lir.blocks[span.start].predecessors.iter().find(|from| !span.contains(from)) else { return };
    let mut own = EntitySet::new();
    for block in &lir.blocks[span.clone()] {
        let operands = block.instructions.clone().flat_map(|instruction| lir.operands_of(instruction));
        own.extend(operands.filter(|operand| operand.is_result()).map(|operand| operand.variable));
        own.extend(block.params.iter().copied());
    }
    let Lir { kinds, blocks, instructions, operands, .. } = lir;
    let mut copy = |block: usize, from: Variable| {
        let to = kinds.push(kinds[from]);
        copies.push(Copy { block, from, to });
        to
    };

    // Frame states go on naming the original, which may well be in memory.
    let mut renamed = SecondaryMap::<Variable, Option<Variable>>::new();
    let hot = blocks[span.clone()].iter().filter(|block| !block.is_cold);
    for instruction in hot.flat_map(|block| &instructions[block.instructions.clone()]) {
        for Operand { variable, constraint, .. } in &mut operands[instruction.operands.clone()] {
            if *constraint != Constraint::Anywhere && !own.contains(*variable) {
                *variable = *renamed[*variable].get_or_insert_with(|| copy(preheader, *variable));
            }
        }
    }

    // The allocator joins what a jump passes with the parameter that takes it.
    for (index, block) in blocks.iter_mut().enumerate().filter(|(index, _)| !span.contains(index)) {
        for arg in block.args.iter_mut().filter(|arg| index == preheader || own.contains(**arg)) {
            *arg = copy(index, *arg);
        }
    }
}

fn insert(lir: &mut Lir, mut copies: &[Copy]) {
    let old = std::mem::take(&mut lir.instructions);
    for (index, block) in lir.blocks.iter_mut().enumerate() {
        let (start, exit) = (lir.instructions.len(), block.instructions.end - 1);
        lir.instructions.extend_from_slice(&old[block.instructions.start..exit]);
        while let Some((copy, rest)) = copies.split_first().filter(|(copy, _)| copy.block == index) {
            let operands = lir.operands.len()..lir.operands.len() + 2;
            lir.operands.push(Operand { variable: copy.from, role: Role::Use, constraint: Constraint::Anywhere });
            lir.operands.push(Operand { variable: copy.to, role: Role::Result, constraint: Constraint::Register });
            lir.instructions.push(Instruction {
                passes_vectors: false,
                operands,
                clobbers: Registers::default(),
                category: Category::Copy,
                generator: None,
            });
            copies = rest;
        }
        lir.instructions.push(old[exit].clone());
        block.instructions = start..lir.instructions.len();
    }
}
