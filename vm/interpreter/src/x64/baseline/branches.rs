//! Branches and switches in baseline code.

use bromo_arch::x64::sequences::thread;
use bromo_arch::x64::*;
use bromo_classfile::bytecode::{CompareOp, Instruction, Instructions, Kind, LookupSwitch, TableSwitch};
use bromo_layout::Bci;
use bromo_runtime::SlowPath;

use super::Compiler;
use crate::x64::{SCRATCH, SPARE};

const TAKEN: usize = 0;
const NOT_TAKEN: usize = 1;

/// So few cases are tested one after the other.
const LINEAR_SEARCH: usize = 4;

impl Compiler<'_> {
    fn label_of(&self, target: Bci) -> Option<Label> {
        self.blocks.containing(target).map(|block| self.labels[block])
    }

    /// Whether a jump to `target` has nothing to count and no poll.
    fn is_plain_jump(&self, target: Bci) -> bool {
        self.profile.is_none() && target > self.bci
    }

    pub(super) fn compare(&mut self, operation: CompareOp, rest: &mut Instructions<'_>) -> Option<()> {
        if let Some((bci, Instruction::If(condition, target))) = rest.clone().next()
            && let Some(taken) = self.emitter.test_comparison(operation, condition)
        {
            rest.next();
            self.move_to(bci);
            return self.branch(taken, target);
        }
        self.emitter.compare(operation);
        Some(())
    }

    pub(super) fn branch(&mut self, taken: Cond, target: Bci) -> Option<()> {
        if self.is_plain_jump(target) {
            let target = self.label_of(target)?;
            self.asm().jcc(taken, target);
            return Some(());
        }
        let not_taken = self.asm().new_label();
        self.asm().jcc_short(taken.negate(), not_taken);
        self.count(TAKEN);
        self.jump(target)?;
        self.asm().bind(not_taken);
        self.count(NOT_TAKEN);
        Some(())
    }

    pub(super) fn goto(&mut self, target: Bci) -> Option<()> {
        self.emitter.spill_all();
        self.count(0);
        self.jump(target)
    }

    /// The operands are in their slots.
    fn jump(&mut self, target: Bci) -> Option<()> {
        let (label, source) = (self.label_of(target)?, self.bci);
        if target > source {
            self.asm().jmp(label);
            return Some(());
        }
        self.move_to(target);
        self.count_down(true);
        self.asm().cmp(W32, thread::POLL, 0);
        self.asm().jcc(Cond::Equal, label);
        self.emitter.store_position();
        self.asm().call_slow_path(SlowPath::Poll, &[]);
        self.asm().jmp(label);
        self.move_to(source);
        Some(())
    }

    pub(super) fn table_switch(&mut self, switch: TableSwitch<'_>) -> Option<()> {
        let key = self.operands_for_switch();
        self.with_edges(switch.default(), switch.targets(), |asm, default, cases| {
            let table = asm.new_label();
            asm.mov(W32, SPARE, key);
            asm.sub(W32, SPARE, switch.low());
            asm.cmp(W32, SPARE, cases.len());
            asm.jcc(Cond::AboveEqual, default);
            asm.lea_label(SCRATCH, table);
            asm.movsxd(SPARE, Mem::indexed(SCRATCH, SPARE, Scale::X4, 0));
            asm.add(W64, SPARE, SCRATCH);
            asm.jmp(SPARE);
            asm.bind(table);
            for &case in cases.iter() {
                asm.jump_table_entry(case, table);
            }
        })
    }

    pub(super) fn lookup_switch(&mut self, switch: LookupSwitch<'_>) -> Option<()> {
        let key = self.operands_for_switch();
        self.with_edges(switch.default(), switch.cases().map(|(_, target)| target), |asm, default, labels| {
            let cases: Vec<_> = switch.cases().map(|(value, _)| value).zip(labels.iter().copied()).collect();
            search(asm, key, &cases, default);
        })
    }

    /// Pops the key, and puts the other operands in their slots.
    fn operands_for_switch(&mut self) -> Reg {
        let key = self.emitter.operands.pop(Kind::Int);
        self.emitter.spill_all();
        self.emitter.in_register(key, W32)
    }

    /// Gives `select` a label for the default and for each case, and then emits the counts and polls behind them.
    fn with_edges(
        &mut self,
        default: Bci,
        cases: impl Iterator<Item = Bci>,
        select: impl FnOnce(&mut Assembler, Label, &[Label]),
    ) -> Option<()> {
        let targets: Vec<_> = [default].into_iter().chain(cases).collect();
        let mut labels = Vec::with_capacity(targets.len());
        for &target in &targets {
            labels.push(if self.is_plain_jump(target) { self.label_of(target)? } else { self.asm().new_label() });
        }
        select(self.asm(), labels[0], &labels[1..]);
        for (counter, (target, label)) in targets.into_iter().zip(labels).enumerate() {
            if !self.is_plain_jump(target) {
                self.asm().bind(label);
                self.count(counter);
                self.jump(target)?;
            }
        }
        Some(())
    }
}

/// Bisects `cases`, which are in order of key.
fn search(asm: &mut Assembler, key: Reg, cases: &[(i32, Label)], default: Label) {
    if cases.len() <= LINEAR_SEARCH {
        for &(value, case) in cases {
            asm.cmp(W32, key, value);
            asm.jcc(Cond::Equal, case);
        }
        return asm.jmp(default);
    }
    let (lower, upper) = cases.split_at(cases.len() / 2);
    let in_upper = asm.new_label();
    asm.cmp(W32, key, upper[0].0);
    asm.jcc(Cond::GreaterEqual, in_upper);
    search(asm, key, lower, default);
    asm.bind(in_upper);
    search(asm, key, upper, default);
}
