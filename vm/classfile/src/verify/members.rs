//! The instructions that use fields and call methods.

use super::Hierarchy;
use super::method::{MethodVerifier, Result};
use super::problem::{Problem, Role};
use super::types::Type;
use crate::Constant;
use crate::bytecode::{self, Instruction, InvokeKind};

/// The indices that a member reference leads to.
#[derive(Clone, Copy)]
pub(super) struct Member {
    /// 0 for a dynamic constant or call site.
    pub class: u16,
    pub name: u16,
    pub descriptor: u16,
}

impl<H: Hierarchy> MethodVerifier<'_, '_, '_, H> {
    #[inline]
    pub fn member_operand(&self, index: u16) -> Result<Member, H> {
        let pool = &self.class.constant_pool;
        let (class, name_and_type) = match pool.get(index) {
            Constant::Fieldref { class, name_and_type }
            | Constant::Methodref { class, name_and_type }
            | Constant::InterfaceMethodref { class, name_and_type } => (class, name_and_type),
            Constant::Dynamic { name_and_type, .. } | Constant::InvokeDynamic { name_and_type, .. } => {
                (0, name_and_type)
            }
            _ => (0, 0),
        };
        match pool.get(name_and_type) {
            Constant::NameAndType { name, descriptor } => Ok(Member { class, name, descriptor }),
            _ => Err(self.bad_constant(index).into()),
        }
    }

    /// The type of a field or of a dynamic constant.
    #[inline]
    pub fn field_type(&mut self, index: u16) -> Result<Type, H> {
        let descriptor = self.member_operand(index)?.descriptor;
        Ok(self.lattice.field_type(&self.class.constant_pool, descriptor))
    }

    /// The class that an instance field is looked up in.
    #[inline]
    fn field_owner(&mut self, index: u16) -> Result<Type, H> {
        let owner = self.class_operand(self.member_operand(index)?.class)?;
        self.require(owner.dimensions() == 0, Problem::BadConstantType(index))?;
        Ok(owner)
    }

    pub fn get_field(&mut self, index: u16) -> Result<Type, H> {
        let owner = self.field_owner(index)?;
        let object = self.pop(owner, Role::FieldOwner)?;
        self.check_protected(index, object)?;
        self.field_type(index)
    }

    pub fn put_field(&mut self, index: u16) -> Result<(), H> {
        let (owner, value) = (self.field_owner(index)?, self.field_type(index)?);
        self.pop(value, Role::FieldValue)?;
        // A constructor may set the fields of its own class before it calls another.
        let is_early = self.frame.stack.last() == Some(&Type::UninitializedThis);
        if is_early && owner == self.lattice.current && self.declares_field(self.member_operand(index)?) {
            self.frame.pop()?;
            return Ok(());
        }
        let object = self.pop(owner, Role::FieldOwner)?;
        self.check_protected(index, object)
    }

    fn declares_field(&self, member: Member) -> bool {
        let text = |name, descriptor| (self.class.utf8(name), self.class.utf8(descriptor));
        self.class.fields.iter().any(|field| text(field.name, field.descriptor) == text(member.name, member.descriptor))
    }

    /// Pops the arguments and the receiver, and gives the type of the result.
    pub fn invoke(&mut self, kind: InvokeKind, index: u16) -> Result<Option<Type>, H> {
        let member = self.member_operand(index)?;
        let signature = self.lattice.signature(&self.class.constant_pool, member.descriptor);
        for position in signature.parameters.rev() {
            self.pop(self.lattice.parsed(position), Role::Argument)?;
        }
        match kind {
            InvokeKind::Static | InvokeKind::Dynamic => {}
            InvokeKind::Special if self.class.utf8(member.name) == b"<init>" => self.initialize(index, member.class)?,
            InvokeKind::Special => _ = self.pop(self.lattice.current, Role::Receiver)?,
            InvokeKind::Virtual | InvokeKind::Interface => {
                let owner = self.class_operand(member.class)?;
                let receiver = self.pop(owner, Role::Receiver)?;
                // Arrays override the protected `Object.clone` with a public one.
                let is_array_clone = receiver.dimensions() > 0 && self.class.utf8(member.name) == b"clone";
                if kind == InvokeKind::Virtual && !is_array_clone {
                    self.check_protected(index, receiver)?;
                }
            }
        }
        Ok(signature.result)
    }

    /// Calls the constructor at `index`, which initialises every copy of its receiver.
    fn initialize(&mut self, index: u16, class: u16) -> Result<(), H> {
        let owner = self.class_operand(class)?;
        let receiver = self.pop_reference()?;
        let initialized = match receiver {
            Type::UninitializedThis => {
                let is_super = self.class.constant_pool.class_name(class) == self.class.super_name();
                self.require(is_super || owner == self.lattice.current, Problem::WrongInit)?;
                self.frame.this_uninitialized = false;
                self.lattice.current
            }
            Type::Uninitialized(bci) => {
                let Some((Instruction::New(created), _)) = bytecode::decode(self.code.bytecode, bci.into()) else {
                    return Err(Problem::InitOfInitialized.into());
                };
                let created = self.class_operand(created)?;
                self.require(created == owner, Problem::WrongInit)?;
                self.check_protected(index, created)?;
                created
            }
            _ => return Err(Problem::InitOfInitialized.into()),
        };
        self.frame.replace(|ty| ty == receiver, initialized);
        Ok(())
    }

    /// A protected member of a superclass in another package may be used only on objects of the current class.
    #[inline]
    fn check_protected(&mut self, index: u16, object: Type) -> Result<(), H> {
        let current = self.lattice.current;
        let member = || self.class.constant_pool.member(index);
        if object == current || !member().is_some_and(|member| self.lattice.needs_protected_check(member)) {
            return Ok(());
        }
        // `Object` is assignable to every interface, which must not open its protected methods to them.
        let is_allowed = object != Type::OBJECT && self.is_assignable(object, current)?;
        self.require(is_allowed, Problem::ProtectedAccess)
    }
}
