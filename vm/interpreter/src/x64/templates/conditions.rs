//! The tests of conditional branches. Each leaves the operands in their slots, and returns when the branch is taken.

use bromo_arch::x64::sequences::NanOrder;
use bromo_arch::x64::*;
use bromo_classfile::bytecode::{CompareOp, Condition, Instruction, Kind};

use super::arithmetic::nan_order;
use crate::x64::emitter::Emitter;
use crate::x64::operands::{Value, precision};

impl Emitter<'_> {
    /// `None` if the instruction is no conditional branch.
    pub fn test_branch(&mut self, instruction: &Instruction<'_>) -> Option<Cond> {
        let (condition, right) = match *instruction {
            Instruction::If(condition, _) => (condition, Value::Constant(0)),
            Instruction::IfNull(_) => (Condition::Eq, Value::Constant(0)),
            Instruction::IfNonNull(_) => (Condition::Ne, Value::Constant(0)),
            Instruction::IfIcmp(condition, _) | Instruction::IfAcmp(condition, _) => {
                (condition, self.operands.pop(Kind::Int))
            }
            _ => return None,
        };
        let left = self.operands.pop(Kind::Int);
        self.compare_integers(W32, left, right);
        Some(signed(condition))
    }

    /// A three-way comparison and the branch on its result, as one test. `None` where that takes more than one jump.
    pub fn test_comparison(&mut self, operation: CompareOp, condition: Condition) -> Option<Cond> {
        let kind = operation.kind();
        let Some(nan) = nan_order(operation) else {
            let (left, right) = self.pop_pair(kind);
            self.compare_integers(W64, left, right);
            return Some(signed(condition));
        };
        let taken = match condition {
            Condition::Eq | Condition::Ne => return None,
            Condition::Lt => Cond::Below,
            Condition::Le => Cond::BelowEqual,
            Condition::Gt => Cond::Above,
            Condition::Ge => Cond::AboveEqual,
        };
        // The processor reports NaN as "below", so to have it greater the operands change places.
        let (left, right) = self.pop_pair(kind);
        let (left, right, taken) = match nan {
            NanOrder::Less => (left, right, taken),
            NanOrder::Greater => (right, left, taken.swap()),
        };
        self.spill_all();
        let left = self.in_own_float_register(left, precision(kind));
        let right = self.as_float_operand(right, precision(kind));
        self.asm.ucomis(precision(kind), left, right);
        Some(taken)
    }

    fn compare_integers(&mut self, width: Width, left: Value, right: Value) {
        self.spill_all();
        let left = self.as_register_or_memory(left, width);
        let right = match left {
            RegMem::Reg(_) => self.as_operand(right, width),
            RegMem::Mem(_) => self.as_source(right, width),
        };
        match (left, right) {
            (RegMem::Reg(left), Operand::Imm(0)) => self.asm.test(width, left, left),
            _ => self.asm.cmp(width, left, right),
        }
    }
}

fn signed(condition: Condition) -> Cond {
    match condition {
        Condition::Eq => Cond::Equal,
        Condition::Ne => Cond::NotEqual,
        Condition::Lt => Cond::Less,
        Condition::Ge => Cond::GreaterEqual,
        Condition::Gt => Cond::Greater,
        Condition::Le => Cond::LessEqual,
    }
}
