//! What the engine needs from the class library's side of the VM.

use std::borrow::Cow;

use bromo_layout::{Address, Annotations, BasicType, BodyId, ClassId, LoaderId, MethodId, Polymorphic, Symbol};
use bromo_runtime::vector_intrinsics::VectorClass;
use bromo_runtime::{DumpRequest, DumpView, Intrinsic, TrainingRun};

use crate::classes::{Context, Definition, InjectedField, KnownClasses, KnownFields};
use crate::execution::natives::NativeCode;
use crate::resolution::LinkedCall;
use crate::{Handle, JavaResult, Thread, ThreadStatus};

pub struct BootClass {
    pub bytes: Cow<'static, [u8]>,
    /// Where it came from, for `-verbose:class`.
    pub source: Cow<'static, str>,
}

/// What agents have made of a class file.
#[derive(Default)]
pub struct Transformed {
    /// `None` if they have left it alone.
    pub bytes: Option<Vec<u8>>,
    /// What a retransformation is to start from, if that is not the result.
    pub initial: Option<Vec<u8>>,
}

/// The names of the library's private classes and members that the engine has to recognise or look up. Classes are those
/// of the boot loader, by internal name.
#[derive(Clone, Copy, Debug)]
pub struct LibraryNames {
    /// The descriptors of the annotations that mean something to the VM.
    pub annotations: &'static [(&'static str, Annotations)],
    /// The descriptor of the annotation that keeps fields off the cache lines of others.
    pub contended: &'static str,
    /// How the class names of the platform and application loaders start, and no other loader's.
    pub built_in_loader_prefix: &'static str,
    pub platform_loader: &'static str,
    /// The class whose methods define the classes that those loaders find.
    pub built_in_loader_base: &'static str,
    /// The loader of the classes that reflection generates.
    pub reflection_loader: &'static str,
    /// Their superclass, which exempts them from access checks.
    pub reflection_accessor: &'static str,
    /// The subclass of `Reference` for objects with finalizers.
    pub final_reference: &'static str,
    /// The field of `Reference` that collectors treat as weak.
    pub referent: &'static str,
    /// The static method of [`KnownClasses::finalizer`] that takes each new object with a finalizer.
    pub register_finalizer: &'static str,
    /// The field of `Integer` and the other boxes.
    pub box_value: &'static str,
    /// The signature-polymorphic methods that the VM implements itself.
    pub linkers: &'static [(&'static str, Polymorphic)],
    /// The class of the last argument of [`Polymorphic::LinkToNative`].
    pub native_entry_point: &'static str,
    /// Its field with the address of the stub.
    pub downcall_stub: &'static str,
}

/// The class library's side of the VM.
///
/// # Safety
/// The engine does not check the answers. The boot classes must be those of a JDK that the library knows, and native
/// code, linked calls and constants must have the types that their descriptors give. An intrinsic must be what its
/// method does.
pub unsafe trait ClassLibrary: Send + Sync {
    /// The newest class-file version that this JDK runs.
    fn class_file_version(&self) -> u16;

    /// The address of the JNI function table.
    fn jni_functions(&self) -> bromo_layout::Address;

    /// Finds a class of the boot loader by its internal name. It reaches no safepoint.
    fn find_boot_class(&self, name: &[u8]) -> Option<BootClass>;

    /// Whether a thread waits for a class that another has asked a loader for, if the loader is not parallel capable.
    /// Otherwise it asks too.
    fn awaits_other_loads(&self) -> bool {
        false
    }

    /// Boots the library for a dump. See [`Runtime::start_dump`](bromo_runtime::Runtime::start_dump).
    fn start_dump(
        &self,
        thread: &mut Thread,
        request: &DumpRequest<'_>,
        training: TrainingRun<'_>,
    ) -> Result<Box<dyn DumpView>, String>;

    /// Loads a class as a built-in loader would, in a VM that is dumping, where the loader itself must not run.
    fn load_for_dump(&self, thread: &mut Thread, loader: LoaderId, name: Symbol) -> JavaResult<Option<ClassId>>;

