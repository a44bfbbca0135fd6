//! `Object`, `Class`, `Thread`, references, and what method handles ask of a compiler.

use std::mem::offset_of;

use bromo_layout::{
    AccessFlags, Annotations, BasicType, BodyId, Class, ClassId, ClassKind, Header, LoaderId, MethodId,
};
use bromo_runtime::KnownClass;

use super::{Builder, Call, Candidate, Expansion, Flow, Outcomes};
use crate::build::paths::RARE;
use crate::ir::{Access, Binary, Callee, ObjectType, OnNull, Op, Place, Region, Relation, Stamp, Value};
use crate::reduce::Condition;

impl Builder<'_> {
    pub(super) fn object_intrinsic(&mut self, candidate: Candidate<'_>) -> Expansion {
        let Candidate { method, call, args, .. } = candidate;
        let result = match (candidate.class, candidate.name) {
            ("java/lang/Object", "<init>") => return self.construct_object(method, call).map(Some),
            ("java/lang/Object", "getClass") => {
                let class = self.ir.class_of(args[0]);
                self.ir.mirror_of(class)
            }
            ("java/lang/Object", "hashCode") => return self.identity_hash(method, call).map(Some),
            ("java/lang/Object", "clone") => {
                return self.clone_array(args[0])?.map_or_else(|| self.clone_instance(candidate), Ok).map(Some);
            }
            ("jdk/internal/reflect/Reflection", "getCallerClass") => match self.inlined_caller() {
                Some(class) => self.ir.mirror(class),
                None => return Ok(None),
            },
            ("java/lang/System", "identityHashCode") => {
                let (is_null, zero) = (self.ir.is_null(args[0]), self.ir.int(0));
                let hash = |builder: &mut Self| builder.identity_hash(method, call);
                return self.either((is_null, RARE), |builder| builder.complete(zero), hash).map(Some);
            }
            ("java/lang/System", "arraycopy") => return self.array_copy(candidate).map(Some),
            ("java/lang/reflect/Array", "newArray") if self.may_require() => self.reflective_array(args[0], args[1])?,
            ("java/lang/reflect/Array", "getLength") if self.may_require() => {
                self.require_not_null(args[0])?;
                return self.reflective_length(candidate);
            }
            ("java/lang/VirtualThread", name) if name.starts_with("notifyJvmti") => {
                return self.complete(None).map(Some);
            }
            ("java/lang/Thread", "currentThread") if !self.may_change_thread() => {
                let thread = ObjectType::subtype_of(self.ir.view.known_class(KnownClass::Thread)).non_null();
                self.ir.load(Access::plain(Place::CurrentThread, BasicType::Reference), &[], Stamp::Reference(thread))
            }
            ("java/lang/Thread", "onSpinWait") => self.perform(Op::SpinWait, &[]),
            ("java/lang/ref/Reference", "reachabilityFence") if self.ir.object_type(args[0]).is_null => {
                return self.complete(None).map(Some);
            }
            ("java/lang/ref/Reference", "reachabilityFence") => self.perform(Op::KeepReachable, args),
            ("java/lang/ref/Reference" | "java/lang/ref/PhantomReference", "get" | "refersTo0") => {
                return self.referent(candidate);
            }
            ("jdk/internal/util/Preconditions", "checkIndex") if self.may_require() => {
                self.require_not_negative(args[1])?;
                let is_inside = self.ir.compare(Relation::Below, args[0], args[1]);
                self.require(is_inside)?;
                args[0]
            }
            ("java/lang/invoke/MethodHandleImpl", "isCompileConstant") => {
                self.ir.int(self.ir.graph.literal(args[0]).is_some().into())
            }
            ("java/lang/invoke/MethodHandleImpl", "profileBoolean") => args[0],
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
        let is_boot = |class: ClassId, name: &str| class.loader == LoaderId::BOOT && class.name.is(name);
        let passes_calls_on = |body: &BodyId| {
            body.annotations.has(Annotations::COMPILED_LAMBDA_FORM)
                || (is_boot(body.class, "java/lang/reflect/Method") && body.method.name.is("invoke"))
                || body.class.ancestry().any(|class| is_boot(class, "jdk/internal/reflect/MethodAccessorImpl"))
        };
        let mut callers = self.scopes.iter().rev().skip(1).map(|scope| scope.body);
        callers.find(|body| !passes_calls_on(body)).map(|body| body.class)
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

    fn referent(&mut self, Candidate { method, name, args, .. }: Candidate<'_>) -> Expansion {
        let Some(field) = method.class().ancestry().find_map(|class| class.field_named("referent")) else {
            return Ok(None);
        };
        let stamp = Stamp::of_type(BasicType::Reference);
        let result = if name == "get" {
            self.ir.load(Access::plain(Place::Referent(field), BasicType::Reference), args, stamp)
        } else {
            // Only compared, so it need not be kept alive.
            let address = [args[0], self.ir.long(field.offset.0.into())];
            let referent =
                self.ir.load(Access::plain(Place::Raw(Region::Anywhere), BasicType::Reference), &address, stamp);
            self.ir.pure(Op::Compare(Relation::Equal), &[referent, args[1]])
        };
        self.expand_to(result)
    }

    pub(super) fn class_intrinsic(&mut self, Candidate { name, args, method, .. }: Candidate<'_>) -> Expansion {
        if method.flags().is_static() {
            return Ok(None);
        }
        let class = self.ir.class_in_mirror(args[0]);
        let result = match name {
            "isInstance" => self.ir.pure(Op::InstanceOfDynamic(OnNull::False), &[args[1], class]),
            "cast" if self.may_require() => {
                let passes = self.ir.pure(Op::InstanceOfDynamic(OnNull::True), &[args[1], class]);
                self.require(self.ir.condition(passes))?;
                args[1]
            }
            "isAssignableFrom" if self.may_require() => {
                self.require_not_null(args[1])?;
                let other = self.ir.class_in_mirror(args[1]);
                self.ir.pure(Op::IsSubclass, &[other, class])
            }
            "getSuperclass" => return self.superclass(class).map(Some),
            "isArray" => {
                let is_array = self.is_array_class(class);
                self.ir.materialize(is_array)
            }
            "isPrimitive" => {
                let kind = self.class_word(class, offset_of!(Class, kind), BasicType::Byte, |class| class.kind as i32);
                let primitive = self.ir.int(ClassKind::Primitive as i32);
                self.ir.pure(Op::Compare(Relation::Equal), &[kind, primitive])
            }
            "isInterface" => self.is_interface(class),
            "isHidden" => {
                self.class_word(class, offset_of!(Class, is_hidden), BasicType::Boolean, |class| class.is_hidden.into())
            }
            "getModifiers" => {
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
