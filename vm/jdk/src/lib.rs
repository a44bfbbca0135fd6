//! What an OpenJDK class library expects of its VM: the boot sequence, the `JVM_*` functions, `Unsafe`, reflection
//! and method handles. All knowledge of the library's private classes is here.

#[macro_use]
extern crate bromo_jni;

pub mod agents;
pub mod archive;
mod boot;
mod boot_loader;
mod boxes;
mod builtins;
mod direct_buffers;
mod engine_names;
mod foreign;
mod intrinsics;
mod invoke;
mod java_thread;
mod jni_library;
mod jvm;
mod known;
pub mod launch;
mod libjava;
pub mod management;
mod native_libraries;
mod prefetch;
mod reflection;
mod release;
pub mod services;
mod settings;
mod signals;
pub mod stack;
pub mod threads;
pub mod tools;
mod virtual_threads;
mod vm_flag;

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

pub use boot::boot;
pub use boot_loader::Image;
use bromo_engine::classes::{Definition, KnownClasses, KnownFields};
use bromo_engine::execution::natives::NativeCode;
use bromo_engine::resolution::Context;
use bromo_engine::{
    BootClass, ClassLibrary, Handle, InjectedField, JavaResult, LibraryNames, LinkedCall, StartError, Thread,
    ThreadStatus, Transformed,
};
pub use bromo_jni::hosting;
use bromo_layout::{Address, BodyId, ClassId, LoaderId, MethodId, Symbol};
use bromo_runtime::{DumpRequest, DumpView, Intrinsic, TrainingRun};
pub use java_thread::JavaThread;
pub use jvm::properties::{VM_NAME, vm_info};
pub use prefetch::prefetch;
pub use release::SUPPORTED_RELEASES;
pub use settings::{
    AssertionRule, Assertions, FullCollectionDumps, InitialHeap, OutOfMemoryActions, QuitReport, Settings, Verbosity,
};
pub use vm_flag::{FlagOrigin, FlagSource, VmFlag, VmFlagValue};

/// An installed JDK's class library, opened for this process's VM.
pub struct Jdk {
    pub settings: Settings,
    /// Starts as [`Settings::explain_null_pointers`], which a tool may change while the program runs.
    pub explains_null_pointers: AtomicBool,
    release: &'static release::Release,
    boot_loader: boot_loader::BootLoader,
    /// Opened when the library boots, so that [`prefetch`] has had its time.
    libjava: OnceLock<libjava::Libjava>,
    known: OnceLock<known::Known>,
    threads: threads::Lives,
    dump_sources: parking_lot::Mutex<archive::application::DumpSources>,
}

static JDK: OnceLock<Jdk> = OnceLock::new();

/// The JDK that this process has opened. It panics before [`Jdk::open`].
#[inline]
pub fn jdk() -> &'static Jdk {
    JDK.get().expect("the JDK is opened before its VM starts")
}

#[inline]
fn known() -> &'static known::Known {
    jdk().known.get().expect("the library's classes are found before Java code runs")
}

/// What is special to the release of [`jdk`].
#[inline]
pub fn release() -> &'static release::Release {
    jdk().release
}

impl Jdk {
    /// Opens the JDK's `lib/modules`. A process can do so once.
    pub fn open(settings: Settings) -> Result<&'static Self, StartError> {
        let unsupported = || StartError(format!("JDK {} is none of {SUPPORTED_RELEASES:?}", settings.release));
        let opened = Self {
            release: release::Release::numbered(settings.release).ok_or_else(unsupported)?,
            boot_loader: boot_loader::BootLoader::open(&settings)?,
            libjava: OnceLock::new(),
            explains_null_pointers: settings.explain_null_pointers.into(),
            settings,
            known: OnceLock::new(),
            threads: threads::Lives::default(),
            dump_sources: Default::default(),
        };
        JDK.set(opened).map_err(|_| StartError("this process has opened a JDK already".into()))?;
        bromo_jni::set_library(jdk());
        Ok(jdk())
    }

    fn open_libjava(&self) -> Result<(), StartError> {
        libjava::Libjava::open(&self.settings.home).map(|opened| _ = self.libjava.set(opened))
    }

    fn find_in_libjava(&self, name: &std::ffi::CStr) -> Option<Address> {
        self.libjava.get()?.find(name)
    }

    /// The application's class loader; or the boot loader, until there is one.
    pub fn system_loader(&self, thread: &mut Thread) -> JavaResult<LoaderId> {
        let loaders = thread.mirror(thread.vm.known().classes.class_loader);
        thread.loader_id(loaders.get_object(thread, known().fields.system_loader))
    }
}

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
            jvm::loading::check_package_access(thread, user.loader, user, class)
        }
    }

    fn note_initialization(&self, thread: &mut Thread, class: ClassId) {
        archive::security::note_initialization(thread, class);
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
