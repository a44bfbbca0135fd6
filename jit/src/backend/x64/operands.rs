//! Declaring the operands of the next instruction, and finding their registers later.

use std::ops::Index;

use bromo_arch::x64::sequences::root_cell;
use bromo_arch::x64::{self, Assembler, F32, F64, Precision, Reg, VectorWidth, W32, W64, Width, Xmm};
use bromo_classfile::bytecode::Kind;

use super::lowering::Lowering;
use crate::backend::lir::{Constraint, Home, Operand, Role, Variable};
use crate::ir::{Literal, Stamp, Value};

/// An operand in a general register, by its index in the instruction.
#[derive(Clone, Copy)]
pub struct Gpr(u8);

/// One in a float register.
#[derive(Clone, Copy)]
pub struct Fpr(u8);

/// A register, or a constant that fits into the instruction.
#[derive(Clone, Copy)]
pub enum Source {
    Register(Gpr),
    Immediate(i32),
}

/// The homes of one instruction's operands.
#[derive(Clone, Copy)]
pub struct Homes<'a>(pub &'a [Home]);

impl Index<Gpr> for Homes<'_> {
    type Output = Reg;

    fn index(&self, operand: Gpr) -> &Reg {
        match self.0[usize::from(operand.0)] {
            Home::General(number) => &Reg::ALL[usize::from(number)],
            other => unreachable!("{other:?} breaks a register constraint"),
        }
    }
}

impl Index<Fpr> for Homes<'_> {
    type Output = Xmm;

    fn index(&self, operand: Fpr) -> &Xmm {
        match self.0[usize::from(operand.0)] {
            Home::Float(number) => &Xmm::ALL[usize::from(number)],
            other => unreachable!("{other:?} breaks a register constraint"),
        }
    }
}

impl Homes<'_> {
    pub fn get(self, source: Source) -> x64::Operand {
        match source {
            Source::Register(register) => self[register].into(),
            Source::Immediate(number) => number.into(),
        }
    }
}

/// Puts a constant in a general register; a float as its bits. Changes the flags.
pub fn load_literal(a: &mut Assembler, register: Reg, literal: Literal) {
    let bits = match literal {
        Literal::Object(object, _) => return a.mov(W32, register, root_cell(object.0)),
        Literal::Int(number) => u64::from(number as u32),
        Literal::Long(number) => number as u64,
        Literal::Float(bits) => bits.into(),
        Literal::Double(bits) => bits,
        Literal::Null => 0,
        Literal::Class(class) => class.bits().into(),
    };
    if bits == 0 { a.xor(W32, register, register) } else { a.mov(W64, register, bits) }
}

