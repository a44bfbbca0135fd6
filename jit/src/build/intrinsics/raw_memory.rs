//! Unchecked access to memory, as the class library has it in `Unsafe`.

use std::sync::atomic::Ordering;

use bromo_classfile::bytecode::Kind;
use bromo_layout::{Annotations, BasicType, ClassId, ClassKind, FieldId};
use bromo_runtime::Leaf;
use bromo_runtime::intrinsics::{MemoryOperation, UnsafeIntrinsic};

use super::{Builder, Candidate, Expansion};
use crate::build::paths::RARE;
use crate::ir::{Access, Atomic, Callee, Fence, MemoryOrder, Op, Place, Region, Routine, Stamp, Value};

impl Builder<'_> {
    pub(super) fn unsafe_intrinsic(&mut self, operation: UnsafeIntrinsic, candidate: Candidate<'_>) -> Expansion {
        let args = candidate.args.get(1..).unwrap_or_default();
        let result = match operation {
            UnsafeIntrinsic::LoadFence => self.perform(Op::Fence(Fence::Acquire), &[]),
            UnsafeIntrinsic::StoreFence => self.perform(Op::Fence(Fence::Release), &[]),
            UnsafeIntrinsic::StoreStoreFence => self.perform(Op::Fence(Fence::StoreStore), &[]),
            UnsafeIntrinsic::FullFence => self.perform(Op::Fence(Fence::Full), &[]),
            UnsafeIntrinsic::AllocateInstance => return self.allocate_instance(candidate, args[0]),
            UnsafeIntrinsic::CopyMemory => self.perform(Op::CopyMemory, args),
            UnsafeIntrinsic::CopySwapped => self.run(Routine::Leaf(Leaf::CopySwapped), &[], args),
            UnsafeIntrinsic::SetMemory => self.run(Routine::Leaf(Leaf::SetMemory), &[], args),
            UnsafeIntrinsic::Access(operation, ty, order) => match self.raw_access(operation, ty, order, args) {
                Some(result) => result,
                None => return Ok(None),
            },
        };
        self.expand_to(result)
    }

    fn allocate_instance(&mut self, Candidate { method, call, .. }: Candidate<'_>, mirror: Value) -> Expansion {
        let can_allocate = |class: &ClassId| class.allocation_size.load(Ordering::Relaxed) != 0;
        if let Some(class) = self.ir.mirrored_class(mirror).filter(can_allocate) {
            return self.new_instance(class).and_then(|object| self.expand_to(object));
        }
        if !self.may_require() {
            return Ok(None);
        }
        self.require_not_null(mirror)?;
        let class = self.ir.class_in_mirror(mirror);
        let object = self.effect(Op::TryNew, &[class], Stamp::of_type(BasicType::Reference), None);
        let (has_failed, slow) =
            (self.ir.is_null(object), |builder: &mut Self| builder.call_out(Callee::Direct(method), call));
        self.either((has_failed, RARE), slow, |builder| builder.complete(object)).map(Some)
    }

    fn raw_access(
        &mut self,
        operation: MemoryOperation,
        ty: BasicType,
        order: MemoryOrder,
        args: &[Value],
    ) -> Option<Value> {
        let atomic = match operation {
            MemoryOperation::Get => return Some(self.raw_load(ty, args, order)),
            MemoryOperation::Put => return Some(self.raw_store(ty, args, order)),
            // Their bytecode calls the method for the integers of the same size.
            _ if matches!(ty, BasicType::Boolean | BasicType::Char | BasicType::Float | BasicType::Double) => {
                return None;
            }
            MemoryOperation::CompareAndSet => Atomic::CompareAndSet,
            MemoryOperation::CompareAndExchange => Atomic::CompareAndExchange,
            MemoryOperation::GetAndSet => Atomic::Exchange,
            MemoryOperation::GetAndAdd => Atomic::Add,
        };
        let stamp = if atomic == Atomic::CompareAndSet { Stamp::CONDITION } else { Stamp::of_type(ty) };
        Some(self.effect(Op::Atomic(atomic, ty, order), args, stamp, None))
    }

    fn raw_load(&mut self, ty: BasicType, address: &[Value], order: MemoryOrder) -> Value {
        if let Some(field) = self.field_at(ty, address) {
            let declared = Access::field(field);
            let access = if declared.is_plain() { Access { order, ..declared } } else { declared };
            return self.ir.load(access, &address[..1], Stamp::of_type(ty));
        }
        if let Some(constant) = self.stable_static_at(ty, address) {
            return constant;
        }
        let stored_as = if ty == BasicType::Boolean { BasicType::Byte } else { ty };
        let access = Access { place: self.raw_place(ty, address[0]), ty: stored_as, order };
        let value = self.ir.load(access, address, Stamp::of_type(stored_as));
        if ty != BasicType::Boolean {
            return value;
        }
        let is_false = self.ir.is_zero(value);
        self.ir.materialize(!is_false)
    }

    fn raw_store(&mut self, ty: BasicType, args: &[Value], order: MemoryOrder) -> Value {
        let value = self.ir.narrow(args[2], ty);
        match self.field_at(ty, args).filter(|field| (order == MemoryOrder::Volatile) == field.flags.is_volatile()) {
            Some(field) => self.perform(Op::Store(Access { order, ..Access::field(field) }), &[args[0], value]),
            None => {
                let access = Access { place: self.raw_place(ty, args[0]), ty, order };
                self.perform(Op::Store(access), &[args[0], args[1], value])
            }
        }
    }

    /// The field that a constant offset names, as it does in the code of method handles and `VarHandle`s.
    fn field_at(&self, ty: BasicType, address: &[Value]) -> Option<FieldId> {
        let (object, offset) = (self.ir.object_type(address[0]), self.ir.graph.integer(address[1])?);
        let mut fields =
            object.class.filter(|class| object.is_non_null && class.reference_kind.is_none())?.instance_fields();
        fields.find(|field| i64::from(field.offset.0) == offset && field.basic_type == ty)
    }

    /// The value of a static `@Stable` field that has been set.
    fn stable_static_at(&mut self, ty: BasicType, address: &[Value]) -> Option<Value> {
        let (class, offset) = (self.ir.mirrored_class(address[0])?, self.ir.graph.integer(address[1])?);
        let is_there = |field: &FieldId| field.flags.is_static() && i64::from(field.offset.0) == offset;
        let is_stable = |field: &FieldId| field.basic_type == ty && field.annotations.has(Annotations::STABLE);
        let field = class.fields.ids().find(is_there).filter(is_stable)?;
        self.ir.view.constant_field(None, field).map(|constant| self.ir.constant(constant))
    }

    fn raw_place(&self, ty: BasicType, base: Value) -> Place {
        let base = self.ir.object_type(base);
        let holds_data = base.is_null || base.class.is_some_and(|class| class.kind == ClassKind::PrimitiveArray);
        Place::Raw(if holds_data && Kind::of(ty) != Some(Kind::Reference) {
            Region::PrimitiveData
        } else {
            Region::Anywhere
        })
    }
}
