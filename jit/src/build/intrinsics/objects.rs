//! `Object`, `Class`, `Thread`, references, and what method handles ask of a compiler.

use std::mem::offset_of;

use bromo_layout::{AccessFlags, Annotations, BasicType, Class, ClassId, ClassKind, FieldId, Header, MethodId};
use bromo_runtime::intrinsics::{ClassIntrinsic, ThreadIntrinsic};
use bromo_runtime::{Intrinsic, KnownClass, Leaf};

use super::{Builder, Call, Candidate, Expansion, Flow, Outcomes};
use crate::build::paths::RARE;
use crate::ir::{Access, Binary, Callee, ObjectType, OnNull, Op, Place, Region, Relation, Routine, Stamp, Value};
use crate::reduce::Condition;

impl Builder<'_> {
    pub(super) fn object_intrinsic(&mut self, intrinsic: Intrinsic, candidate: Candidate<'_>) -> Expansion {
        let Candidate { method, call, args, .. } = candidate;
        let result = match intrinsic {
            Intrinsic::ConstructObject => return self.construct_object(method, call).map(Some),
            Intrinsic::GetClass => {
                let class = self.ir.class_of(args[0]);
                self.ir.mirror_of(class)
            }
            Intrinsic::ObjectHashCode => return self.identity_hash(method, call).map(Some),
            Intrinsic::Clone => {
                return self.clone_array(args[0])?.map_or_else(|| self.clone_instance(candidate), Ok).map(Some);
            }
            Intrinsic::CallerClass => match self.inlined_caller() {
                Some(class) => self.ir.mirror(class),
                None => return Ok(None),
            },
            Intrinsic::IdentityHashCode => {
                let (is_null, zero) = (self.ir.is_null(args[0]), self.ir.int(0));
                let hash = |builder: &mut Self| builder.identity_hash(method, call);
                return self.either((is_null, RARE), |builder| builder.complete(zero), hash).map(Some);
            }
            Intrinsic::ArrayCopy => return self.array_copy(candidate).map(Some),
            Intrinsic::NewArray if self.may_require() => self.reflective_array(args[0], args[1])?,
            Intrinsic::ArrayLength if self.may_require() => {
                self.require_not_null(args[0])?;
                return self.reflective_length(candidate);
            }
            Intrinsic::NoOperation => return self.complete(None).map(Some),
            Intrinsic::Thread(ThreadIntrinsic::Current) if !self.may_change_thread() => {
                let thread = ObjectType::subtype_of(self.ir.view.known_class(KnownClass::Thread)).non_null();
                self.ir.load(Access::plain(Place::CurrentThread, BasicType::Reference), &[], Stamp::Reference(thread))
            }
            Intrinsic::Thread(ThreadIntrinsic::SpinWait) => self.perform(Op::SpinWait, &[]),
            Intrinsic::Thread(ThreadIntrinsic::HoldsLock) if self.may_require() => {
                return self.holds_lock(candidate).map(Some);
            }
            Intrinsic::ReachabilityFence if self.ir.object_type(args[0]).is_null => {
                return self.complete(None).map(Some);
            }
            Intrinsic::ReachabilityFence => self.perform(Op::KeepReachable, args),
            Intrinsic::ReferenceGet(field) => {
                let access = Access::plain(Place::Referent(field), BasicType::Reference);
                self.ir.load(access, args, Stamp::of_type(BasicType::Reference))
            }
            Intrinsic::RefersTo(field) => self.refers_to(field, args),
            Intrinsic::ReferenceClear(field) => self.clear_referent(field, args[0]),
            Intrinsic::CheckIndex if self.may_require() => {
                self.require_not_negative(args[1])?;
                let is_inside = self.ir.compare(Relation::Below, args[0], args[1]);
                self.require(is_inside)?;
                args[0]
            }
            Intrinsic::IsCompileConstant => self.ir.int(self.ir.graph.literal(args[0]).is_some().into()),
            Intrinsic::Identity => args[0],
            _ => return Ok(None),
        };
        self.expand_to(result)
    }

    /// The method's own entry registers an object that has a finalizer.
    fn construct_object(&mut self, method: MethodId, call: &Call) -> Flow<Outcomes> {
        let class = self.ir.class_of(call.args[0]);
        let has_finalizer = self.class_word(class, offset_of!(Class, has_finalizer), BasicType::Boolean, |class| {
            class.has_finalizer.into()
        });
        let register = |builder: &mut Self| builder.call_out(Callee::Direct(method), call);
        self.either((self.ir.condition(has_finalizer), RARE), register, |builder| builder.complete(None))
    }

    /// Elsewhere the current thread is a constant, even if a virtual thread moves to another carrier.
    fn may_change_thread(&self) -> bool {
        self.scopes.iter().any(|scope| scope.body.annotations.has(Annotations::CHANGES_CURRENT_THREAD))
    }

    /// The class of the method that has called the current one, if that is inlined too.
    fn inlined_caller(&self) -> Option<ClassId> {
        let mut callers = self.scopes.iter().rev().skip(1).map(|scope| scope.body);
        callers.find(|&body| !self.ir.view.passes_calls_on(body)).map(|body| body.class)
    }

    /// The collector must hear of a new `Reference`, so those are left to the method, as are arrays of unknown type.
    fn clone_instance(&mut self, Candidate { method, call, args, .. }: Candidate<'_>) -> Flow<Outcomes> {
        let mut outcomes = Outcomes::new();
        let known =
            self.ir.object_type(args[0]).class.filter(|class| class.super_class.is_some() && !class.is_interface());
        if let Some(bound) = known.filter(|class| class.is_cloneable && class.reference_kind.is_none()) {
            let class = self.ir.class_of(args[0]);
            let copy = self.effect(Op::TryNew, &[class], Stamp::Reference(ObjectType::subtype_of(bound)), None);
            let has_failed = self.ir.is_null(copy);
            self.fork(!has_failed, 1.0 - RARE, |builder| {
                let size = builder.load_metadata(class, offset_of!(Class, instance_size), BasicType::Int);
                builder.perform(Op::CopyInstance, &[args[0], copy, size]);
                builder.complete(copy).map(|copied| outcomes = copied)
            })?;
        }
        outcomes.extend(self.call_out(Callee::Direct(method), call)?);
        Ok(outcomes)
    }

    /// Reads the hash from the header. `method` assigns one if there is none yet.
    fn identity_hash(&mut self, method: MethodId, call: &Call) -> Flow<Outcomes> {
        let address = [call.args[0], self.ir.long(Header::HASH_OFFSET.into())];
        let hash = self.ir.load(Access::plain(Place::Raw(Region::Anywhere), BasicType::Int), &address, Stamp::INT);
        let is_missing = self.ir.is_zero(hash);
        self.either(
            (is_missing, 0.01),
            |builder| builder.call_out(Callee::Direct(method), call),
            |builder| builder.complete(hash),
        )
    }

    /// A virtual call of `Object.hashCode`, which is not made if the receiver inherits that method.
    pub(in crate::build) fn virtual_hash_code(&mut self, method: MethodId, call: &Call) -> Flow<Outcomes> {
        let class = self.ir.class_of(call.args[0]);
        let entry = Class::VTABLE_OFFSET + size_of::<MethodId>() * usize::from(method.body().vtable_index);
        let (selected, inherited) =
            (self.load_metadata(class, entry, BasicType::Int), self.ir.int(method.bits() as i32));
        let is_inherited = self.ir.compare(Relation::Equal, selected, inherited);
        let overridden = |builder: &mut Self| builder.call_out(Callee::Virtual(method), call);
        self.either((is_inherited, 0.4), |builder| builder.identity_hash(method, call), overridden)
    }

    /// The referent is only compared, so it need not be kept alive.
    fn refers_to(&mut self, field: FieldId, args: &[Value]) -> Value {
        let address = [args[0], self.ir.long(field.offset.0.into())];
        let access = Access::plain(Place::Raw(Region::Anywhere), BasicType::Reference);
        let referent = self.ir.load(access, &address, Stamp::of_type(BasicType::Reference));
        self.ir.pure(Op::Compare(Relation::Equal), &[referent, args[1]])
    }

    /// Null is stored as an int, which takes no barrier.
    fn clear_referent(&mut self, field: FieldId, reference: Value) -> Value {
        let args = [reference, self.ir.long(field.offset.0.into()), self.ir.int(0)];
        self.perform(Op::Store(Access::plain(Place::Raw(Region::Anywhere), BasicType::Int)), &args)
    }

    fn holds_lock(&mut self, Candidate { method, call, args }: Candidate<'_>) -> Flow<Outcomes> {
        self.require_not_null(args[0])?;
        let answer = self.run(Routine::Leaf(Leaf::HoldsLock), &[], args);
        let is_unknown = self.ir.is_negative(answer);
        let search = |builder: &mut Self| builder.call_out(Callee::Direct(method), call);
        self.either((is_unknown, RARE), search, |builder| builder.complete(answer))
    }

    pub(super) fn class_intrinsic(
        &mut self,
        query: ClassIntrinsic,
        Candidate { method, args, .. }: Candidate<'_>,
    ) -> Expansion {
        // A library that answers in Java reads a field of the mirror, which takes one load less.
        if query != ClassIntrinsic::Cast && !method.flags().is_native() {
            return Ok(None);
        }
        let class = self.ir.class_in_mirror(args[0]);
        let result = match query {
            ClassIntrinsic::IsInstance => self.ir.pure(Op::InstanceOfDynamic(OnNull::False), &[args[1], class]),
            ClassIntrinsic::Cast if self.may_require() => {
                let passes = self.ir.pure(Op::InstanceOfDynamic(OnNull::True), &[args[1], class]);
                self.require(self.ir.condition(passes))?;
                args[1]
            }
            ClassIntrinsic::IsAssignableFrom if self.may_require() => {
                self.require_not_null(args[1])?;
                let other = self.ir.class_in_mirror(args[1]);
                self.ir.pure(Op::IsSubclass, &[other, class])
            }
            ClassIntrinsic::GetSuperclass => return self.superclass(class).map(Some),
            ClassIntrinsic::IsArray => {
                let is_array = self.is_array_class(class);
                self.ir.materialize(is_array)
            }
            ClassIntrinsic::IsPrimitive => {
                let kind = self.class_word(class, offset_of!(Class, kind), BasicType::Byte, |class| class.kind as i32);
                let primitive = self.ir.int(ClassKind::Primitive as i32);
                self.ir.pure(Op::Compare(Relation::Equal), &[kind, primitive])
            }
            ClassIntrinsic::IsInterface => self.is_interface(class),
            ClassIntrinsic::IsHidden => {
                self.class_word(class, offset_of!(Class, is_hidden), BasicType::Boolean, |class| class.is_hidden.into())
            }
            ClassIntrinsic::GetModifiers => {
                self.class_word(class, offset_of!(Class, modifiers), BasicType::Char, |class| class.modifiers.into())
            }
            _ => return Ok(None),
        };
        self.expand_to(result)
    }

    fn is_interface(&mut self, class: Value) -> Value {
        let flags = self.class_word(class, offset_of!(Class, flags), BasicType::Char, |class| class.flags.0.into());
        let bit = self.ir.binary_with(Binary::Shr, flags, AccessFlags::INTERFACE.trailing_zeros().into());
        self.ir.binary_with(Binary::And, bit, 1)
    }

    /// To reflection, an interface has none.
    fn superclass(&mut self, class: Value) -> Flow<Outcomes> {
        let (is_interface, zero, null) = (self.is_interface(class), self.ir.int(0), self.ir.null());
        let declared = self.linked_class(class, offset_of!(Class, super_class), |class| class.super_class);
        let parent = self.ir.select(self.ir.condition(is_interface), zero, declared);
        let is_root = self.ir.is_zero(parent);
        let mirror = |builder: &mut Self| {
            let mirror = builder.ir.mirror_of(parent);
            builder.complete(mirror)
        };
        self.either((is_root, 0.2), |builder| builder.complete(null), mirror)
    }

    pub(super) fn is_array_class(&mut self, class: Value) -> Condition {
        let component = self.component_of(class);
        !self.ir.is_zero(component)
    }

    /// A word of a class's record. `read` does the same for a constant.
    fn class_word(&mut self, class: Value, offset: usize, ty: BasicType, read: fn(&Class) -> i32) -> Value {
        match self.ir.class_constant(class) {
            Some(class) => self.ir.int(read(&class)),
            None => self.load_metadata(class, offset, ty),
        }
    }
}
