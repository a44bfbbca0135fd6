//! What each instruction needs of the frame, and does to it (JVMS 4.10.1.9).

use super::Hierarchy;
use super::method::{MethodVerifier, Result};
use super::problem::{Problem, Role};
use super::types::{Name, Type};
use crate::bytecode::{self, Instruction, Kind};
use crate::{BasicType, Constant};

impl<H: Hierarchy> MethodVerifier<'_, '_, '_, H> {
    /// Turns the frame before the instruction at hand into the frame after it. Its operands have been checked.
    #[inline]
    pub fn execute(&mut self, instruction: &Instruction<'_>) -> Result<(), H> {
        if let Some(result) = self.consume(instruction)? {
            self.frame.push(result);
        }
        self.require(self.frame.stack.len() <= self.code.max_stack.into(), Problem::StackOverflow)
    }

    /// Does all but push the result.
    #[inline]
    fn consume(&mut self, instruction: &Instruction<'_>) -> Result<Option<Type>, H> {
        use Instruction::*;
        let none = |()| None;
        match *instruction {
            Nop | Goto(_) => Ok(None),
            Const(bytecode::Const::Null) => Ok(Some(Type::Null)),
            Const(constant) => Ok(Some(Type::of(constant.kind()))),
            Ldc(index) | Ldc2(index) => self.constant_type(index).map(Some),

            Load(kind, index) => Ok(Some(self.frame.load(kind, index)?)),
            Store(kind, index) => self.store(kind, index).map(none),
            Iinc(index, _) => Ok(self.frame.load(Kind::Int, index).map(|_| None)?),
            ArrayLoad(element) => {
                self.pop_all(&[Kind::Int])?;
                self.pop_array(element).map(Some)
            }
            ArrayStore(element) => {
                self.pop(Type::of_basic(element), Role::Operand)?;
                self.pop_all(&[Kind::Int])?;
                self.pop_array(element).map(|_| None)
            }
            Stack(op) => Ok(self.frame.shuffle(op).map(none)?),

            Binary(op, kind) if op.is_shift() => self.compute(&[kind, Kind::Int], Type::of(kind)),
            Binary(_, kind) => self.compute(&[kind, kind], Type::of(kind)),
            Neg(kind) => self.compute(&[kind], Type::of(kind)),
            Convert(from, to) => self.compute(&[from], Type::of_basic(to)),
            Compare(op) => self.compute(&[op.kind(), op.kind()], Type::Int),

            If(..) | TableSwitch(_) | LookupSwitch(_) => self.pop_all(&[Kind::Int]).map(none),
            IfIcmp(..) => self.pop_all(&[Kind::Int, Kind::Int]).map(none),
            IfNull(_) | IfNonNull(_) => self.pop_reference().map(|_| None),
            // Only the type checker lets objects be compared or locked before they are initialised.
            IfAcmp(..) if self.infers() => self.pop_all(&[Kind::Reference, Kind::Reference]).map(none),
            MonitorEnter | MonitorExit if self.infers() => self.pop_all(&[Kind::Reference]).map(none),
            IfAcmp(..) => self.pop_reference().and_then(|_| self.pop_reference()).map(|_| None),
            MonitorEnter | MonitorExit => self.pop_reference().map(|_| None),
            Jsr(_) | Ret(_) if !self.infers() => Err(Problem::BadInstruction.into()),
            Jsr(target) => Ok(Some(Type::ReturnAddress(target as u16))),
            Ret(_) => Ok(None),
            Return(kind) => self.leave(kind).map(none),
            Athrow => self.pop(Type::THROWABLE, Role::Thrown).map(|_| None),

            GetStatic(index) => self.field_type(index).map(Some),
            PutStatic(index) => self.field_type(index).and_then(|ty| self.pop(ty, Role::FieldValue)).map(|_| None),
            GetField(index) => self.get_field(index).map(Some),
            PutField(index) => self.put_field(index).map(none),
            Invoke(kind, index) => self.invoke(kind, index),

            New(_) => Ok(Some(Type::Uninitialized(self.bci as u16))),
            NewArray(element) => self.compute(&[Kind::Int], Type::PrimitiveArray { dimensions: 1, element }),
            ANewArray(index) => {
                self.pop_all(&[Kind::Int])?;
                Ok(self.class_operand(index)?.array())
            }
            MultiANewArray(index, count) => {
                (0..count).try_for_each(|_| self.pop_all(&[Kind::Int]))?;
                self.class_operand(index).map(Some)
            }
            ArrayLength => {
                let array = self.pop_reference()?;
                self.require(array == Type::Null || array.dimensions() > 0, Problem::NotAnArray(None))?;
                Ok(Some(Type::Int))
            }
            CheckCast(index) => self.class_operand(index).and_then(|ty| self.compute(&[Kind::Reference], ty)),
            InstanceOf(_) => self.compute(&[Kind::Reference], Type::Int),
        }
    }

    /// Pops initialised values, given from the deepest up.
    #[inline]
    fn pop_all(&mut self, operands: &[Kind]) -> Result<(), H> {
        operands.iter().rev().try_for_each(|&kind| self.pop(Type::of(kind), Role::Operand).map(drop))
    }

    #[inline]
    fn compute(&mut self, operands: &[Kind], result: Type) -> Result<Option<Type>, H> {
        self.pop_all(operands).map(|()| Some(result))
    }

    /// Pops a reference that need not be initialised.
    #[inline]
    pub fn pop_reference(&mut self) -> Result<Type, H> {
        let found = self.frame.pop()?;
        self.require(found.is_reference(), Problem::BadValue { role: Role::Operand, found, expected: Type::OBJECT })?;
        Ok(found)
    }

    /// Pops an array of `element`, and gives the type that its components have on the stack.
    fn pop_array(&mut self, element: BasicType) -> Result<Type, H> {
        let component = match (self.pop_reference()?, element) {
            (Type::Null, BasicType::Reference) => Some(Type::Null),
            (Type::Null, _) => Some(Type::of_basic(element)),
            (array, BasicType::Reference) => array.component(),
            (Type::PrimitiveArray { dimensions: 1, element: BasicType::Boolean }, BasicType::Byte) => Some(Type::Int),
            (array, _) => (array == Type::PrimitiveArray { dimensions: 1, element }).then(|| Type::of_basic(element)),
        };
        component.ok_or(Problem::NotAnArray(Some(element)).into())
    }

    #[inline]
    fn store(&mut self, kind: Kind, index: u16) -> Result<(), H> {
        let value = match (kind, self.frame.stack.last()) {
            (Kind::Reference, Some(Type::ReturnAddress(_))) => self.frame.pop()?,
            (Kind::Reference, _) => self.pop_reference()?,
            _ => self.pop(Type::of(kind), Role::Operand)?,
        };
        self.frame.store(index.into(), value);
        Ok(())
    }

    fn constant_type(&mut self, index: u16) -> Result<Type, H> {
        Ok(match self.class.constant_pool.get(index) {
            Constant::Integer(_) => Type::Int,
            Constant::Float(_) => Type::Float,
            Constant::Long(_) => Type::Long,
            Constant::Double(_) => Type::Double,
            Constant::String { .. } => Type::class(Name::STRING),
            Constant::Class { .. } => Type::class(Name::CLASS),
            Constant::MethodHandle { .. } => Type::class(Name::METHOD_HANDLE),
            Constant::MethodType { .. } => Type::class(Name::METHOD_TYPE),
            _ => self.field_type(index)?,
        })
    }

    fn leave(&mut self, kind: Option<Kind>) -> Result<(), H> {
        let Some(kind) = kind else {
            self.require(self.result.is_none(), Problem::MissingResult)?;
            return self.require(!self.frame.this_uninitialized, Problem::ReturnBeforeSuper);
        };
        let found =
            if kind == Kind::Reference { self.pop_reference()? } else { self.pop(Type::of(kind), Role::Operand)? };
        let expected = self.result.ok_or(Problem::UnexpectedResult)?;
        let fits = self.is_assignable(found, expected)?;
        self.require(fits, Problem::BadValue { role: Role::Result, found, expected })
    }
}
