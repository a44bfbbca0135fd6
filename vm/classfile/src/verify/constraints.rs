//! Static constraints (JVMS 4.9.1): what must hold even of unreachable code.

use super::Hierarchy;
use super::method::{MethodVerifier, Result};
use super::problem::Problem;
use super::types::Type;
use crate::bytecode::{self, Instruction, InvokeKind};
use crate::{Constant, Handler, Version, descriptor, tag};

impl<H: Hierarchy> MethodVerifier<'_, '_, '_, H> {
    pub fn find_instructions(&mut self) -> Result<(), H> {
        let code = self.code.bytecode;
        while (self.bci as usize) < code.len() {
            self.starts.insert(self.bci as usize);
            self.bci += bytecode::length(code, self.bci).ok_or(Problem::BadInstruction)?;
        }
        self.bci = 0;
        Ok(())
    }

    pub fn starts_instruction(&self, bci: u32) -> bool {
        self.starts.contains(bci as usize)
    }

    fn ends_instruction(&self, bci: u32) -> bool {
        self.starts_instruction(bci) || bci as usize == self.code.bytecode.len()
    }

    pub fn check_handlers(&mut self) -> Result<(), H> {
        for Handler { start, end, handler, catch_type } in self.code.handlers() {
            self.require(self.starts_instruction(start), Problem::BadHandler("start_pc", start))?;
            self.require(self.ends_instruction(end), Problem::BadHandler("end_pc", end))?;
            self.require(self.starts_instruction(handler), Problem::BadHandler("handler_pc", handler))?;
            let caught = self.caught_type(catch_type);
            let is_throwable = self.is_assignable(caught, Type::THROWABLE)?;
            self.require(is_throwable, Problem::CatchOfNonThrowable(handler))?;
        }
        Ok(())
    }

    pub fn caught_type(&mut self, catch_type: u16) -> Type {
        self.lattice.class_type(&self.class.constant_pool, catch_type).unwrap_or(Type::THROWABLE)
    }

    pub fn check_variable_ranges(&self) -> Result<(), H> {
        self.code.local_variables.iter().try_for_each(|variable| {
            let (start, length) = (variable.start_pc, variable.length);
            self.require(self.starts_instruction(start.into()), Problem::BadVariableRange("start_pc", start))?;
            let end = u32::from(start) + u32::from(length);
            self.require(self.ends_instruction(end), Problem::BadVariableRange("length", length))
        })
    }

    /// Checks the operands of the instruction at hand, apart from branch targets.
    #[inline]
    pub fn check_operands(&mut self, instruction: &Instruction<'_>) -> Result<(), H> {
        use Instruction::*;
        match *instruction {
            Load(kind, index) | Store(kind, index) => self.check_local(index, kind.slots()),
            Iinc(index, _) | Ret(index) => self.check_local(index, 1),
            Ldc(index) => self.check_loadable(index, 1),
            Ldc2(index) => self.check_loadable(index, 2),
            TableSwitch(_) => self.check_padding(),
            LookupSwitch(switch) => {
                self.check_padding()?;
                self.require(switch.cases().is_sorted_by(|a, b| a.0 < b.0), Problem::UnsortedSwitch)
            }
            GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) => {
                self.check_constant(index, self.tag(index) == tag::FIELDREF)
            }
            Invoke(kind, index) => self.check_invoke(kind, index),
            CheckCast(index) | InstanceOf(index) => self.class_operand(index).map(drop),
            New(index) => {
                let class = self.class_operand(index)?;
                self.require(class.dimensions() == 0, Problem::NewOfArray)
            }
            ANewArray(index) => {
                let component = self.class_operand(index)?;
                self.require(component.array().is_some(), Problem::TooManyDimensions)
            }
            MultiANewArray(index, count) => {
                let array = self.class_operand(index)?;
                self.require((1..=array.dimensions()).contains(&count), Problem::BadDimensionCount(count))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn check_local(&self, index: u16, slots: usize) -> Result<(), H> {
        self.require(usize::from(index) + slots <= self.code.max_locals.into(), Problem::BadLocalIndex)
    }

    fn check_padding(&self) -> Result<(), H> {
        let first = self.bci as usize + 1;
        let is_zero = self.code.bytecode[first..first.next_multiple_of(4)].iter().all(|&byte| byte == 0);
        self.require(is_zero || self.class.version.major >= Version::JAVA_7, Problem::NonzeroPadding)
    }

    #[inline]
    fn tag(&self, index: u16) -> u8 {
        self.class.constant_pool.get(index).tag()
    }

    #[inline]
    fn check_constant(&self, index: u16, suits: bool) -> Result<(), H> {
        if suits { Ok(()) } else { Err(self.bad_constant(index).into()) }
    }

    #[cold]
    pub fn bad_constant(&self, index: u16) -> Problem {
        let in_range = (1..self.class.constant_pool.entries().len()).contains(&index.into());
        if in_range { Problem::BadConstantType(index) } else { Problem::BadConstantIndex(index) }
    }

    #[inline]
    pub fn class_operand(&mut self, index: u16) -> Result<Type, H> {
        self.lattice.class_type(&self.class.constant_pool, index).ok_or_else(|| self.bad_constant(index).into())
    }

    fn check_loadable(&self, index: u16, slots: usize) -> Result<(), H> {
        let pool = &self.class.constant_pool;
        let is_too_new =
            matches!(pool.get(index), Constant::Class { .. }) && self.class.version.major < Version::JAVA_5;
        self.check_constant(index, !is_too_new && pool.loadable_type(index).is_some_and(|ty| ty.slots() == slots))
    }

    fn check_invoke(&mut self, kind: InvokeKind, index: u16) -> Result<(), H> {
        let suits = match (kind, self.tag(index)) {
            (InvokeKind::Virtual | InvokeKind::Special | InvokeKind::Static, tag::METHODREF)
            | (InvokeKind::Interface, tag::INTERFACE_METHODREF)
            | (InvokeKind::Dynamic, tag::INVOKE_DYNAMIC) => true,
            (InvokeKind::Special | InvokeKind::Static, tag::INTERFACE_METHODREF) => {
                self.class.version.major >= Version::JAVA_8
            }
            _ => false,
        };
        self.check_constant(index, suits)?;

        let member = self.member_operand(index)?;
        let extra_operands = || [3, 4].map(|offset| self.code.bytecode[self.bci as usize + offset]);
        match kind {
            InvokeKind::Interface => {
                let [count, zero] = extra_operands();
                let slots = 1 + descriptor::parameter_slots(self.class.utf8(member.descriptor));
                self.require(usize::from(count) == slots, Problem::BadInterfaceCount)?;
                self.require(zero == 0, Problem::NonzeroInterfaceOperand)?;
            }
            InvokeKind::Dynamic => self.require(extra_operands() == [0, 0], Problem::NonzeroDynamicOperands)?,
            _ => {}
        }
        match self.class.utf8(member.name) {
            b"<init>" if kind == InvokeKind::Special => Ok(()),
            [b'<', ..] => Err(Problem::CallToInternalMethod.into()),
            _ if kind == InvokeKind::Special => self.check_special_class(index, member.class),
            _ => Ok(()),
        }
    }

    /// `invokespecial` calls a method of the current class, of a superclass, or of a direct superinterface.
    fn check_special_class(&mut self, index: u16, class: u16) -> Result<(), H> {
        let name = self.class.constant_pool.class_name(class).unwrap_or_default();
        if name == self.class.name() || Some(name) == self.class.super_name() {
            return Ok(());
        }
        if self.infers() && self.class.version.major < Version::JAVA_8 {
            return self.require(self.lattice.superclass_named(name).is_some(), Problem::BadSpecialClass);
        }
        if self.class.interface_names().any(|interface| interface == name) {
            return Ok(());
        }
        let owner = self.class_operand(class)?;
        let is_supertype = self.is_assignable(self.lattice.current, owner)?;
        self.require(is_supertype, Problem::BadSpecialClass)?;
        self.require(self.tag(index) == tag::METHODREF, Problem::IndirectSuperinterface)
    }
}
