//! Conditional branches and switches, pruned by their profiles.

use bromo_classfile::bytecode::Condition as Test;
use bromo_layout::Bci;
use bromo_runtime::TrapReason;

use super::{Builder, Flow, Stop, until_ended};
use crate::ir::{Exit, Range, Relation, Stamp, Switch, Value};
use crate::reduce::Condition;

/// A path is taken for unreached once its instruction has gone other ways so often.
const ENOUGH_TO_PRUNE: u64 = 48;
/// Without a profile, how likely a branch is to leave a loop.
const LOOP_EXIT: f32 = 0.1;

impl Builder<'_> {
    pub(super) fn test(&mut self, test: Test, left: Value, right: Value) -> Condition {
        match test {
            Test::Eq => self.ir.compare(Relation::Equal, left, right),
            Test::Lt => self.ir.compare(Relation::Less, left, right),
            Test::Gt => self.ir.compare(Relation::Less, right, left),
            Test::Ne | Test::Ge | Test::Le => !self.test(test.negated(), left, right),
        }
    }

    /// A counter of the current instruction.
    pub(super) fn count(&self, index: usize) -> Option<u64> {
        let profile = self.scope().profile?;
        Some(profile.count(profile.site(self.scope().bci)?, index).into())
    }

    fn may_prune(&self, total: u64) -> bool {
        total >= ENOUGH_TO_PRUNE && self.may_speculate(TrapReason::Unreached)
    }

    fn leaves_loop(&self, bci: Bci) -> bool {
        let scope = self.scope();
        let depth = |position: usize| scope.plan.steps.get(position).map(|step| step.loop_depth);
        scope.plan.successor(scope.position, bci).and_then(depth) < depth(scope.position)
    }

    pub(super) fn branch(&mut self, condition: Condition, target: Bci) -> Flow {
        let targets = [target, self.scope().next_bci];
        if let Some(is_taken) = self.ir.truth(condition) {
            return self.jump(targets[usize::from(!is_taken)]);
        }
        let counts = [0, 1].map(|index| self.count(index).unwrap_or(0));
        let total = counts[0] + counts[1];
        let exits = targets.map(|bci| self.leaves_loop(bci));
        let pruned = counts.iter().position(|&count| count == 0).filter(|_| self.may_prune(total));

        // The test of a loop stays a branch, by which the loop is recognised as counted.
        if let Some(side) = pruned.filter(|&side| !exits[side]) {
            self.guard(if side == 0 { !condition } else { condition }, TrapReason::Unreached)?;
            return self.jump(targets[1 - side]);
        }
        let probability = match (total, exits) {
            (0, [true, false]) => LOOP_EXIT,
            (0, [false, true]) => 1.0 - LOOP_EXIT,
            _ => share(counts[0], total, 2),
        };
        for (side, path) in self.split(condition, probability).into_iter().enumerate() {
            if let Some(path) = path {
                self.resume(path);
                self.follow(targets[side], pruned == Some(side))?;
            }
        }
        Err(Stop::Ended)
    }

    fn follow(&mut self, target: Bci, is_pruned: bool) -> Flow {
        let end = if is_pruned { Err(self.deoptimize(TrapReason::Unreached)) } else { self.jump(target) };
        until_ended(end).map(drop)
    }

    pub(super) fn switch(&mut self, key: Value, default: Bci, cases: impl Iterator<Item = (i32, Bci)>) -> Flow {
        let range = self.ir.range(key);
        let mut arms = vec![Arm { target: default, count: self.count(0).unwrap_or(0), keys: range }];
        let mut table = Vec::new();
        for (index, (case, target)) in cases.enumerate().filter(|&(_, (case, _))| range.contains(case.into())) {
            let keys = Range::exactly(case.into());
            let arm = arms.iter().position(|arm| arm.target == target).unwrap_or_else(|| {
                arms.push(Arm { target, count: 0, keys });
                arms.len() - 1
            });
            arms[arm].count += self.count(index + 1).unwrap_or(0);
            arms[arm].keys = arms[arm].keys.union(keys);
            table.extend((arm != 0).then_some((case, arm)));
        }
        if table.is_empty() || range.single().is_some() {
            return self.jump(arms[arms.len() - 1].target);
        }

        let total = arms.iter().map(|arm| arm.count).sum();
        let may_prune = self.may_prune(total);
        let paths: Vec<_> = arms.iter().map(|_| self.new_successor()).collect();
        let targets = paths.iter().map(|path| path.block).collect();
        let probabilities = arms.iter().map(|arm| share(arm.count, total, arms.len())).collect();
        self.set_exit(Exit::Switch(Box::new(Switch { key, cases: table, targets, probabilities })));
        for (arm, path) in arms.iter().zip(paths) {
            self.resume(path);
            self.ir.refine(key, Stamp::Int(arm.keys));
            self.follow(arm.target, may_prune && arm.count == 0)?;
        }
        Err(Stop::Ended)
    }
}

/// The cases of a switch that have one target.
struct Arm {
    target: Bci,
    count: u64,
    keys: Range,
}

/// The probability of one of so many `ways`, which is never quite zero or one.
pub fn share(count: u64, total: u64, ways: usize) -> f32 {
    ((count as f32 + 1.0 / ways as f32) / (total as f32 + 1.0)).clamp(1e-6, 1.0 - 1e-6)
}