impl Lowering<'_> {
    pub(super) fn width(&self, value: Value) -> Width {
        if matches!(self.graph.kind(value), Kind::Long | Kind::Double) { W64 } else { W32 }
    }

    pub(super) fn precision(&self, value: Value) -> Precision {
        if self.width(value) == W64 { F64 } else { F32 }
    }

    pub(super) fn is_float(&self, value: Value) -> bool {
        matches!(self.graph.kind(value), Kind::Float | Kind::Double)
    }

    /// The variable that holds `value`. A constant gets a new one each time, loaded just before the next instruction.
    pub(super) fn variable(&mut self, value: Value) -> Variable {
        match self.graph.literal(value) {
            Some(literal) => self.aside(|this| this.materialize(literal, this.graph.kind(value))),
            None => self.variables[value].unwrap_or_else(|| self.new_variable(value)),
        }
    }

    fn new_variable(&mut self, value: Value) -> Variable {
        let stamp = self.graph[value].stamp;
        if let Stamp::Vector(bytes) = stamp {
            self.lir.vector_size = self.lir.vector_size.max(VectorWidth::holding(bytes.into()).bytes());
        }
        *self.variables[value].insert(self.lir.kinds.push(stamp.kind().unwrap_or(Kind::Double)))
    }

    /// Lowers other instructions, which come before the one whose operands are being declared.
    pub(super) fn aside<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let declared = std::mem::take(&mut self.operands);
        let result = lower(self);
        self.operands = declared;
        result
    }

    fn materialize(&mut self, literal: Literal, kind: Kind) -> Variable {
        let variable = self.lir.kinds.push(kind);
        let index = self.declare(variable, Role::Result, Constraint::Register);
        match literal {
            Literal::Float(0) | Literal::Double(0) => self.pure(move |a, r| a.xorps(r[Fpr(index)], r[Fpr(index)])),
            Literal::Float(bits) => self.pure(move |a, r| a.load_float(r[Fpr(index)], bits.into())),
            Literal::Double(bits) => self.pure(move |a, r| a.load_float(r[Fpr(index)], bits)),
            _ => self.pure(move |a, r| load_literal(a, r[Gpr(index)], literal)),
        }
        variable
    }

    /// Operands that generators name come before those of frame states, so their indices are small.
    pub(super) fn declare(&mut self, variable: Variable, role: Role, constraint: Constraint) -> u8 {
        self.operands.push(Operand { variable, role, constraint });
        (self.operands.len() - 1) as u8
    }

    fn operand(&mut self, value: Value, role: Role, constraint: Constraint) -> u8 {
        let variable = self.variable(value);
        self.declare(variable, role, constraint)
    }

    pub(super) fn read(&mut self, value: Value) -> Gpr {
        Gpr(self.operand(value, Role::Use, Constraint::Register))
    }

    /// In a register that no result or clobber shares.
    pub(super) fn read_late(&mut self, value: Value) -> Gpr {
        Gpr(self.operand(value, Role::LateUse, Constraint::Register))
    }

    pub(super) fn read_in(&mut self, value: Value, register: Reg) {
        self.operand(value, Role::Use, Constraint::Fixed(register.number()));
    }

    pub(super) fn read_float(&mut self, value: Value) -> Fpr {
        Fpr(self.operand(value, Role::Use, Constraint::Register))
    }

    pub(super) fn read_float_in(&mut self, value: Value, register: Xmm) {
        self.operand(value, Role::Use, Constraint::Fixed(register.number()));
    }

    pub(super) fn immediate(&self, value: Value) -> Option<i32> {
        match self.graph.literal(value)? {
            Literal::Null => Some(0),
            Literal::Class(class) => Some(class.bits() as i32),
            _ => self.graph.integer(value)?.try_into().ok(),
        }
    }

    pub(super) fn source(&mut self, value: Value) -> Source {
        self.immediate(value).map_or_else(|| Source::Register(self.read(value)), Source::Immediate)
    }

    pub(super) fn write(&mut self, value: Value) -> Gpr {
        Gpr(self.operand(value, Role::Result, Constraint::Register))
    }

    /// In a register that no other operand shares.
    pub(super) fn write_early(&mut self, value: Value) -> Gpr {
        Gpr(self.operand(value, Role::EarlyResult, Constraint::Register))
    }

    pub(super) fn write_in(&mut self, value: Value, register: Reg) {
        self.operand(value, Role::Result, Constraint::Fixed(register.number()));
    }

    pub(super) fn write_early_in(&mut self, value: Value, register: Reg) -> Gpr {
        Gpr(self.operand(value, Role::EarlyResult, Constraint::Fixed(register.number())))
    }

    /// A register that holds `input` before, and `value` after.
    pub(super) fn update(&mut self, input: Value, value: Value) -> Gpr {
        let Gpr(index) = self.read(input);
        Gpr(self.operand(value, Role::Result, Constraint::SameAs(index)))
    }

    pub(super) fn write_float(&mut self, value: Value) -> Fpr {
        Fpr(self.operand(value, Role::Result, Constraint::Register))
    }

    pub(super) fn write_float_in(&mut self, value: Value, register: Xmm) {
        self.operand(value, Role::Result, Constraint::Fixed(register.number()));
    }

    pub(super) fn update_float(&mut self, input: Value, value: Value) -> Fpr {
        Fpr(self.update(input, value).0)
    }

    pub(super) fn temporary(&mut self) -> Gpr {
        let variable = self.lir.kinds.push(Kind::Long);
        Gpr(self.declare(variable, Role::EarlyResult, Constraint::Register))
    }

    pub(super) fn temporary_in(&mut self, register: Reg) {
        let variable = self.lir.kinds.push(Kind::Long);
        self.declare(variable, Role::EarlyResult, Constraint::Fixed(register.number()));
    }

    pub(super) fn float_temporary(&mut self) -> Fpr {
        let variable = self.lir.kinds.push(Kind::Double);
        Fpr(self.declare(variable, Role::EarlyResult, Constraint::Register))
    }

    /// The variable with the bits of `value` in a general register, which is how floats are passed.
    pub(super) fn bits_of(&mut self, value: Value) -> Variable {
        if !self.is_float(value) {
            return self.variable(value);
        }
        self.aside(|this| {
            let (bits, width, float) = (this.lir.kinds.push(Kind::Long), this.width(value), this.read_float(value));
            let result = Gpr(this.declare(bits, Role::Result, Constraint::Register));
            this.pure(move |a, r| a.mov_from_xmm(width, r[result], r[float]));
            bits
        })
    }

    pub(super) fn read_bits(&mut self, value: Value) -> Gpr {
        let bits = self.bits_of(value);
        Gpr(self.declare(bits, Role::Use, Constraint::Register))
    }

    /// Declares that the bits of `value` arrive in `register`. [`Self::receive`] must follow the instruction.
    pub(super) fn write_bits_in(&mut self, value: Value, register: Reg) -> Variable {
        let bits = if self.is_float(value) { self.lir.kinds.push(Kind::Long) } else { self.variable(value) };
        self.declare(bits, Role::Result, Constraint::Fixed(register.number()));
        bits
    }

    pub(super) fn receive(&mut self, value: Value, bits: Variable) {
        if self.is_float(value) {
            let (width, bits) = (self.width(value), Gpr(self.declare(bits, Role::Use, Constraint::Register)));
            let result = self.write_float(value);
            self.pure(move |a, r| a.mov_to_xmm(width, r[result], r[bits]));
        }
    }
}
