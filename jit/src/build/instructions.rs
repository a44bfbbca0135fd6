//! What each instruction does.

use bromo_classfile::bytecode::{BinaryOp, CompareOp, Const, Instruction, Kind};
use bromo_layout::FieldAccess;
use bromo_runtime::{Constant, KnownClass};

use super::{Builder, Flow};
use crate::ir::{Binary, Op, Unary, Value};

impl Builder<'_> {
    pub(super) fn execute(&mut self, instruction: Instruction<'_>) -> Flow {
        use Instruction::*;
        match instruction {
            Nop => Ok(()),
            Store(_, local) => self.pop().map(|value| self.set_local(local, value)),
            Iinc(local, step) => self.increment(local, step),
            Stack(op) => self.shuffle(op),
            ArrayStore(element) => self.store_element(element),
            PutStatic(index) => self.put_field(index, FieldAccess::PutStatic),
            PutField(index) => self.put_field(index, FieldAccess::PutField),
            Invoke(kind, index) => self.invoke(kind, index),
            MonitorEnter => self.pop().and_then(|object| self.monitor_enter(object)),
            MonitorExit => self.pop().and_then(|object| self.monitor_exit(object)),

            If(test, target) => {
                let (value, zero) = (self.pop()?, self.ir.int(0));
                let condition = self.test(test, value, zero);
                self.branch(condition, target)
            }
            IfIcmp(test, target) | IfAcmp(test, target) => {
                let (left, right) = self.pop_pair()?;
                let condition = self.test(test, left, right);
                self.branch(condition, target)
            }
            IfNull(target) | IfNonNull(target) => {
                let is_null = self.pop().map(|object| self.ir.is_null(object))?;
                self.branch(if matches!(instruction, IfNull(_)) { is_null } else { !is_null }, target)
            }
            Goto(target) => self.jump(target),
            TableSwitch(table) => self.pop().and_then(|key| self.switch(key, table.default(), table.cases())),
            LookupSwitch(table) => self.pop().and_then(|key| self.switch(key, table.default(), table.cases())),
            Return(kind) => kind.map(|_| self.pop()).transpose().and_then(|result| self.leave_method(result)),
            Athrow => self.pop().and_then(|exception| self.throw(exception)),

            _ => self.evaluate(instruction).map(|result| self.push(result)),
        }
    }

    /// The instructions that push one value.
    fn evaluate(&mut self, instruction: Instruction<'_>) -> Flow<Value> {
        use Instruction::*;
        let (view, body) = (self.ir.view, self.scope().body);
        match instruction {
            Const(constant) => Ok(self.ir.constant(immediate(constant))),
            Ldc(index) | Ldc2(index) => {
                self.resolved(view.resolved_constant(body, index)).map(|constant| self.ir.constant(constant))
            }
            Load(_, local) => self.local(local),
            Binary(op, kind) => self.arithmetic(op, kind),
            Neg(_) => self.pop().map(|value| self.ir.pure(Op::Unary(Unary::Neg), &[value])),
            Convert(_, to) => self.pop().map(|value| self.ir.convert(value, to)),
            Compare(op) => {
                let unordered = if matches!(op, CompareOp::Fcmpg | CompareOp::Dcmpg) { 1 } else { -1 };
                self.pop_pair().map(|(left, right)| self.ir.pure(Op::Order { unordered }, &[left, right]))
            }
            GetStatic(index) => self.get_field(index, FieldAccess::GetStatic),
            GetField(index) => self.get_field(index, FieldAccess::GetField),
            ArrayLoad(element) => self.load_element(element),
            ArrayLength => {
                let array = self.pop()?;
                self.check_not_null(array)?;
                Ok(self.ir.length(array))
            }
            New(index) => {
                let is_usable = |&class: &_| view.is_initialized(class) || view.must_test_initialization(class);
                let class = self.resolved(view.resolved_class(body, index).filter(is_usable))?;
                self.require_initialized(class)?;
                self.new_instance(class)
            }
            NewArray(element) => self.new_array(view.known_class(KnownClass::ArrayOf(element)), 1),
            ANewArray(index) => {
                let class = view.resolved_class(body, index).and_then(|element| element.array_class.load());
                self.resolved(class).and_then(|class| self.new_array(class, 1))
            }
            MultiANewArray(index, dimensions) => {
                self.resolved(view.resolved_class(body, index)).and_then(|class| self.new_array(class, dimensions))
            }
            CheckCast(index) => self.check_cast(index),
            InstanceOf(index) => self.instance_of(index),
            _ => Err(self.give_up("it has subroutines")),
        }
    }

    fn increment(&mut self, local: u16, step: i16) -> Flow {
        let sum = self.ir.binary_with(Binary::Add, self.local(local)?, step.into());
        self.set_local(local, sum);
        Ok(())
    }

    fn arithmetic(&mut self, op: BinaryOp, kind: Kind) -> Flow<Value> {
        let (left, right) = self.pop_pair()?;
        match (op, kind) {
            (BinaryOp::Rem, Kind::Float | Kind::Double) => return self.float_remainder(kind, left, right),
            (BinaryOp::Div | BinaryOp::Rem, Kind::Int | Kind::Long) => self.check_divisor(right)?,
            _ => {}
        }
        Ok(self.ir.binary(operation(op), left, right))
    }
}

fn immediate(constant: Const) -> Constant {
    match constant {
        Const::Null => Constant::Null,
        Const::Int(number) => Constant::Int(number),
        Const::Long(number) => Constant::Long(number),
        Const::Float(number) => Constant::Float(number),
        Const::Double(number) => Constant::Double(number),
    }
}

fn operation(op: BinaryOp) -> Binary {
    match op {
        BinaryOp::Add => Binary::Add,
        BinaryOp::Sub => Binary::Sub,
        BinaryOp::Mul => Binary::Mul,
        BinaryOp::Div => Binary::Div,
        BinaryOp::Rem => Binary::Rem,
        BinaryOp::Shl => Binary::Shl,
        BinaryOp::Shr => Binary::Shr,
        BinaryOp::Ushr => Binary::Ushr,
        BinaryOp::And => Binary::And,
        BinaryOp::Or => Binary::Or,
        BinaryOp::Xor => Binary::Xor,
    }
}
