//! Exits, guards and polls.

use bromo_arch::x64::sequences::{RESULT, thread};
use bromo_arch::x64::{Cond, Mem, Reg, Scale, W32, W64};
use bromo_runtime::{Resumption, SlowPath};
use smallvec::SmallVec;

use super::SCRATCH;
use super::emitter::{Emitter, Site};
use super::lowering::{Lowering, NullCheck};
use crate::backend::lir::{Category, Constraint, Registers, Role, Variable};
use crate::ir::{Block, Exit, Literal, Op, Relation, Speculation, Switch, Value};

/// So many cases are tested one by one.
const MAX_LINEAR_CASES: usize = 3;
/// A table may have this many entries for each case.
const MAX_TABLE_SPARSENESS: i64 = 6;
/// A case with this share is tested before the rest.
const DOMINANT_SHARE: f32 = 0.6;

impl Lowering<'_> {
    /// Gives what a jump passes.
    pub(super) fn exit(&mut self, block: Block) -> SmallVec<[Variable; 4]> {
        let (exit, none) = (&self.graph[block].exit, Registers::default());
        if !matches!(exit, Exit::Branch { .. }) {
            self.check_null_now();
        }
        match *exit {
            Exit::Unreachable => self.finish(Category::Exit, none, |_, _| {}),
            Exit::Goto(target, ref args) => {
                let (target, args) = (self.cfg.position(target), args.iter().map(|&arg| self.variable(arg)).collect());
                self.finish(Category::Jump, none, move |a, _| a.jump_to(target));
                return args;
            }
            Exit::Branch { condition, targets, .. } => {
                let absorbed = self.absorb_null_check(self.object_tested(condition, Some(block)));
                let (test, targets) =
                    (self.test(condition, Some(block)), targets.map(|target| self.cfg.position(target)));
                let fault = self.fault_site(absorbed);
                self.finish(Category::Exit, none, move |a, r| {
                    a.may_fault(fault);
                    let cond = test.emit(a, r);
                    a.branch_to(cond, targets);
                });
            }
            Exit::Switch(ref switch) => self.switch(switch),
            Exit::Return(result) => {
                if let Some(bits) = result.map(|value| self.bits_of(value)) {
                    self.declare(bits, Role::Use, Constraint::Fixed(RESULT.number()));
                }
                self.finish(Category::Exit, none, |a, _| a.leave_method());
            }
            Exit::Unwind(exception) => {
                let exception = self.read(exception);
                self.finish(Category::Exit, none, move |a, r| {
                    a.call_slow_path(SlowPath::Unwind, &[r[exception].into()])
                });
            }
        }
        SmallVec::new()
    }

    fn switch(&mut self, switch: &Switch) {
        let target = |index: usize| self.cfg.position(switch.targets[index]);
        let cases: Vec<_> = switch.cases.iter().map(|&(key, index)| (key, target(index))).collect();
        let dominant = switch.cases.iter().find(|&&(_, index)| switch.probabilities[index] >= DOMINANT_SHARE);
        let (dominant, default) = (dominant.map(|&(key, index)| (key, target(index))), target(0));
        let (key, temp) = (self.read(switch.key), self.temporary());
        self.finish(Category::Exit, Registers::default(), move |a, r| {
            if let Some(case) = dominant.filter(|_| cases.len() > 1) {
                test_case(a, r[key], case);
            }
            dispatch(a, [r[key], r[temp]], &cases, default);
        });
    }

    pub(super) fn guard(&mut self, value: Value, expected: bool, speculation: Speculation) {
        let (node, state) = (&self.graph[value], self.state_of(value));
        let condition = &self.graph[node.args[0]];
        let tests_null = condition.op == Op::Compare(Relation::Equal)
            && self.graph.literal(condition.args[1]) == Some(Literal::Null);
        let absorbed = self.absorb_null_check(self.object_tested(node.args[0], node.block));
        if tests_null && !expected {
            self.null_check = Some(NullCheck { object: condition.args[0], state, speculation });
            return;
        }
        let test = self.test(node.args[0], node.block);
        let (fault, site) = (self.fault_site(absorbed), self.trap(state, speculation));
        self.effect(move |a, r| {
            a.may_fault(fault);
            let (cond, trap) = (test.emit(a, r), a.trap(site));
            a.jcc(if expected { cond.negate() } else { cond }, trap);
        });
    }

    /// Takes over the pending null check if it is of `object`, which the next instruction reads first; else makes it
    /// now.
    pub(super) fn absorb_null_check(&mut self, object: Option<Value>) -> Option<NullCheck> {
        let absorbed = self.null_check.take_if(|check| Some(check.object) == object);
        self.check_null_now();
        absorbed
    }

    pub(super) fn fault_site(&mut self, check: Option<NullCheck>) -> Option<Site> {
        check.map(|check| self.trap(check.state, check.speculation))
    }

    pub(super) fn check_null_now(&mut self) {
        if let Some(check) = self.null_check.take() {
            let (object, site) = (self.read(check.object), self.trap(check.state, check.speculation));
            self.effect(move |a, r| {
                let trap = a.trap(site);
                a.test(W32, r[object], r[object]);
                a.jcc(Cond::ZERO, trap);
            });
        }
    }

    pub(super) fn deoptimize(&mut self, value: Value, speculation: Speculation) {
        let site = self.trap(self.state_of(value), speculation);
        self.effect(move |a, _| a.call_runtime(SlowPath::Deoptimize, &[], site));
    }

    pub(super) fn stress(&mut self, value: Value, period: u32, speculation: Speculation) {
        let site = self.trap(self.state_of(value), speculation);
        self.effect(move |a, _| {
            let trap = a.out_of_line(move |a, _| {
                a.mov(W32, thread::STRESS_COUNTDOWN, period.min(i32::MAX as u32));
                a.call_runtime(SlowPath::Deoptimize, &[], site);
            });
            a.sub(W32, thread::STRESS_COUNTDOWN, 1);
            a.jcc(Cond::Sign, trap);
        });
    }

    pub(super) fn poll(&mut self, value: Value) {
        let site = self.safepoint(value, Resumption::Reexecute);
        self.finish(Category::Safepoint, Registers::default(), move |a, _| {
            a.with_slow_path(|a, slow| a.poll(slow), move |a, _| a.call_runtime(SlowPath::Poll, &[], site));
        });
    }
}

