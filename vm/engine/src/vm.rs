//! The VM as a whole, and how it is put together.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use bromo_layout::{Address, address_space};
use bromo_runtime::events::Events;
use bromo_runtime::{Archive, Collector, Compiler, FastPaths, Interpreter};

use crate::classes::{self, Classes, Known};
use crate::collection::Collections;
use crate::compilation::{Compilation, code_limit};
use crate::continuations::Continuations;
use crate::errors::StartError;
use crate::execution::{Execution, crash, slow_paths};
use crate::objects::strings::StringTable;
use crate::resolution::Resolution;
use crate::threads::{Thread, Threads};
use crate::{ClassLibrary, Options, ThreadEvents, archive};

const LOW_ADDRESSES_TAKEN: &str = "classes and code need 64 MiB of addresses below 2 GiB, and this process has taken \
    them. Start the VM before the host allocates so much, or use a position-independent host";

/// The subsystems that a VM is built from.
pub struct Subsystems {
    pub options: Options,
    pub library: &'static dyn ClassLibrary,
    pub interpreter: Box<dyn Interpreter>,
    pub collector: Box<dyn Collector>,
    /// Without one, methods stay in the baseline tier.
    pub compiler: Option<Box<dyn Compiler>>,
    /// An archive of a booted VM to start from.
    pub archive: Option<Box<dyn Archive>>,
}

pub struct Vm {
    pub options: Options,
    pub library: &'static dyn ClassLibrary,
    pub(crate) collector: Box<dyn Collector>,
    pub started: Instant,
    pub events: Events,
    pub thread_events: ThreadEvents,
    /// Set until the library has made again the statics that an archive has cleared, final ones among them.
    pub is_restoring: AtomicBool,
    pub classes: Classes,
    pub threads: Threads,
    pub compilation: Compilation,
    pub(crate) fast_paths: FastPaths,
    pub(crate) strings: StringTable,
    pub(crate) resolution: Resolution,
    pub(crate) execution: Execution,
    pub(crate) collections: Collections,
    pub continuations: Continuations,
    pub(crate) known: OnceLock<Known>,
}

/// A process has one VM, since the heap and the metadata are reserved once.
static VM: OnceLock<Vm> = OnceLock::new();

impl Vm {
    /// Builds the VM, attaches the calling thread, and loads the core classes. No Java code has run when it returns.
    pub fn start(parts: impl Into<Subsystems>) -> Result<Thread<'static>, StartError> {
        Self::start_with(parts, |_| Ok(()))
    }

    /// The same, but calls `subscribe` before the first event is published. The VM has no classes or threads then.
    pub fn start_with(
        parts: impl Into<Subsystems>,
        subscribe: impl FnOnce(&'static Self) -> Result<(), StartError>,
    ) -> Result<Thread<'static>, StartError> {
        let parts = parts.into();
        let unmapped = |what: &str, error: &std::io::Error| StartError(format!("cannot reserve {what}: {error}"));
        let already_started = || StartError("this process already has a VM".into());
        if VM.get().is_some() {
            return Err(already_started());
        }
        let memory = address_space::reserve().map_err(|error| match error.kind() {
            std::io::ErrorKind::AlreadyExists => StartError(LOW_ADDRESSES_TAKEN.into()),
            _ => unmapped("memory for classes and code", error),
        })?;
        let compiler = parts.compiler.map(|compiler| Box::new(code_limit::Limited(compiler)) as Box<dyn Compiler>);
        let compilation = Compilation::new(memory, parts.interpreter, compiler, &parts.options)
            .map_err(|error| unmapped("memory for code", &error))?;
        let vm = Self {
            fast_paths: parts.collector.fast_paths(),
            options: parts.options,
            library: parts.library,
            collector: parts.collector,
            started: Instant::now(),
            events: Events::default(),
            thread_events: ThreadEvents::default(),
            is_restoring: parts.archive.is_some().into(),
            classes: Classes::default(),
            threads: Threads::default(),
            compilation,
            strings: StringTable::default(),
            resolution: Resolution::default(),
            execution: Execution::default(),
            collections: Collections::default(),
            continuations: Continuations::default(),
            known: OnceLock::new(),
        };
        VM.set(vm).map_err(|_| already_started())?;
        let vm = Self::get();
        subscribe(vm)?;
        crash::install_handlers().map_err(|cause| StartError(format!("cannot install signal handlers: {cause}")))?;
        crate::leaves::install();
        vm.compilation.install_slow_paths(Address::of(slow_paths::handle as *const ()));
        let mut thread = Thread::attach().map_err(|error| unmapped("memory for the main thread", &error))?;
        match parts.archive {
            Some(archive) => *thread.restored.borrow_mut() = Some(archive::restore(&mut thread, &*archive)?),
            None => {
                classes::load_core(&mut thread)
                    .map_err(|_| StartError("the core classes could not be loaded".into()))?;
                vm.compilation.install_interpreter(vm);
            }
        }
        vm.collector.start(vm);
        vm.compilation.start_compiler(vm);
        Ok(thread)
    }

    /// The VM of this process, which must have been started.
    #[inline]
    pub fn get() -> &'static Self {
        Self::try_get().expect("the VM has started")
    }

    #[inline]
    pub fn try_get() -> Option<&'static Self> {
        VM.get()
    }

    #[inline]
    pub fn known(&self) -> &Known {
        self.known.get().expect("the core classes are loaded")
    }
}
