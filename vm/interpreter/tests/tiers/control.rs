//! Branches, switches, polls and counts.

use std::sync::atomic::Ordering::Relaxed;

use bromo_classfile::bytecode::op::*;
use bromo_runtime::SlowPath;

use crate::program::{Program, Tier, in_each_tier, int};

#[test]
fn a_loop_polls_and_counts() {
    in_each_tier(|machine, tier| {
        let head = [ICONST_0, ILOAD_0, IFLE, 0, 11];
        let body = [ILOAD_0, IADD, IINC, 0, 0xff, GOTO, 0xff, 0xf7, IRETURN];
        let method = Program::new("(I)I").build(machine, tier, &[&head[..], &body].concat());
        method.countdown.store(50, Relaxed);
        machine.block.poll.store(1, Relaxed);
        machine.block.stack_limit.store(usize::MAX, Relaxed);

        assert_eq!(machine.call(method, &[100]), Ok(5050));
        let expected = [SlowPath::MethodEntry, SlowPath::Poll, SlowPath::Hot];
        assert_eq!(*machine.taken.borrow(), expected[..if tier == Tier::UnlinkedBaseline { 2 } else { 3 }]);
        if let Some(profile) = method.profile.load() {
            let counts: Vec<_> = profile.counters.iter().map(|counter| counter.load(Relaxed)).collect();
            assert_eq!((profile.invocations.load(Relaxed), counts), (1, vec![1, 100, 100]));
        }
    });
}

#[test]
fn branches_on_comparisons_respect_nan() {
    in_each_tier(|machine, tier| {
        for (compare, nan) in [(DCMPL, -1), (DCMPG, 1)] {
            for branch in IFEQ..=IFLE {
                let code = [DLOAD_0, DLOAD_2, compare, branch, 0, 5, ICONST_0, IRETURN, ICONST_1, IRETURN];
                let method = Program::new("(DD)Z").build(machine, tier, &code);
                for (left, order) in [(1.0, -1), (2.0, 0), (3.0, 1), (f64::NAN, nan)] {
                    let holds = [order == 0, order != 0, order < 0, order >= 0, order > 0, order <= 0];
                    let taken = machine.call(method, &[f64::to_bits(left), 0, f64::to_bits(2.0)]);
                    assert_eq!(taken, Ok(holds[usize::from(branch - IFEQ)].into()));
                }
            }
        }
    });
}

/// A switch on the argument whose default returns 0, and whose case `i` returns `i + 1`.
fn switch(opcode: u8, keys: &[i32]) -> Vec<u8> {
    let is_table = opcode == TABLESWITCH;
    let words = if is_table { 3 + keys.len() } else { 2 + 2 * keys.len() };
    let offset = |case: usize| (3 + 4 * words + 3 * case) as i32;
    let mut words = vec![offset(0)];
    words.extend(if is_table { vec![keys[0], keys[keys.len() - 1]] } else { vec![keys.len() as i32] });
    for (case, &key) in keys.iter().enumerate() {
        words.extend([key, offset(case + 1)].into_iter().skip(is_table.into()));
    }
    let returns = (0..=keys.len() as u8).flat_map(|case| [BIPUSH, case, IRETURN]);
    [ILOAD_0, opcode, 0, 0].into_iter().chain(words.into_iter().flat_map(i32::to_be_bytes)).chain(returns).collect()
}

#[test]
fn switches_find_their_cases() {
    in_each_tier(|machine, tier| {
        let sparse = [i32::MIN, -9, -2, 0, 3, 4, 8, 11, 12, i32::MAX];
        for (opcode, keys) in [(TABLESWITCH, &[-2, -1, 0, 1][..]), (LOOKUPSWITCH, &sparse), (LOOKUPSWITCH, &[])] {
            let method = Program::new("(I)I").build(machine, tier, &switch(opcode, keys));
            for key in (-12..14).chain([i32::MIN, i32::MAX]) {
                let case = keys.iter().position(|&case| case == key).map_or(0, |index| index + 1);
                assert_eq!(machine.call(method, &[int(key)]), Ok(case as u64));
            }
            if let Some(profile) = method.profile.load() {
                assert!(profile.counters[1..].iter().all(|counter| counter.load(Relaxed) == 1));
            }
        }
    });
}