/// A key, and the block that it selects.
type Case = (i32, usize);

fn test_case(a: &mut Emitter<'_>, key: Reg, (value, block): Case) {
    let target = a.label_of(block);
    a.cmp(W32, key, value);
    a.jcc(Cond::Equal, target);
}

/// Searches the cases by halves, down to runs that are short or dense.
fn dispatch(a: &mut Emitter<'_>, [key, temp]: [Reg; 2], cases: &[Case], default: usize) {
    let otherwise = a.label_of(default);
    if cases.len() <= MAX_LINEAR_CASES {
        for &case in cases {
            test_case(a, key, case);
        }
        return a.jmp(otherwise);
    }
    let (low, high) = (cases[0].0, cases[cases.len() - 1].0);
    let span = i64::from(high) - i64::from(low);
    if span > MAX_TABLE_SPARSENESS * cases.len() as i64 {
        let ((lower, upper), above) = (cases.split_at(cases.len() / 2), a.new_label());
        a.cmp(W32, key, upper[0].0);
        a.jcc(Cond::GreaterEqual, above);
        dispatch(a, [key, temp], lower, default);
        a.bind(above);
        return dispatch(a, [key, temp], upper, default);
    }

    let mut targets = vec![otherwise; span as usize + 1];
    for &(value, block) in cases {
        targets[value.abs_diff(low) as usize] = a.label_of(block);
    }
    let table = a.out_of_line(move |a, _| {
        let base = a.here();
        for target in targets {
            a.jump_table_entry(target, base);
        }
    });
    a.lea(W32, SCRATCH, Mem::base(key, low.wrapping_neg()));
    a.cmp(W32, SCRATCH, span);
    a.jcc(Cond::Above, otherwise);
    a.lea_label(temp, table);
    a.movsxd(SCRATCH, Mem::indexed(temp, SCRATCH, Scale::X4, 0));
    a.add(W64, SCRATCH, temp);
    a.jmp(SCRATCH);
}
