//! The contract with an optimising compiler.

use bromo_layout::{
    Address, BasicType, Bci, BodyId, Cell, ClassId, Dispatch, FieldAccess, FieldId, FieldOffset, Meta, MethodId,
    Profile,
};

use crate::events::Events;
use crate::vector_intrinsics::VectorClass;
use crate::{
    Assumption, Bailout, CompileRequest, CompiledCode, FastPaths, Intrinsic, ObjectConstant, Runtime, TrapReason,
};

/// Turns a method into code. It runs on background threads, while the program and the collector go on.
///
/// # Safety
/// The VM runs the code as it is. It must do what the bytecode means as long as its assumptions hold, and its records
/// must describe its frames at every safepoint.
pub unsafe trait Compiler: Send + Sync {
    /// Lends the runtime. Called once, before the first compilation.
    fn start(&self, _runtime: &'static dyn Runtime) {}

    /// If it panics, the VM warns and leaves the method unoptimised, and goes on using the compiler for others.
    fn compile(&self, request: &CompileRequest, view: &dyn CompilerView) -> Result<CompiledCode, Bailout>;

    /// The bytes of the widest vector of the Vector API that it keeps in a register, or zero. Programs prefer that width.
    fn vector_size(&self) -> u32 {
        0
    }

    /// Each of the threads that compile calls this when it has had no request for a while. The compiler should free what
    /// it keeps there between compilations.
    fn release_memory(&self) {}

    /// Text that differs whenever the same request might give other code, as with other options or CPU features.
    /// Archived code is used only by a compiler with the signature of the one that made it.
    fn signature(&self) -> Option<String> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    /// Also booleans, bytes, chars and shorts.
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Null,
    Object(ObjectConstant),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KnownClass {
    Object,
    Class,
    String,
    Thread,
    Throwable,
    /// The array class of a primitive type, or `Object[]`.
    ArrayOf(BasicType),
}

/// The fields through which method handles lead to methods.
#[derive(Clone, Copy, Debug, Default)]
pub struct KnownFields {
    /// `MethodHandle.form`
    pub form: FieldOffset,
    /// `LambdaForm.vmentry`
    pub vmentry: FieldOffset,
    /// An int that the VM adds to `MemberName`: the [`MethodId`] that it resolved to.
    pub vmtarget: FieldOffset,
    /// Another: a `Selector`; or for `linkToVirtual`, if the method is a class's, its vtable index, which has 16 bits.
    pub vmindex: FieldOffset,
}

/// The VM as a compiler sees it.
///
/// A compiler reads what never changes straight from the metadata. Whatever depends on the run, it asks here. No query
/// runs Java code or fails: `None` means "not now", and the compiler leaves that instruction to unoptimised code.
pub trait CompilerView {
    /// Where the compiler publishes its decisions.
    fn events(&self) -> &Events {
        Events::detached()
    }

    fn fast_paths(&self) -> FastPaths;

    /// Whether a debugger may look at the code. It should then keep the locals that it no longer needs, check the stack
    /// on entry even if it calls nothing, and throw only through slow paths.
    fn is_for_debugging(&self) -> bool {
        false
    }

    fn known_class(&self, class: KnownClass) -> ClassId;

    /// What the method does, if it is an intrinsic. An agent may have given it code that does more, and its body then
    /// has [`INSTRUMENTED`](bromo_layout::Annotations::INSTRUMENTED).
    fn intrinsic(&self, _method: MethodId) -> Option<Intrinsic> {
        None
    }

    /// What the class's instances are, if they are values of the Vector API.
    fn vector_class(&self, _class: ClassId) -> Option<VectorClass> {
        None
    }

    /// The address of the C function that computes a [transcendental function](crate::vector_intrinsics::VectorOperator::Function) of `count`
    /// floats or doubles, which it takes and gives in vector registers.
    fn vector_function(&self, _name: &str, _lane: BasicType, _count: u8) -> Option<Address> {
        None
    }

    /// Whether the body only passes a call on, for reflection or a method handle; see [`Intrinsic::CallerClass`].
    fn passes_calls_on(&self, _body: BodyId) -> bool {
        false
    }

    /// The method's prepared body. `None` if it is native or abstract, its class is not linked, or it is excluded from
    /// compilation.
    fn prepared_body(&self, method: MethodId) -> Option<BodyId>;

    /// `None` until the method has baseline code. Counts go on changing, so two reads need not agree.
    fn profile(&self, method: MethodId) -> Option<Meta<Profile>>;

    /// How often a speculation at this instruction has failed, in any code.
    fn trap_count(&self, method: MethodId, bci: Bci, reason: TrapReason) -> u32;

    /// How often the method's own optimised code has been invalidated.
    fn invalidations(&self, method: MethodId) -> u32;

    fn resolved_class(&self, body: BodyId, index: u16) -> Option<ClassId>;

    /// The field, if this access to it has passed its checks and, for a static, need not wait for its class.
    fn resolved_field(&self, body: BodyId, index: u16, access: FieldAccess) -> Option<FieldId>;

    /// How the invoke instruction at `bci` calls. For a static method, the call need not wait for its class.
    fn resolved_call(&self, body: BodyId, bci: Bci) -> Option<Dispatch>;

    /// What `ldc` pushes.
    fn resolved_constant(&self, body: BodyId, index: u16) -> Option<Constant>;

    /// The class that `context`'s loader already has for a field descriptor, such as `Ljava/lang/String;` or `[I`.
    /// Verification does not enforce interface types, so a variable of such a type may hold any object.
    fn loaded_class(&self, context: ClassId, descriptor: &[u8]) -> Option<ClassId>;

    fn is_initialized(&self, class: ClassId) -> bool;

    /// Whether the code is for a later run, in which the class may be initialised although it is not now. Its statics
    /// then count as resolved, but the code must test the class's state before it uses them or makes an instance.
    fn must_test_initialization(&self, _class: ClassId) -> bool {
        false
    }

    /// The method that a call of `method` selects on an instance of exactly `class`. `None` if the call would throw.
    fn select(&self, class: ClassId, method: MethodId) -> Option<MethodId>;

    /// Class-hierarchy analysis; see [`Assumption::UniqueTarget`]. An answer is recorded as an assumption.
    fn assume_unique_target(&self, class: ClassId, method: MethodId) -> Option<MethodId>;

    /// See [`Assumption::UniqueSubtype`]; for an array class, the question is asked of its elements, and answered only if
    /// they have no subtypes. An answer is recorded as an assumption.
    fn assume_unique_subtype(&self, class: ClassId) -> Option<ClassId>;

    /// The assumptions recorded so far, for [`CompiledCode::assumptions`].
    fn assumptions(&self) -> Vec<Assumption>;

    /// What a cell of the metadata holds: a class's mirror, or a call site's appendix.
    fn object_in(&self, cell: Cell) -> Constant;

    fn class_of(&self, object: ObjectConstant) -> ClassId;

    /// The class that a `java.lang.Class` stands for.
    fn mirrored_class(&self, object: ObjectConstant) -> Option<ClassId>;

    /// The value of a field of `holder`, or of a static, if it can be trusted never to change: static finals, `@Stable`
    /// fields that are set, and the finals of records, hidden classes, boxes, strings and method handles. A call site's
    /// target is recorded as an assumption.
    fn constant_field(&self, holder: Option<ObjectConstant>, field: FieldId) -> Option<Constant>;

    fn array_length(&self, array: ObjectConstant) -> Option<i32>;

    /// An element as it is now. It is constant only if the array came from a `@Stable` field and it is not zero or null.
    fn array_element(&self, array: ObjectConstant, index: i32) -> Option<Constant>;

    /// The lambda form that `invokeBasic` on this method handle calls.
    fn method_handle_entry(&self, handle: ObjectConstant) -> Option<MethodId>;

    /// How a `linkTo…` method calls what this `MemberName` names. The class of a static target may not be initialised yet.
    fn member_name_target(&self, member: ObjectConstant) -> Option<Dispatch>;
}