    /// Lets agents change a class file that is about to be defined. It may run Java code.
    fn transform(&self, thread: &mut Thread, bytes: &[u8], definition: &Definition<'_>) -> Transformed;

    /// Lets the library add members to a class once its superclass is known. `None` leaves the file as it is.
    fn extend(&self, _file: &[u8], _name: Symbol, _is_abstract: bool, _superclass: ClassId) -> Option<Vec<u8>> {
        None
    }

    /// Lets a security manager object to `user`'s naming `class`.
    fn check_package_access(&self, thread: &mut Thread, user: ClassId, class: ClassId) -> JavaResult<()>;

    /// Called before the initialiser of a class runs.
    fn note_initialization(&self, _thread: &mut Thread, _class: ClassId) -> JavaResult<()> {
        Ok(())
    }

    fn names(&self) -> &LibraryNames;

    /// Loads the classes that the engine itself uses. It is called once, before any Java code runs.
    fn known_classes(&self, thread: &mut Thread) -> JavaResult<KnownClasses>;

    fn known_fields(&self, classes: &KnownClasses) -> KnownFields;

    /// Whether the final instance fields of this class of the boot loader never change, so that code may fold them.
    fn trusts_final_fields(&self, class: ClassId) -> bool;

    /// What a method of the boot loader does, if it is an intrinsic. Some rest on a second class, and count only once
    /// `loaded_class` finds that by its descriptor. It is called on any thread, and touches only metadata.
    fn intrinsic(&self, method: MethodId, loaded_class: &dyn Fn(&[u8]) -> Option<ClassId>) -> Option<Intrinsic>;

    /// What the class's instances are, if they are values of the Vector API. It too touches only metadata.
    fn vector_class(&self, class: ClassId) -> Option<VectorClass>;

    /// As [`CompilerView::vector_function`](bromo_runtime::CompilerView::vector_function). It is called on any thread.
    fn vector_function(&self, name: &str, lane: BasicType, count: u8) -> Option<Address>;

    /// Whether the body only passes a call on, for reflection or a method handle. It too touches only metadata.
    fn passes_calls_on(&self, body: BodyId) -> bool;

    /// The fields to add to the library's classes, those of [`KnownFields`] among them.
    fn injected_fields(&self) -> &[InjectedField];

    /// Finds the code of a native method, or throws `UnsatisfiedLinkError`.
    fn bind_native(&self, thread: &mut Thread, method: MethodId) -> JavaResult<NativeCode>;

    /// Records the thread's stack in `throwable`, without running Java code.
    fn fill_in_stack_trace(&self, thread: &mut Thread, throwable: Handle) -> JavaResult<()>;

    fn set_thread_status(&self, thread: &Thread, java_thread: Handle, status: ThreadStatus);

    /// Detaches the calling thread, which is ending, and ends its `java.lang.Thread` if it has one.
    fn exit_thread(&self, thread: Thread) {
        thread.detach();
    }

    /// Called before the VM throws an error that `finally` blocks may be unable to deal with. It must not allocate.
    fn note_exhaustion(&self, thread: &Thread);

    /// Resolves the `MethodType`, `MethodHandle` or `Dynamic` entry of a pool. Primitives come boxed.
    /// The engine caches the result, and a `LinkageError`.
    fn link_constant<'s>(
        &self,
        thread: &mut Thread<'s>,
        context: Context,
        index: u16,
    ) -> JavaResult<Option<Handle<'s>>>;

    /// Runs the bootstrap method of an `InvokeDynamic` entry, for one instruction.
    fn link_call_site<'s>(&self, thread: &mut Thread<'s>, context: Context, index: u16) -> JavaResult<LinkedCall<'s>>;

    /// Links a call from `caller` to a signature-polymorphic method such as `invokeExact` or `VarHandle.get`.
    fn link_polymorphic<'s>(
        &self,
        thread: &mut Thread<'s>,
        caller: ClassId,
        method: MethodId,
        descriptor: Symbol,
    ) -> JavaResult<LinkedCall<'s>>;
}
