//! The answers to what the engine asks of the class library.

use bromo_engine::classes::{Context, Definition, KnownClasses, KnownFields};
use bromo_engine::execution::natives::NativeCode;
use bromo_engine::{
    BootClass, ClassLibrary, Handle, InjectedField, JavaResult, LibraryNames, LinkedCall, Thread, ThreadStatus,
    Transformed,
};
use bromo_layout::{Address, BasicType, BodyId, ClassId, LoaderId, MethodId, Symbol};
use bromo_runtime::vector_intrinsics::VectorClass;
use bromo_runtime::{DumpRequest, DumpView, Intrinsic, TrainingRun};

use crate::flight_recorder::event_classes;
use crate::{
    JavaThread, Jdk, archive, builtins, engine_names, intrinsics, invoke, known, security, services, stack,
    virtual_threads,
};

// SAFETY: the classes are those of an installed JDK of a supported release, whose own code links calls and constants.
unsafe impl ClassLibrary for Jdk {
    fn class_file_version(&self) -> u16 {
        self.settings.release as u16 + 44
    }

    fn jni_functions(&self) -> Address {
        bromo_jni::functions()
    }

    fn find_boot_class(&self, name: &[u8]) -> Option<BootClass> {
        self.boot_loader.find(name)
    }

    fn awaits_other_loads(&self) -> bool {
        self.release.awaits_other_loads
    }

    fn start_dump(
        &self,
        thread: &mut Thread,
        request: &DumpRequest<'_>,
        training: TrainingRun<'_>,
    ) -> Result<Box<dyn DumpView>, String> {
        archive::view::start(thread, request, training)
    }

    fn load_for_dump(&self, thread: &mut Thread, loader: LoaderId, name: Symbol) -> JavaResult<Option<ClassId>> {
        archive::application::load(thread, loader, name)
    }

    fn transform(&self, thread: &mut Thread, bytes: &[u8], definition: &Definition<'_>) -> Transformed {
        services::get().map(|services| services.transform(thread, bytes, definition)).unwrap_or_default()
    }

    fn check_package_access(&self, thread: &mut Thread, user: ClassId, class: ClassId) -> JavaResult<()> {
        if user.loader == LoaderId::BOOT {
            Ok(())
        } else {
            security::check_package_access(thread, user.loader, user, class)
        }
    }

    fn note_initialization(&self, thread: &mut Thread, class: ClassId) -> JavaResult<()> {
        archive::security::note_initialization(thread, class);
        event_classes::note_initialization(thread, class)
    }

    fn extend(
        &self,
        file: &[u8],
        name: bromo_layout::Symbol,
        is_abstract: bool,
        superclass: ClassId,
    ) -> Option<Vec<u8>> {
        event_classes::extend(file, name, is_abstract, superclass)
    }

    fn names(&self) -> &LibraryNames {
        &engine_names::NAMES
    }

    fn known_classes(&self, thread: &mut Thread) -> JavaResult<KnownClasses> {
        engine_names::known_classes(thread)
    }

    fn known_fields(&self, classes: &KnownClasses) -> KnownFields {
        engine_names::known_fields(classes)
    }

    fn trusts_final_fields(&self, class: ClassId) -> bool {
        engine_names::trusts_final_fields(class)
    }

    fn intrinsic(&self, method: MethodId, loaded_class: &dyn Fn(&[u8]) -> Option<ClassId>) -> Option<Intrinsic> {
        intrinsics::find(method, loaded_class)
    }

    fn vector_class(&self, class: ClassId) -> Option<VectorClass> {
        intrinsics::vectors::describe(class)
    }

    fn vector_function(&self, name: &str, lane: BasicType, count: u8) -> Option<Address> {
        crate::vector_math::function(name, lane, count)
    }

    fn passes_calls_on(&self, body: BodyId) -> bool {
        stack::passes_calls_on(body)
    }

    fn injected_fields(&self) -> &[InjectedField] {
        known::INJECTED_FIELDS
    }

    fn bind_native(&self, thread: &mut Thread, method: MethodId) -> JavaResult<NativeCode> {
        match builtins::find(method).or_else(|| builtins::find(bromo_jni::tool_interface::wrapper_of(method)?)) {
            Some(code) => Ok(code),
            None => bromo_jni::find_native(thread, method).map(|function| bromo_jni::native_code(method, function)),
        }
    }

    fn fill_in_stack_trace(&self, thread: &mut Thread, throwable: Handle) -> JavaResult<()> {
        stack::backtrace::fill_in(thread, throwable)
    }

    fn set_thread_status(&self, thread: &Thread, java_thread: Handle, status: ThreadStatus) {
        JavaThread(java_thread).set_status(thread, status);
    }

    fn exit_thread(&self, thread: Thread) {
        crate::threads::exit(thread);
    }

    fn note_exhaustion(&self, thread: &Thread) {
        virtual_threads::scoped_values::forget_bindings(thread);
    }

    fn link_constant<'s>(
        &self,
        thread: &mut Thread<'s>,
        context: Context,
        index: u16,
    ) -> JavaResult<Option<Handle<'s>>> {
        invoke::linking::link_constant(thread, context, index)
    }

    fn link_call_site<'s>(&self, thread: &mut Thread<'s>, context: Context, index: u16) -> JavaResult<LinkedCall<'s>> {
        invoke::linking::link_call_site(thread, context, index)
    }

    fn link_polymorphic<'s>(
        &self,
        thread: &mut Thread<'s>,
        caller: ClassId,
        method: MethodId,
        descriptor: Symbol,
    ) -> JavaResult<LinkedCall<'s>> {
        invoke::linking::link_polymorphic(thread, caller, method, descriptor)
    }
}
