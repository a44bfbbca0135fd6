//! Arithmetic, conversions and three-way comparisons.

use bromo_arch::x64::sequences::NanOrder;
use bromo_arch::x64::*;
use bromo_classfile::bytecode::{BinaryOp, CompareOp, Kind};
use bromo_layout::BasicType;
use bromo_runtime::{Leaf, SlowPath};

use super::load_typed;
use crate::x64::emitter::Emitter;
use crate::x64::operands::{Value, precision, width};

impl Emitter<'_> {
    pub fn binary(&mut self, operation: BinaryOp, kind: Kind) {
        use BinaryOp::*;
        let is_float = matches!(kind, Kind::Float | Kind::Double);
        match operation {
            Add if is_float => self.float_binary(FloatOp::Add, kind),
            Sub if is_float => self.float_binary(FloatOp::Sub, kind),
            Mul if is_float => self.float_binary(FloatOp::Mul, kind),
            Div if is_float => self.float_binary(FloatOp::Div, kind),
            Rem if is_float => self.float_remainder(kind),
            Add => self.integer_binary(AluOp::Add, kind),
            Sub => self.integer_binary(AluOp::Sub, kind),
            And => self.integer_binary(AluOp::And, kind),
            Or => self.integer_binary(AluOp::Or, kind),
            Xor => self.integer_binary(AluOp::Xor, kind),
            Mul => self.multiply(kind),
            Div => self.divide(kind, RAX),
            Rem => self.divide(kind, RDX),
            Shl => self.shift(ShiftOp::Shl, kind),
            Shr => self.shift(ShiftOp::Sar, kind),
            Ushr => self.shift(ShiftOp::Shr, kind),
        }
    }

    /// Pops two operands, and returns them in their order.
    pub(super) fn pop_pair(&mut self, kind: Kind) -> (Value, Value) {
        let right = self.operands.pop(kind);
        (self.operands.pop(kind), right)
    }

    /// As [`pop_pair`](Self::pop_pair), but with the operand first that is cheaper to overwrite.
    fn pop_commuting_pair(&mut self, kind: Kind) -> (Value, Value) {
        match self.pop_pair(kind) {
            (left @ Value::Constant(_), right) | (left @ Value::Memory(..), right @ Value::Register(_)) => {
                (right, left)
            }
            pair => pair,
        }
    }

    fn integer_binary(&mut self, operation: AluOp, kind: Kind) {
        let (left, right) = if operation == AluOp::Sub { self.pop_pair(kind) } else { self.pop_commuting_pair(kind) };
        let result = self.in_own_register(left, width(kind));
        let right = self.as_operand(right, width(kind));
        self.asm.alu(operation, width(kind), result, right);
        self.operands.push_register(kind, result);
    }

    fn multiply(&mut self, kind: Kind) {
        let (left, right) = self.pop_commuting_pair(kind);
        let result = self.in_own_register(left, width(kind));
        match self.as_operand(right, width(kind)) {
            Operand::Imm(factor) => self.asm.imul_imm(width(kind), result, result, factor as i32),
            Operand::Reg(factor) => self.asm.imul(width(kind), result, factor),
            Operand::Mem(factor) => self.asm.imul(width(kind), result, factor),
        }
        self.operands.push_register(kind, result);
    }

    /// `result` is RAX for the quotient, or RDX for the remainder.
    fn divide(&mut self, kind: Kind, result: Reg) {
        self.reserve(&[RAX, RDX]);
        let (left, right) = self.pop_pair(kind);
        let divisor = self.in_register(right, width(kind));
        self.load(RAX, left, width(kind));
        if !matches!(right, Value::Constant(1..)) {
            self.asm.test(width(kind), divisor, divisor);
            self.throw_if(Cond::ZERO, SlowPath::ThrowDivisionByZero, &[]);
        }
        self.asm.divide(width(kind), divisor);
        self.operands.push_register(kind, result);
    }

    fn shift(&mut self, operation: ShiftOp, kind: Kind) {
        if !matches!(self.operands.top(), Some(Value::Constant(_))) {
            self.reserve(&[RCX]);
        }
        let count = match self.operands.pop(Kind::Int) {
            Value::Constant(count) => ShiftCount::Imm((count as u32 % width(kind).bits()) as u8),
            count => {
                self.load(RCX, count, W32);
                ShiftCount::Cl
            }
        };
        let value = self.operands.pop(kind);
        let result = self.in_own_register(value, width(kind));
        self.asm.shift(operation, width(kind), result, count);
        self.operands.push_register(kind, result);
    }

    fn float_binary(&mut self, operation: FloatOp, kind: Kind) {
        let precision = precision(kind);
        let (left, right) = self.pop_pair(kind);
        let result = self.in_own_float_register(left, precision);
        let right = self.as_float_operand(right, precision);
        self.asm.float(operation, precision, result, right);
        self.operands.push(kind, Value::Float(result, precision));
    }

    fn float_remainder(&mut self, kind: Kind) {
        let precision = precision(kind);
        self.spill_all();
        let (left, right) = self.pop_pair(kind);
        self.load_float(XMM0, left, precision);
        self.load_float(XMM1, right, precision);
        self.asm.call_leaf(if precision == F32 { Leaf::FloatRemainder } else { Leaf::DoubleRemainder });
        self.operands.push(kind, Value::Float(XMM0, precision));
    }

    pub fn negate(&mut self, kind: Kind) {
        let value = self.operands.pop(kind);
        let result = self.in_own_register(value, width(kind));
        match kind {
            Kind::Float | Kind::Double => self.asm.btc(width(kind), result, width(kind).bits() - 1),
            _ => self.asm.neg(width(kind), result),
        }
        self.operands.push_register(kind, result);
    }

    pub fn convert(&mut self, from: Kind, to: BasicType) {
        let kind = Kind::of(to).unwrap_or(Kind::Int);
        let value = self.operands.pop(from);
        let result = match (from, kind) {
            (Kind::Int | Kind::Long, Kind::Int | Kind::Long) => {
                let (source, result) = (self.as_register_or_memory(value, width(from)), self.temp());
                match to {
                    BasicType::Long => self.asm.movsxd(result, source),
                    _ => load_typed(&mut self.asm, to, result, source),
                }
                Value::Register(result)
            }
            (Kind::Int | Kind::Long, _) => {
                let (source, result) = (self.as_register_or_memory(value, width(from)), self.float_temp());
                // The conversion would wait for the old contents.
                self.asm.xorps(result, result);
                self.asm.cvtsi2s(precision(kind), width(from), result, source);
                Value::Float(result, precision(kind))
            }
            (_, Kind::Int | Kind::Long) => {
                let (source, result) = (self.in_own_float_register(value, precision(from)), self.temp());
                self.asm.float_to_integer(width(kind), precision(from), result, source);
                Value::Register(result)
            }
            _ => {
                let result = self.in_own_float_register(value, precision(from));
                match precision(from) {
                    F32 => self.asm.cvtss2sd(result, result),
                    F64 => self.asm.cvtsd2ss(result, result),
                }
                Value::Float(result, precision(kind))
            }
        };
        self.operands.push(kind, result);
    }

    pub fn compare(&mut self, operation: CompareOp) {
        let kind = operation.kind();
        let (left, right) = self.pop_pair(kind);
        let result = self.temp();
        match nan_order(operation) {
            Some(nan) => {
                let [left, right] = [left, right].map(|value| self.in_own_float_register(value, precision(kind)));
                self.asm.compare_floats(precision(kind), nan, result, left, right);
            }
            None => {
                let (left, right) = (self.in_register(left, W64), self.as_operand(right, W64));
                self.asm.compare_longs(result, left, right);
            }
        }
        self.operands.push_register(Kind::Int, result);
    }
}

/// `None` for `lcmp`.
pub(super) fn nan_order(operation: CompareOp) -> Option<NanOrder> {
    match operation {
        CompareOp::Lcmp => None,
        CompareOp::Fcmpl | CompareOp::Dcmpl => Some(NanOrder::Less),
        CompareOp::Fcmpg | CompareOp::Dcmpg => Some(NanOrder::Greater),
    }
}
