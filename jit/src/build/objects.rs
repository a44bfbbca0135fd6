//! Fields, allocation of instances, and casts.

use bromo_classfile::descriptor;
use bromo_layout::profile::TypeCounts;
use bromo_layout::{BasicType, ClassId, FieldAccess, FieldId};
use bromo_runtime::{KnownClass, SlowPath, TrapReason};

use super::{Builder, Flow};
use crate::ir::{Access, Literal, ObjectType, OnNull, Op, Stamp, Value, Values};

/// A type profile is trusted once it has seen so many objects, or one in every other call of a method with few calls.
const ENOUGH_TO_PREDICT: u64 = 16;

impl Builder<'_> {
    /// What verification guarantees of a variable with this descriptor, which is nothing for an interface.
    pub(super) fn declared_stamp(&self, context: ClassId, descriptor: &[u8]) -> Stamp {
        let ty = descriptor::field_type(descriptor);
        if ty != BasicType::Reference || descriptor == b"Ljava/lang/Object;" {
            return Stamp::of_type(ty);
        }
        let class = self.ir.view.loaded_class(context, descriptor).filter(|class| !class.element().is_interface());
        Stamp::Reference(class.map_or(ObjectType::ANY, ObjectType::subtype_of))
    }

    pub(super) fn get_field(&mut self, index: u16, access: FieldAccess) -> Flow<Value> {
        let field = self.resolved(self.ir.view.resolved_field(self.scope().body, index, access))?;
        let holder = self.holder(field)?;
        let stamp = self.declared_stamp(field.class, field.descriptor.bytes());
        Ok(self.ir.load(Access::field(field), &[holder], stamp))
    }

    pub(super) fn put_field(&mut self, index: u16, access: FieldAccess) -> Flow {
        let field = self.resolved(self.ir.view.resolved_field(self.scope().body, index, access))?;
        let value = self.pop()?;
        let holder = self.holder(field)?;
        let value = self.ir.narrow(value, field.basic_type);
        self.perform(Op::Store(Access::field(field)), &[holder, value]);
        Ok(())
    }

    fn holder(&mut self, field: FieldId) -> Flow<Value> {
        if field.flags.is_static() {
            self.require_initialized(field.class)?;
            return Ok(self.ir.mirror(field.class));
        }
        let object = self.pop()?;
        self.check_not_null(object)?;
        Ok(object)
    }

    /// `class` is initialised.
    pub(super) fn new_instance(&mut self, class: ClassId) -> Flow<Value> {
        self.allocate(Op::New(class), &[], Stamp::instance(class))
    }

    pub(super) fn allocate(&mut self, op: Op, args: &[Value], stamp: Stamp) -> Flow<Value> {
        self.has_allocated = true;
        let state = self.state_before();
        self.attempt(op, args, stamp, state)
    }

    pub(super) fn check_cast(&mut self, index: u16) -> Flow<Value> {
        let object = self.pop()?;
        if let Some(class) = self.class_to_test(object, index)? {
            let passes = self.ir.instance_of(object, class, false, OnNull::True);
            self.check(passes, (TrapReason::Cast, SlowPath::ThrowClassCast), |builder| {
                Values::from_slice(&[builder.ir.class_of(object), builder.ir.graph.constant(Literal::Class(class))])
            })?;
        }
        Ok(object)
    }

    pub(super) fn instance_of(&mut self, index: u16) -> Flow<Value> {
        let object = self.pop()?;
        let Some(class) = self.class_to_test(object, index)? else { return Ok(self.ir.int(0)) };
        let condition = self.ir.instance_of(object, class, false, OnNull::False);
        Ok(self.ir.materialize(condition))
    }

    /// The class of a type test, after any speculation that makes the test cheaper. `None` if the object is null.
    fn class_to_test(&mut self, object: Value, index: u16) -> Flow<Option<ClassId>> {
        let Some(class) = self.ir.view.resolved_class(self.scope().body, index) else {
            // A test of null resolves nothing, however often it runs.
            self.expect_resolution()?;
            let is_null = self.ir.is_null(object);
            return self.guard(is_null, TrapReason::Unresolved).map(|()| None);
        };
        if self.ir.object_type(object).is_instance(class, false).is_some() {
            return Ok(Some(class));
        }
        let Some(seen) = self.type_profile() else { return Ok(Some(class)) };
        if seen.nulls == 0 && self.may_speculate(TrapReason::NullCheck) {
            let is_null = self.ir.is_null(object);
            self.guard(!is_null, TrapReason::NullCheck)?;
        }
        if let ([(only, _)], 0) = (&seen.classes[..], seen.others)
            && only.is_subtype_of(class)
            && !class.has_no_subtypes()
            && self.may_speculate(TrapReason::TypeProfile)
        {
            let is_predicted = self.ir.instance_of(object, *only, true, OnNull::True);
            self.guard(is_predicted, TrapReason::TypeProfile)?;
        }
        Ok(Some(class))
    }

    /// What the current instruction has seen, if that is enough to go by.
    pub(super) fn type_profile(&self) -> Option<TypeCounts> {
        let enough = ENOUGH_TO_PREDICT.min(u64::from(self.scope().invocations()) / 2).max(1);
        self.scope().profile?.types(self.scope().bci).filter(|seen| seen.total() >= enough)
    }

    pub(super) fn array_class(&self, element: BasicType) -> ClassId {
        self.ir.view.known_class(KnownClass::ArrayOf(element))
    }
}
